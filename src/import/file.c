/* Files and their paths. */
#include "import/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/arithmetic.h"
#include "core/base/parallel.h"

/* Most of a large read is the first touch of fresh memory, which threads can share. */
enum { PIECE_BYTES = 2 << 20, MAX_READERS = 8 };

static FritStatus fail_to_read(const char *path, const char *cause) {
  return frit_fail(FRIT_ERROR_INVALID, "cannot read \"%s\": %s", path, cause);
}

FritStatus file_size(const char *path, size_t *size) {
  struct stat status;
  if (stat(path, &status) != 0) return fail_to_read(path, strerror(errno));
  if (!S_ISREG(status.st_mode)) return fail_to_read(path, "it is not a regular file");
  *size = (size_t)status.st_size;
  return FRIT_OK;
}

typedef struct Reading {
  int file;
  size_t offset;
  int64_t size;
  char *bytes;
  atomic_int error; /* An `errno`, or EOF. */
} Reading;

static void read_piece(void *context, size_t index) {
  Reading *reading = context;
  int64_t at = (int64_t)index * PIECE_BYTES;
  const int64_t end = smaller(at + PIECE_BYTES, reading->size);
  while (at < end && !reading->error) {
    const ssize_t got =
        pread(reading->file, reading->bytes + at, (size_t)(end - at), (off_t)reading->offset + at);
    if (got > 0) at += got;
    if (got == 0) reading->error = EOF;
    if (got < 0 && errno != EINTR) reading->error = errno;
  }
}

FritStatus file_read(const char *path, size_t offset, size_t size, void *bytes) {
  Reading reading = {open(path, O_RDONLY | O_CLOEXEC), offset, (int64_t)size, bytes};
  if (reading.file < 0) return fail_to_read(path, strerror(errno));
  parallel_for((size_t)ceil_divide(reading.size, PIECE_BYTES), MAX_READERS, read_piece, &reading);
  (void)close(reading.file);
  if (!reading.error) return FRIT_OK;
  return fail_to_read(path, reading.error == EOF ? "it is cut short" : strerror(reading.error));
}

FritStatus file_folder(const char *path, char folder[PATH_MAX]) {
  char copy[PATH_MAX];
  (void)snprintf(copy, sizeof(copy), "%s", path);
  return realpath(dirname(copy), folder) ? FRIT_OK : fail_to_read(path, strerror(errno));
}

static FritStatus fail_as_outside(const char *location) {
  return frit_fail(FRIT_ERROR_INVALID, "\"%s\" is outside the model's folder", location);
}

FritStatus file_inside(const char *folder, const char *location, char path[PATH_MAX]) {
  if (location[0] == '/') return fail_as_outside(location);
  char joined[PATH_MAX];
  if (snprintf(joined, sizeof(joined), "%s/%s", folder, location) >= PATH_MAX) {
    return fail_to_read(location, strerror(ENAMETOOLONG));
  }
  if (!realpath(joined, path)) return fail_to_read(joined, strerror(errno));
  const size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
  const bool is_inside = strncmp(path, folder, length) == 0 && path[length] == '/';
  return is_inside ? FRIT_OK : fail_as_outside(location);
}
