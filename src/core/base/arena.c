/* A bump allocator over a list of zeroed blocks. */
#include "core/base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/status.h"
#include "core/base/text.h"

enum { BLOCK_BYTES = 64 << 10, FIRST_CAPACITY = 4, MIB_BITS = 20 };

typedef struct ArenaBlock {
  struct ArenaBlock *next;
  size_t used;
  size_t capacity;
  alignas(max_align_t) char bytes[];
} ArenaBlock;

static void require_room(Arena *arena, size_t bytes) {
  if (arena->max_bytes == 0 || bytes <= arena->max_bytes - arena->bytes) return;
  arena_fail(arena, FRIT_ERROR_UNSUPPORTED, "%s needs more than the %zu MiB that it may use",
             arena->purpose, arena->max_bytes >> MIB_BITS);
}

static ArenaBlock *add_block(Arena *arena, size_t bytes) {
  const size_t capacity = bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES;
  require_room(arena, capacity);
  ArenaBlock *block = calloc(1, sizeof(ArenaBlock) + capacity);
  if (!block) arena_fail(arena, FRIT_ERROR_OUT_OF_MEMORY, "no host memory for %zu bytes", bytes);
  block->capacity = capacity;
  block->next = arena->blocks;
  arena->blocks = block;
  arena->bytes += capacity;
  return block;
}

void *arena_allocate(Arena *arena, size_t count, size_t size) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX) {
    require_room(arena, SIZE_MAX);
    arena_fail(arena, FRIT_ERROR_OUT_OF_MEMORY, "no host memory for %zu items", count);
  }
  bytes = (bytes + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
  ArenaBlock *block = arena->blocks;
  if (!block || block->capacity - block->used < bytes) block = add_block(arena, bytes);
  block->used += bytes;
  return block->bytes + block->used - bytes;
}

void *arena_copy(Arena *arena, const void *data, size_t count, size_t size) {
  void *copy = arena_allocate(arena, count, size);
  return count ? memcpy(copy, data, count * size) : copy;
}

char *arena_format(Arena *arena, const char *format, ...) {
  Text text = {.arena = arena};
  va_list arguments;
  va_start(arguments, format);
  text_append_list(&text, format, arguments);
  va_end(arguments);
  return text.characters;
}

void arena_fail(Arena *arena, FritStatus status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  status_set_message(format, arguments);
  va_end(arguments);
  arena->status = status;
  longjmp(arena->escape, 1);
}

void arena_require(Arena *arena, FritStatus status) {
  if (status != FRIT_OK) arena_fail(arena, status, "%s", frit_last_error());
}

void arena_release(Arena *arena) {
  while (arena->blocks) {
    ArenaBlock *block = arena->blocks;
    arena->blocks = block->next;
    free(block);
  }
  arena->bytes = 0;
}

void *vector_reserve(Arena *arena, void *items, size_t count, size_t *capacity, size_t size) {
  if (count < *capacity) return items;
  const size_t larger = count ? 2 * count : FIRST_CAPACITY;
  void *moved = arena_allocate(arena, larger, size);
  *capacity = larger;
  return count ? memcpy(moved, items, count * size) : moved;
}
