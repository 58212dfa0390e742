/* The calls that the linker diverts. SConstruct takes their names from the lines that start TAP. */
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

#include "core/base/arena.h"
#include "core/base/digest.h"
#include "tap/tap.h"

/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses) */
#define REAL(name) __real_##name
#define TAP(name, type, parameters) \
  type REAL(name) parameters;       \
  type __wrap_##name parameters;    \
  type __wrap_##name parameters

static atomic_int_least64_t blocks;
static atomic_int_least64_t bytes;

Holdings tap_holdings(void) { return (Holdings){blocks, bytes, tap_handle_count()}; }

static void count(int64_t more_blocks, size_t size) {
  blocks += more_blocks;
  bytes += more_blocks * (int64_t)size;
}

static void *count_block(void *block) {
  if (block) count(1, malloc_usable_size(block));
  return block;
}

TAP(malloc, void *, (size_t size)) {
  return tap_fails(FAULT_HOST, "malloc") ? NULL : count_block(REAL(malloc)(size));
}

TAP(calloc, void *, (size_t items, size_t size)) {
  return tap_fails(FAULT_HOST, "calloc") ? NULL : count_block(REAL(calloc)(items, size));
}

TAP(strdup, char *, (const char *text)) {
  return tap_fails(FAULT_HOST, "strdup") ? NULL : count_block(REAL(strdup)(text));
}

TAP(realloc, void *, (void *block, size_t size)) {
  if (tap_fails(FAULT_HOST, "realloc")) return NULL;
  if (block) count(-1, malloc_usable_size(block));
  return count_block(REAL(realloc)(block, size));
}

TAP(free, void, (void *block)) {
  if (block) count(-1, malloc_usable_size(block));
  REAL(free)(block);
}

TAP(mmap, void *, (void *at, size_t size, int access, int flags, int file, off_t offset)) {
  void *const failed = MAP_FAILED; /* NOLINT(performance-no-int-to-ptr) */
  if (tap_fails(FAULT_HOST, "mmap")) {
    errno = ENOMEM;
    return failed;
  }
  void *pages = REAL(mmap)(at, size, access, flags, file, offset);
  if (pages != failed) count(1, size);
  return pages;
}

TAP(munmap, int, (void *pages, size_t size)) {
  count(-1, size);
  return REAL(munmap)(pages, size);
}

typedef void *ThreadBody(void *);

TAP(pthread_create, int,
    (pthread_t * id, const pthread_attr_t *how, ThreadBody *body, void *data)) {
  if (tap_fails(FAULT_HOST, "pthread_create")) return EAGAIN;
  return REAL(pthread_create)(id, how, body, data);
}

/* Where an arena's blocks end depends on the graph, so any use of one may be that which fails. */
static Arena *tapped(Arena *arena, const char *call) {
  if (tap_fails(FAULT_ARENA, call)) arena_fail(arena, FRIT_ERROR_OUT_OF_MEMORY, "no host memory");
  return arena;
}

TAP(arena_allocate, void *, (Arena * arena, size_t items, size_t size)) {
  return REAL(arena_allocate)(tapped(arena, "arena_allocate"), items, size);
}

TAP(arena_copy, void *, (Arena * arena, const void *data, size_t items, size_t size)) {
  return REAL(arena_copy)(tapped(arena, "arena_copy"), data, items, size);
}

TAP(vector_reserve, void *, (Arena * arena, void *items, size_t used, size_t *room, size_t size)) {
  if (used >= *room) (void)tapped(arena, "vector_reserve");
  return REAL(vector_reserve)(arena, items, used, room, size);
}

static const char *other_version;

void tap_version(const char *version) { other_version = version; }

TAP(digest_add_text, Digest, (Digest digest, const char *text)) {
  const bool is_replaced = other_version && strcmp(text, FRIT_VERSION) == 0;
  return REAL(digest_add_text)(digest, is_replaced ? other_version : text);
}

/* No test cuts the power, and some write thousands of files. */
TAP(fsync, int, (int file)) {
  (void)file;
  return 0;
}

TAP(dlsym, void *, (void *library, const char *name)) {
  return tap_driver_function(name, REAL(dlsym)(library, name));
}
/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses) */
