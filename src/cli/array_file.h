/* Arrays from the files that users give. */
#ifndef FRIT_CLI_ARRAY_FILE_H
#define FRIT_CLI_ARRAY_FILE_H

#include "cli/array.h"

/* Reads a .npy or .pb file that is meant to hold `type`. */
FritStatus array_read(const char *path, FritType type, Array *array);

#endif
