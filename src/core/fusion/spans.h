/* Ranges of bytes in a buffer, in order and apart. */
#ifndef FRIT_CORE_FUSION_SPANS_H
#define FRIT_CORE_FUSION_SPANS_H

#include <stdint.h>

#include "core/base/arena.h"

typedef struct Span {
  uint64_t start;
  uint64_t end;
  const void *owner;
} Span;

typedef VECTOR(Span) Spans;

/* The index of the first span that ends past `offset`, or their count. */
size_t spans_past(const Spans *spans, uint64_t offset);

/* Gives the span's bytes to its owner, whoever had them. Spans of one owner that touch are one. */
void spans_assign(Arena *arena, Spans *spans, Span span);

#endif
