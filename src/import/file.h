/* Reading files, and keeping paths inside a folder. */
#ifndef FRIT_IMPORT_FILE_H
#define FRIT_IMPORT_FILE_H

#include <limits.h>
#include <stddef.h>

#include "frit/status.h"

/* The size of a regular file. */
FritStatus file_size(const char *path, size_t *size);

FritStatus file_read(const char *path, size_t offset, size_t size, void *bytes);

/* The absolute path, without links, of the folder that `path` lies in. */
FritStatus file_folder(const char *path, char folder[PATH_MAX]);

/* The path of `location` in such a folder, which neither `..` nor a link may lead out of. */
FritStatus file_inside(const char *folder, const char *location, char path[PATH_MAX]);

#endif
