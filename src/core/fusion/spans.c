/* A sorted array, which stays short because neighbours merge. */
#include "core/fusion/spans.h"

#include <string.h>

size_t spans_past(const Spans *spans, uint64_t offset) {
  size_t low = 0;
  size_t high = spans->count;
  while (low < high) {
    const size_t middle = low + (high - low) / 2;
    if (spans->items[middle].end > offset) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

/* Puts `count` spans in place of those from `first` up to `end`. */
static void splice(Arena *arena, Spans *spans, size_t first, size_t end, const Span *added,
                   size_t count) {
  const size_t later = spans->count - end;
  while (spans->count < first + count + later) VECTOR_PUSH(arena, spans, {0});
  memmove(spans->items + first + count, spans->items + end, later * sizeof(Span));
  memcpy(spans->items + first, added, count * sizeof(Span));
  spans->count = first + count + later;
}

void spans_assign(Arena *arena, Spans *spans, Span span) {
  const size_t first = span.start ? spans_past(spans, span.start - 1) : 0;
  size_t end = first;
  while (end < spans->count && spans->items[end].start <= span.end) end++;

  /* The first and the last of those that it touches may stick out. */
  Span before = first < end ? spans->items[first] : span;
  Span after = first < end ? spans->items[end - 1] : span;
  if (before.owner == span.owner && before.start < span.start) span.start = before.start;
  if (after.owner == span.owner && after.end > span.end) span.end = after.end;
  before.end = span.start;
  after.start = span.end;
  const Span pieces[] = {before, span, after};
  const size_t skipped = before.start >= before.end;
  splice(arena, spans, first, end, pieces + skipped, 2 - skipped + (after.start < after.end));
}
