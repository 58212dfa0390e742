/* Files and their paths. */
#include "import/file.h"

#include <errno.h>
#include <libgen.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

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

FritStatus file_read(const char *path, size_t offset, size_t size, void *bytes) {
  FILE *file = fopen(path, "rbe");
  if (!file) return fail_to_read(path, strerror(errno));
  const bool is_read =
      fseeko(file, (off_t)offset, SEEK_SET) == 0 && fread(bytes, 1, size, file) == size;
  const FritStatus status =
      is_read ? FRIT_OK : fail_to_read(path, feof(file) ? "it is cut short" : strerror(errno));
  (void)fclose(file);
  return status;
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
