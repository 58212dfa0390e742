/* Reading and writing files and folders. */
#ifndef FRIT_CLI_FILE_H
#define FRIT_CLI_FILE_H

#include "cli/support.h"

typedef struct Bytes {
  const void *data;
  size_t size;
} Bytes;

/* Fails with errno's reason, as in `cannot read "x.npy": No such file or directory`. */
FritStatus file_fail(const char *verb, const char *path);

/* Passes on the status of reading a file. If that failed because the file is something else
 * altogether, such as a Git LFS pointer, the message says so instead. */
FritStatus file_diagnose(FritStatus status, const char *path);

/* The caller frees `*text`. */
FritStatus file_read_text(const char *path, char **text);

/* Writes the parts one after another. A failure leaves any older file as it was. */
FritStatus file_write(const char *path, const Bytes *parts, size_t count);

/* Makes the folder and those above it, where they are missing. */
FritStatus file_make_folder(const char *path);

#endif
