/* What users get in place of the file that they meant. Each refusal is FRIT_ERROR_INVALID. */
#ifndef FRIT_CORE_BASE_MISTAKEN_H
#define FRIT_CORE_BASE_MISTAKEN_H

#include <stddef.h>

#include "frit/status.h"

/* So much of a file's start is enough to tell. */
enum { MISTAKEN_START_BYTES = 32 };

/* Refuses an empty file, a Git LFS pointer, a web page, an archive and the like. */
FritStatus refuse_mistaken_bytes(const void *start, size_t size);

/* For a file of raw data, which may start as any of the others. */
FritStatus refuse_lfs_pointer(const void *start, size_t size);

#endif
