/* Files are told by how they start. None of Frit's own formats can start in these ways. */
#include "core/base/mistaken.h"

#include <stdbool.h>
#include <string.h>

static const struct {
  const char *start;
  const char *what;
} KINDS[] = {
    {"<!DOCTYPE", "a web page: download the file that it links to"},
    {"<!doctype", "a web page: download the file that it links to"},
    {"<html", "a web page: download the file that it links to"},
    {"PK\3\4", "a zip archive, such as an .npz file or a PyTorch checkpoint"},
    {"\x1f\x8b", "compressed with gzip: unpack it"},
    {"\xff\xfe", "text in UTF-16, as PowerShell's `>` writes it"},
};

static bool starts_with(const void *start, size_t size, const char *text) {
  return size >= strlen(text) && memcmp(start, text, strlen(text)) == 0;
}

FritStatus refuse_lfs_pointer(const void *start, size_t size) {
  if (!starts_with(start, size, "version https://git-lfs")) return FRIT_OK;
  return frit_fail(FRIT_ERROR_INVALID, "the file is a Git LFS pointer: run `git lfs pull`");
}

FritStatus refuse_mistaken_bytes(const void *start, size_t size) {
  if (size == 0) return frit_fail(FRIT_ERROR_INVALID, "the file is empty");
  for (size_t i = 0; i < sizeof(KINDS) / sizeof(KINDS[0]); i++) {
    if (!starts_with(start, size, KINDS[i].start)) continue;
    return frit_fail(FRIT_ERROR_INVALID, "the file is %s", KINDS[i].what);
  }
  return refuse_lfs_pointer(start, size);
}
