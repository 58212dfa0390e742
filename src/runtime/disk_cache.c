/* An entry is a file named by its key: a checksum, then the driver's bytes. The checksum covers the
 * key too, so an entry under another's name is refused like a damaged one. */
#include "runtime/disk_cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/arena.h"
#include "core/base/draft.h"

#define ENTRY_SUFFIX ".frit-kernel"
#define KEY_PATTERN "????????????????????????????????"

enum { DEFAULT_MAX_BYTES = 256 << 20 };

/* False, leaving it empty, if the path is too long. */
static bool join(char path[PATH_MAX], const char *start, const char *end) {
  const int length = snprintf(path, PATH_MAX, "%s%s", start, end);
  if (length < 0 || length >= PATH_MAX) path[0] = '\0';
  return path[0] != '\0';
}

static bool is_absolute(const char *path) { return path && path[0] == '/'; }

void disk_cache_open(DiskCache *cache, const FritContextOptions *options) {
  cache->max_bytes = options->cache_max_bytes ? options->cache_max_bytes : DEFAULT_MAX_BYTES;
  cache->log = log_of(options);
  if (options->no_cache) return;
  const char *caches = getenv("XDG_CACHE_HOME");
  const char *home = getenv("HOME");
  if (options->cache_dir) {
    (void)join(cache->folder, options->cache_dir, "");
  } else if (is_absolute(caches)) {
    (void)join(cache->folder, caches, "/frit");
  } else if (is_absolute(home)) {
    (void)join(cache->folder, home, "/.cache/frit");
  }
}

static bool entry_path(const DiskCache *cache, Digest key, char path[PATH_MAX]) {
  char name[sizeof("/" KEY_PATTERN ENTRY_SUFFIX)];
  (void)snprintf(name, sizeof(name), "/%016" PRIx64 "%016" PRIx64 ENTRY_SUFFIX, key.high, key.low);
  return disk_cache_is_on(cache) && join(path, cache->folder, name);
}

static bool read_entry(int file, Digest key, uint64_t max_bytes, Binary *binary) {
  struct stat facts;
  Digest stored;
  if (fstat(file, &facts) != 0 || facts.st_size <= (off_t)sizeof(stored) ||
      (uint64_t)facts.st_size > max_bytes) {
    return false;
  }
  binary->size = (size_t)facts.st_size - sizeof(stored);
  binary->bytes = malloc(binary->size);
  if (!binary->bytes || read(file, &stored, sizeof(stored)) != (ssize_t)sizeof(stored) ||
      read(file, binary->bytes, binary->size) != (ssize_t)binary->size) {
    return false;
  }
  return digest_equal(stored, digest_add(key, binary->bytes, binary->size));
}

bool disk_cache_read(const DiskCache *cache, Digest key, Binary *binary) {
  char path[PATH_MAX];
  const int file = entry_path(cache, key, path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  if (file < 0) return false;
  const bool is_sound = read_entry(file, key, cache->max_bytes, binary);
  if (is_sound) {
    (void)futimens(file, NULL); /* Its time is that of its last use, for trimming. */
  } else {
    log_write(cache->log, FRIT_LOG_WARNING, "the cache entry \"%s\" is damaged or foreign", path);
    free(binary->bytes);
    *binary = (Binary){0};
  }
  (void)close(file);
  return is_sound;
}

static void make_parent_folders(char *path) {
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    (void)mkdir(path, S_IRWXU);
    *slash = '/';
  }
}

static bool write_entry(const char *path, Digest key, Binary binary) {
  Draft draft;
  if (!draft_open(&draft, path)) return false;
  const Digest checksum = digest_add(key, binary.bytes, binary.size);
  (void)fwrite(&checksum, sizeof(checksum), 1, draft.file);
  (void)fwrite(binary.bytes, 1, binary.size, draft.file);
  return draft_commit(&draft);
}

void disk_cache_write(DiskCache *cache, Digest key, Binary binary) {
  char path[PATH_MAX];
  if (!entry_path(cache, key, path)) return;
  make_parent_folders(path);
  cache->has_grown = true;
  if (write_entry(path, key, binary) || atomic_exchange(&cache->has_failed_to_write, true)) return;
  log_write(cache->log, FRIT_LOG_WARNING, "cannot write to the cache \"%s\": %s", cache->folder,
            strerror(errno));
}

typedef struct CachedFile {
  const char *name;
  uint64_t bytes;
  struct timespec used;
} CachedFile;

static int compare_newest_first(const void *first, const void *second) {
  const CachedFile *a = first;
  const CachedFile *b = second;
  if (a->used.tv_sec != b->used.tv_sec) return a->used.tv_sec < b->used.tv_sec ? 1 : -1;
  return (a->used.tv_nsec < b->used.tv_nsec) - (a->used.tv_nsec > b->used.tv_nsec);
}

/* The folder may hold the user's own files, which neither count nor go. Drafts do both, since a
 * process that was killed leaves one behind. */
static void trim_folder(Arena *arena, DIR *folder, uint64_t max_bytes) {
  if (setjmp(arena->escape)) return;
  VECTOR(CachedFile) files = {0};
  for (const struct dirent *item = readdir(folder); item; item = readdir(folder)) {
    struct stat facts;
    if (fnmatch(KEY_PATTERN ENTRY_SUFFIX "*", item->d_name, 0) != 0) continue;
    if (fstatat(dirfd(folder), item->d_name, &facts, AT_SYMLINK_NOFOLLOW) != 0) continue;
    const CachedFile file = {.name = arena_format(arena, "%s", item->d_name),
                             .bytes = (uint64_t)facts.st_size,
                             .used = facts.st_mtim};
    VECTOR_PUSH(arena, &files, file);
  }
  if (files.count) qsort(files.items, files.count, sizeof(CachedFile), compare_newest_first);
  uint64_t total = 0;
  for (size_t i = 0; i < files.count; i++) {
    total += files.items[i].bytes;
    if (total > max_bytes) (void)unlinkat(dirfd(folder), files.items[i].name, 0);
  }
}

void disk_cache_trim(DiskCache *cache) {
  DIR *folder = atomic_exchange(&cache->has_grown, false) ? opendir(cache->folder) : NULL;
  if (!folder) return;
  Arena arena = {0};
  trim_folder(&arena, folder, cache->max_bytes);
  arena_release(&arena);
  (void)closedir(folder);
}
