/* Memory that is freed all at once, with one way out of any depth of work on it. */
#ifndef FRIT_CORE_BASE_ARENA_H
#define FRIT_CORE_BASE_ARENA_H

#include <setjmp.h>
#include <stddef.h>

#include "frit/status.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Zero is an empty arena. A public function arms it before any work:
 *
 *   if (setjmp(arena->escape)) return arena->status;
 *
 * Running out of memory and `arena_fail` then jump back there, so passes have no error paths. */
typedef struct Arena {
  struct ArenaBlock *blocks;
  jmp_buf escape;
  FritStatus status;
  size_t bytes;        /* In its blocks. */
  size_t max_bytes;    /* Zero means no limit. */
  const char *purpose; /* Of one that has a limit. */
} Arena;

/* Far above what real models need. A file that expands without end reaches it within seconds. */
#ifndef ARENA_USUAL_LIMIT
#define ARENA_USUAL_LIMIT (1 << 30)
#endif

/* An empty arena that fails with "`purpose` needs more than ...", as FRIT_ERROR_UNSUPPORTED. */
static inline Arena arena_limited(const char *purpose) {
  return (Arena){.max_bytes = ARENA_USUAL_LIMIT, .purpose = purpose};
}

/* Zeroed memory, aligned for any type. Never NULL. */
void *arena_allocate(Arena *arena, size_t count, size_t size);
#define ARENA_NEW(arena, type, count) ((type *)arena_allocate(arena, count, sizeof(type)))

void *arena_copy(Arena *arena, const void *data, size_t count, size_t size);
char *arena_format(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Sets the thread's message and jumps to `escape`. */
_Noreturn void arena_fail(Arena *arena, FritStatus status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Jumps to `escape` unless `status`, whose message is already set, is FRIT_OK. */
void arena_require(Arena *arena, FritStatus status);

void arena_release(Arena *arena);

/* A growing array in an arena. Zero is an empty one. Growing moves its items. */
#define VECTOR(type) \
  struct {           \
    type *items;     \
    size_t count;    \
    size_t capacity; \
  }

/* The arguments are evaluated more than once, the item first. */
#define VECTOR_PUSH(arena, vector, ...)                                               \
  do {                                                                                \
    const __typeof__((vector)->items[0]) pushed_item[1] = {__VA_ARGS__};              \
    (vector)->items = vector_reserve(arena, (void *)(vector)->items, (vector)->count, \
                                     &(vector)->capacity, sizeof(pushed_item));       \
    (vector)->items[(vector)->count++] = pushed_item[0];                              \
  } while (0)

/* Returns `items`, moved if need be so that there is room for one more. */
void *vector_reserve(Arena *arena, void *items, size_t count, size_t *capacity, size_t size);

#endif
