/* The parts of a kernel that every component writes. */
#include "core/codegen/emitter.h"

#include <stdlib.h>

#include "core/codegen/spelling.h"

void emit_macro(Emitter *emitter, const char *name, const char *text) {
  text_append(&emitter->constants, "#define %s %s\n", name, text);
}

void emit_constant(Emitter *emitter, const char *name, int64_t value) {
  require_32_bits(emitter->arena, value);
  text_append(&emitter->constants, "#define %s %lld\n", name, (long long)value);
}

void emit_loop_hint(Emitter *emitter, const char *name, bool unrolls) {
  emit_macro(emitter, name, unrolls ? "UNROLL" : "ROLLED");
}

void emit_number_type(Emitter *emitter, FritType type) {
  const char *name = register_name(type);
  const char *format = register_format(type);
  text_append(
      &emitter->constants,
      "#define Number %s\n#define decode_number decode_%s\n#define encode_number encode_%s\n", name,
      format, format);
}

void emit_template(Emitter *emitter, const char *text) {
  TEXT_APPEND_ALL(&emitter->templates, "\n", text);
}

void emit_grid(Emitter *emitter, int64_t threads, int64_t groups) {
  emit_constant(emitter, "GROUPS", groups);
  emit_constant(emitter, "THREADS", threads);
  emitter->kernel.threads = threads;
  emitter->kernel.groups = groups;
}

/* Ties keep their order, which `qsort` alone does not promise. */
static int by_cost(const void *left, const void *right) {
  const double *a = *(const double *const *)left;
  const double *b = *(const double *const *)right;
  return *a != *b ? (*a > *b) - (*a < *b) : (a > b) - (a < b);
}

const void *choose_candidate(Emitter *emitter, const void *candidates, size_t count, size_t size) {
  if (!count)
    arena_fail(emitter->arena, FRIT_ERROR_UNSUPPORTED, "no tile fits the target's limits");
  const double **costs = ARENA_NEW(emitter->arena, const double *, count);
  for (size_t i = 0; i < count; i++) costs[i] = (const void *)((const char *)candidates + i * size);
  qsort(costs, count, sizeof(*costs), by_cost);
  emitter->kernel.candidate_count = count;
  return costs[emitter->candidate < count ? emitter->candidate : count - 1];
}

const char *count_words(const Emitter *emitter, int count, const char *noun) {
  return arena_format(emitter->arena, "%d %s%s", count, noun, count == 1 ? "" : "s");
}

const char *buffer_name(const Emitter *emitter, const Tensor *tensor) {
  const Group *group = emitter->group;
  size_t slot = 0;
  if (tensor->writer == group) {
    while (group->stores.items[slot].tensor != tensor) slot++;
    return arena_format(emitter->arena, "result%zu", slot);
  }
  while (group->reads.items[slot] != tensor) slot++;
  return arena_format(emitter->arena, "source%zu", slot);
}

AxisList axes_among(const AxisList *order, Axes axes) {
  AxisList list = {0};
  for (int i = 0; i < order->count; i++) {
    if (axes_have(axes, order->axes[i])) list.axes[list.count++] = order->axes[i];
  }
  return list;
}

int64_t axes_product(const Group *group, const AxisList *list) {
  int64_t product = 1;
  for (int i = 0; i < list->count; i++) product *= group->domain.extents[list->axes[i]];
  return product;
}

int chunk_width(int64_t extent) { return (int)greatest_common_divisor(extent, USUAL_WIDTH); }
