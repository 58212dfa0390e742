/* NumPy's .npy files. */
#ifndef FRIT_CLI_NPY_H
#define FRIT_CLI_NPY_H

#include "cli/array.h"

/* Reads versions 1 to 3, in either byte order and either axis order, into a dense array. */
FritStatus npy_read(const char *path, Array *array);

/* Writes a dense array. NumPy has no bf16, so that is written as f32. */
FritStatus npy_write(const char *path, const Array *array);

#endif
