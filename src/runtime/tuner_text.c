/* A tuning as text: a line for each winner, which starts with its key. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/fusion/splits.h"
#include "runtime/backend.h"
#include "runtime/tuner.h"

#define FORMAT_NAME "frit-tuning "
#define FORMAT_VERSION "1"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* A line's fields, between tabs. Those up to the hash are the key. */
enum { API, DEVICE, DRIVER, HASH, SEARCHED, RANK, TIME, TILE, FIELD_COUNT };
enum { HASH_DIGITS = 32, MAX_NUMBER_DIGITS = 9 };

static const char *as_field(Arena *arena, const char *text) {
  char *field = arena_format(arena, "%s", text ? text : "");
  for (char *gap = strpbrk(field, "\t\r\n"); gap; gap = strpbrk(gap, "\t\r\n")) *gap = ' ';
  return field;
}

static const char *key_of(Arena *arena, const FritDeviceInfo *device, Digest hash) {
  return arena_format(arena, "%s\t%s\t%s\t%016" PRIx64 "%016" PRIx64,
                      as_field(arena, frit_api_name(device->api)), as_field(arena, device->name),
                      as_field(arena, device->driver), hash.high, hash.low);
}

const char *winner_key(Arena *arena, const FritDeviceInfo *device, const FritKernelInfo *kernel) {
  return key_of(arena, device, digest_add_text((Digest){0}, kernel->source));
}

Digest plan_digest(const FritWorkload *workload) {
  Digest hash = digest_add_text((Digest){0}, "plan"); /* So that it is no kernel's. */
  for (size_t i = 0; i < frit_workload_kernel_count(workload, FRIT_STAGE_RUN); i++) {
    hash = digest_add_text(hash, frit_workload_kernel(workload, FRIT_STAGE_RUN, i)->source);
  }
  return hash;
}

const char *splits_key(Arena *arena, const FritDeviceInfo *device, const FritWorkload *untuned) {
  return key_of(arena, device, plan_digest(untuned));
}

const char *describe_splits(Arena *arena, uint32_t rank, const FritWorkload *plan) {
  return arena_format(arena, "%s, plan %016" PRIx64, split_rank_name(rank), plan_digest(plan).low);
}

FritStatus frit_tuning_export(FritTuning *tuning, const char **text) {
  if (!text) return frit_fail(FRIT_ERROR_INVALID, "frit_tuning_export: `text` is NULL");
  *text = NULL;
  if (!tuning) return frit_fail(FRIT_ERROR_INVALID, "frit_tuning_export: `tuning` is NULL");
  Arena *arena = &tuning->exported;
  arena_release(arena);
  if (setjmp(arena->escape)) return arena->status;
  Text lines = {.arena = arena};
  text_append(&lines, FORMAT_NAME FORMAT_VERSION "\n");
  for (size_t i = 0; i < tuning->winners.count; i++) {
    const Winner *winner = &tuning->winners.items[i];
    text_append(&lines, "%s\t%" PRIu32 "\t%" PRIu32 "\t%" PRIu32 "\t%s\n", winner->key,
                winner->searched, winner->rank, winner->per_mille, winner->tile);
  }
  *text = text_string(&lines);
  return FRIT_OK;
}

static bool parse_number(const char *field, uint32_t *number) {
  const size_t digits = strspn(field, "0123456789");
  *number = (uint32_t)strtoul(field, NULL, 10);
  return digits > 0 && digits <= MAX_NUMBER_DIGITS && field[digits] == '\t';
}

/* Returns what is wrong with the line, or NULL. The winner's texts are parts of the line. */
static const char *parse_line(char *line, Winner *winner) {
  char *fields[FIELD_COUNT] = {line};
  for (size_t i = 1; i < FIELD_COUNT; i++) {
    char *tab = strchr(fields[i - 1], '\t');
    if (!tab) return "it has too few fields";
    fields[i] = tab + 1;
  }
  if (!*fields[TILE] || strchr(fields[TILE], '\t')) return "it does not end with a tile";
  if (strspn(fields[HASH], "0123456789abcdef") != HASH_DIGITS ||
      fields[HASH][HASH_DIGITS] != '\t') {
    return "its kernel's hash is not one";
  }
  if (!parse_number(fields[SEARCHED], &winner->searched) ||
      !parse_number(fields[RANK], &winner->rank) ||
      !parse_number(fields[TIME], &winner->per_mille)) {
    return "one of its numbers is not one";
  }
  if (winner->rank >= winner->searched) return "its rank is not among those searched";
  fields[HASH][HASH_DIGITS] = '\0';
  winner->key = line;
  winner->tile = fields[TILE];
  return NULL;
}

static bool supersedes(const Winner *winner, const Winner *old) {
  if (!old) return true;
  if (winner->searched != old->searched) return winner->searched > old->searched;
  return winner->per_mille < old->per_mille;
}

/* Ends the line at `*rest`, moves on to the next, and returns it. NULL after the last. */
static char *take_line(char **rest) {
  char *line = *rest;
  if (!*line) return NULL;
  size_t length = strcspn(line, "\r\n");
  *rest = line + length + (line[length] == '\r');
  *rest += **rest == '\n';
  while (length > 0 && line[length - 1] == ' ') length--;
  line[length] = '\0';
  return line;
}

static FritStatus import_lines(FritTuning *tuning, char *rest, size_t *skipped) {
  if (strncmp(rest, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0) rest += strlen(BYTE_ORDER_MARK);
  const char *header = take_line(&rest);
  if (!header || strncmp(header, FORMAT_NAME, strlen(FORMAT_NAME)) != 0) {
    return frit_fail(FRIT_ERROR_INVALID, "a tuning starts with \"" FORMAT_NAME "\"");
  }
  if (strcmp(header, FORMAT_NAME FORMAT_VERSION) != 0) {
    return frit_fail(FRIT_ERROR_UNSUPPORTED, "the tuning's version is not " FORMAT_VERSION);
  }
  size_t number = 1;
  for (char *line = take_line(&rest); line; line = take_line(&rest)) {
    number++;
    if (!*line) continue;
    Winner winner = {0};
    const char *fault = parse_line(line, &winner);
    if (!fault && supersedes(&winner, tuning_find(tuning, winner.key))) {
      TRY(tuning_put(tuning, winner));
    }
    if (fault && ++*skipped == 1) {
      (void)frit_fail(FRIT_ERROR_INVALID, "line %zu is skipped: %s", number, fault);
    }
  }
  return FRIT_OK;
}

FritStatus frit_tuning_import(FritTuning *tuning, const char *text, size_t *skipped) {
  size_t ignored = 0;
  if (!skipped) skipped = &ignored;
  *skipped = 0;
  if (!tuning) return frit_fail(FRIT_ERROR_INVALID, "frit_tuning_import: `tuning` is NULL");
  if (!text) return frit_fail(FRIT_ERROR_INVALID, "frit_tuning_import: `text` is NULL");
  char *copy = strdup(text);
  if (!copy) return no_host_memory();
  const FritStatus status = import_lines(tuning, copy, skipped);
  free(copy);
  return status;
}
