/* Reading and writing files and folders. */
#include "cli/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/draft.h"
#include "core/base/mistaken.h"

FritStatus file_fail(const char *verb, const char *path) {
  return frit_fail(FRIT_ERROR_INVALID, "cannot %s \"%s\": %s", verb, path, strerror(errno));
}

FritStatus file_diagnose(FritStatus status, const char *path) {
  struct stat about;
  if (status != FRIT_ERROR_INVALID || stat(path, &about) != 0) return status;
  if (S_ISDIR(about.st_mode)) return frit_fail(status, "\"%s\" is a folder, not a file", path);
  FILE *file = S_ISREG(about.st_mode) ? fopen(path, "rb") : NULL;
  if (!file) return status;
  char start[MISTAKEN_START_BYTES];
  const size_t size = fread(start, 1, sizeof start, file);
  fclose(file);
  if (refuse_mistaken_bytes(start, size) == FRIT_OK) return status;
  return frit_fail(status, "\"%s\": %s", path, frit_last_error());
}

FritStatus file_read_text(const char *path, char **text) {
  FILE *file = fopen(path, "r");
  if (!file) return file_fail("read", path);
  char *buffer = NULL;
  size_t capacity = 0;
  const bool is_empty = getdelim(&buffer, &capacity, '\0', file) < 0;
  FritStatus status = ferror(file) ? file_fail("read", path) : FRIT_OK;
  if (status == FRIT_OK && fgetc(file) != EOF) {
    status = frit_fail(FRIT_ERROR_INVALID, "\"%s\" has a zero byte, so it is no text", path);
  }
  if (status == FRIT_OK) *text = text_format("%s", is_empty ? "" : buffer);
  free(buffer);
  fclose(file);
  return status;
}

FritStatus file_write(const char *path, const Bytes *parts, size_t count) {
  Draft draft;
  if (!draft_open(&draft, path)) return file_fail("write", path);
  for (size_t i = 0; i < count; i++) fwrite(parts[i].data, 1, parts[i].size, draft.file);
  return draft_commit(&draft) ? FRIT_OK : file_fail("write", path);
}

FritStatus file_make_folder(const char *path) {
  const mode_t everyone = S_IRWXU | S_IRWXG | S_IRWXO;
  char *prefix = text_format("%s/.", path);
  bool made = true;
  for (char *slash = strchr(prefix + 1, '/'); slash && made; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    made = mkdir(prefix, everyone) == 0 || errno == EEXIST;
    *slash = '/';
  }
  made = made && *path && access(prefix, F_OK) == 0;
  const FritStatus status = made ? FRIT_OK : file_fail("make the folder", path);
  free(prefix);
  return status;
}
