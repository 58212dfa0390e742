/* A draft is named after its target, with a random number and ".part". */
#include "core/base/draft.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

static bool open_beside(Draft *draft) {
  uint32_t number = 0;
  if (getentropy(&number, sizeof(number)) != 0) return false;
  if (snprintf(draft->path, PATH_MAX, "%s.%08" PRIx32 ".part", draft->target, number) >= PATH_MAX) {
    errno = ENAMETOOLONG;
    return false;
  }
  draft->file = fopen(draft->path, "wbxe");
  return draft->file != NULL;
}

bool draft_open(Draft *draft, const char *path) {
  draft->path[0] = '\0';
  struct stat old;
  if (lstat(path, &old) != 0) {
    (void)snprintf(draft->target, PATH_MAX, "%s", path);
    return open_beside(draft);
  }
  if (!realpath(path, draft->target) || stat(path, &old) != 0 || !S_ISREG(old.st_mode)) {
    draft->file = fopen(path, "wbe");
    return draft->file != NULL;
  }
  if (!open_beside(draft)) return false;
  (void)fchmod(fileno(draft->file), old.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
  return true;
}

void draft_discard(Draft *draft) {
  const int cause = errno;
  if (draft->file) (void)fclose(draft->file);
  if (draft->path[0]) (void)unlink(draft->path);
  errno = cause;
}

/* Without the sync, a power cut could keep the new name and lose the bytes. */
bool draft_commit(Draft *draft) {
  const bool is_in_place = !draft->path[0];
  FILE *file = draft->file;
  if (fflush(file) == 0 && !ferror(file) && (is_in_place || fsync(fileno(file)) == 0)) {
    draft->file = NULL;
    if (fclose(file) == 0 && (is_in_place || rename(draft->path, draft->target) == 0)) return true;
  }
  draft_discard(draft);
  return false;
}
