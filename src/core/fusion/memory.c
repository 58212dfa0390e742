/* Gives each tensor a region and an offset. Scratch tensors share bytes where their lives allow. */
#include <stdlib.h>

#include "core/base/arithmetic.h"
#include "core/fusion/plan.h"
#include "core/fusion/spans.h"

enum { MAX_NODES = 2 * 33 }; /* Two on each level of a tree over 32-bit indices. */

typedef VECTOR(Tensor *) Tensors;

static FritRegion region_of(const Tensor *tensor) {
  if (!tensor->value->is_constant) return tensor->port ? FRIT_REGION_EXTERNAL : FRIT_REGION_SCRATCH;
  for (size_t i = 0; i < tensor->readers.count; i++) {
    if (tensor->readers.items[i]->stage == FRIT_STAGE_RUN) return FRIT_REGION_CONSTANT;
  }
  return FRIT_REGION_STAGING;
}

static uint32_t last_use(const Tensor *tensor) {
  uint32_t last = tensor->writer->index;
  for (size_t i = 0; i < tensor->readers.count; i++) {
    last = (uint32_t)larger(last, tensor->readers.items[i]->index);
  }
  return last;
}

static int compare(uint64_t a, uint64_t b) { return (a > b) - (a < b); }

static int by_falling_size(const void *left, const void *right) {
  const Tensor *a = *(Tensor *const *)left;
  const Tensor *b = *(Tensor *const *)right;
  return a->bytes != b->bytes ? compare(b->bytes, a->bytes) : compare(b->id, a->id);
}

/* Nodes of a binary tree whose leaves are the groups of a run. Node N is above 2N and 2N + 1. */
typedef struct Nodes {
  int count;
  size_t at[MAX_NODES];
} Nodes;

static Nodes nodes_above(size_t leaf) {
  Nodes nodes = {0};
  for (size_t node = leaf; node > 0; node /= 2) nodes.at[nodes.count++] = node;
  return nodes;
}

/* The fewest that have just the leaves from `first` up to `end` beneath them. */
static Nodes nodes_covering(size_t first, size_t end) {
  Nodes nodes = {0};
  for (; first < end; first /= 2, end /= 2) {
    if (first % 2) nodes.at[nodes.count++] = first++;
    if (end % 2) nodes.at[nodes.count++] = --end;
  }
  return nodes;
}

/* The bytes that are taken, by time. Two lifetimes meet if one holds the other's start, so a tensor
 * is compared with a few merged lists, however many others live beside it. */
typedef struct Occupancy {
  size_t first_leaf;
  Spans *living;   /* By node: of tensors that live through all its groups. */
  Spans *starting; /* By node: of tensors that one of its groups writes. */
} Occupancy;

/* Moves a tensor up until it is clear of each node's spans in turn. Says whether it moved. */
static bool move_clear(Tensor *tensor, const Spans *tree, const Nodes *nodes) {
  const uint64_t old = tensor->offset;
  for (int i = 0; i < nodes->count; i++) {
    const Spans *taken = &tree[nodes->at[i]];
    for (size_t next = spans_past(taken, tensor->offset);
         next < taken->count && taken->items[next].start < tensor_end(tensor); next++) {
      tensor->offset = taken->items[next].end;
    }
  }
  return tensor->offset != old;
}

/* In the lowest gap among those that live beside it. */
static void place(Arena *arena, const Occupancy *occupancy, Tensor *tensor) {
  const size_t birth = occupancy->first_leaf + tensor->writer->index;
  const Nodes start = nodes_above(birth);
  const Nodes life = nodes_covering(birth, occupancy->first_leaf + last_use(tensor) + 1);
  for (bool has_moved = true; has_moved;) {
    has_moved = move_clear(tensor, occupancy->living, &start) ||
                move_clear(tensor, occupancy->starting, &life);
  }
  const Span span = {tensor->offset, tensor_end(tensor)};
  for (int i = 0; i < life.count; i++) spans_assign(arena, &occupancy->living[life.at[i]], span);
  for (int i = 0; i < start.count; i++)
    spans_assign(arena, &occupancy->starting[start.at[i]], span);
}

/* The largest tensors go first. */
static void place_scratch(Plan *plan, Tensors *scratch) {
  if (!scratch->count) return;
  qsort(scratch->items, scratch->count, sizeof(Tensor *), by_falling_size);
  const size_t leaves = (size_t)power_of_two_above((int64_t)plan->groups[FRIT_STAGE_RUN].count);
  const Occupancy occupancy = {leaves, ARENA_NEW(plan->arena, Spans, 2 * leaves),
                               ARENA_NEW(plan->arena, Spans, 2 * leaves)};
  uint64_t *bytes = &plan->region_bytes[FRIT_REGION_SCRATCH];
  for (size_t i = 0; i < scratch->count; i++) {
    place(plan->arena, &occupancy, scratch->items[i]);
    if (tensor_end(scratch->items[i]) > *bytes) *bytes = tensor_end(scratch->items[i]);
  }
}

static void require_reach(const Plan *plan, const Tensor *tensor) {
  const FritTarget *target = plan->target;
  const bool has_addresses = target->features & FRIT_FEATURE_BUFFER_ADDRESSES;
  if (has_addresses || tensor->bytes <= target->max_binding_bytes) return;
  arena_fail(
      plan->arena, FRIT_ERROR_UNSUPPORTED,
      "\"%s\" needs %llu bytes, but the target binds at most %llu and lacks buffer-addresses",
      value_name(tensor->value), (unsigned long long)tensor->bytes,
      (unsigned long long)target->max_binding_bytes);
}

void plan_memory(Plan *plan) {
  Tensors scratch = {0};
  for (size_t i = 0; i < plan->tensors.count; i++) {
    Tensor *tensor = plan->tensors.items[i];
    require_reach(plan, tensor);
    tensor->region = region_of(tensor);
    if (tensor->region == FRIT_REGION_SCRATCH) {
      VECTOR_PUSH(plan->arena, &scratch, tensor);
    } else if (tensor->region != FRIT_REGION_EXTERNAL) {
      tensor->offset = plan->region_bytes[tensor->region];
      plan->region_bytes[tensor->region] = tensor_end(tensor);
    }
  }
  place_scratch(plan, &scratch);
}
