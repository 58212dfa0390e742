/* A tuning's winners, in order of key. */
#include <stdlib.h>
#include <string.h>

#include "runtime/backend.h"
#include "runtime/tuner.h"

FritStatus frit_tuning_create(FritTuning **tuning) {
  if (!tuning) return frit_fail(FRIT_ERROR_INVALID, "frit_tuning_create: `tuning` is NULL");
  *tuning = calloc(1, sizeof(**tuning));
  return *tuning ? FRIT_OK : no_host_memory();
}

void frit_tuning_destroy(FritTuning *tuning) {
  if (!tuning) return;
  arena_release(&tuning->exported);
  arena_release(&tuning->arena);
  free(tuning);
}

/* The index of the first winner whose key is not below `key`. */
static size_t place_of(const FritTuning *tuning, const char *key) {
  size_t low = 0;
  size_t high = tuning->winners.count;
  while (low < high) {
    const size_t middle = low + (high - low) / 2;
    if (strcmp(tuning->winners.items[middle].key, key) < 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

const Winner *tuning_find(const FritTuning *tuning, const char *key) {
  const size_t place = place_of(tuning, key);
  if (place == tuning->winners.count) return NULL;
  const Winner *winner = &tuning->winners.items[place];
  return strcmp(winner->key, key) == 0 ? winner : NULL;
}

FritStatus tuning_put(FritTuning *tuning, Winner winner) {
  Arena *arena = &tuning->arena;
  if (setjmp(arena->escape)) return arena->status;
  const size_t place = place_of(tuning, winner.key);
  const Winner *old = tuning_find(tuning, winner.key);
  winner.key = old ? old->key : arena_format(arena, "%s", winner.key);
  winner.tile = arena_format(arena, "%s", winner.tile);
  if (!old) {
    VECTOR_PUSH(arena, &tuning->winners, winner);
    Winner *moved = &tuning->winners.items[place];
    memmove(moved + 1, moved, (tuning->winners.count - 1 - place) * sizeof(Winner));
  }
  tuning->winners.items[place] = winner;
  return FRIT_OK;
}
