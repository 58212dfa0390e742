/* What several passes ask of a value, and the small primitives that they add. */
#ifndef FRIT_CORE_FUSION_VALUES_H
#define FRIT_CORE_FUSION_VALUES_H

#include "core/ir/custom.h"

static inline bool is_map(Value value, FritOp op) {
  return value->kind == PRIMITIVE_MAP && value->op == op;
}

/* A value that a component's template computes, and not its hooks. */
static inline bool is_anchor(Value value) {
  return value->kind == PRIMITIVE_REDUCE || value->kind == PRIMITIVE_CONTRACT;
}

/* A view that reads one place or gives a literal, unlike a gather or a concatenation. */
static inline bool is_plain_view(Value value) {
  Value otherwise = value->operands[VIEW_OTHERWISE];
  return value->kind == PRIMITIVE_VIEW && (!value->operands[VIEW_LOOKUP] || is_accessor(value)) &&
         (!otherwise || otherwise->kind == PRIMITIVE_LITERAL);
}

/* One that is no part of attention. */
static inline bool is_plain_contraction(Value value) {
  return value->kind == PRIMITIVE_CONTRACT && !value->is_score && !value->contraction.softmax;
}

static inline ContractionSize product_size(Value product) {
  return contraction_size(product->operands[0], product->operands[1], product->contraction);
}

/* What a chain of views reads in the end. */
static inline Value beneath_views(Value value) {
  while (value->kind == PRIMITIVE_VIEW) value = value->operands[VIEW_SOURCE];
  return value;
}

/* A constant that its views do not repeat, so that it can be stored just as it is read. */
static inline bool holds_weights(Value value) {
  return value->is_constant &&
         shape_elements(&value->shape) <= shape_elements(&beneath_views(value)->shape);
}

/* The last of `count` axes from `first` that has more than one element, or else the first. */
int fastest_axis(const Shape *shape, int first, int count);

/* How many primitives and outputs read each value, by id. Those that no output needs have 0. */
uint32_t *count_readers(Arena *arena, const Program *program);

/* Lets a pass set the flags of a value in its program. */
static inline Primitive *flags_of(Program *program, Value value) {
  return program->primitives.items[value->id];
}

static inline Value literal_like(Program *program, Value like, double number) {
  return ir_literal(program, like->type, &like->shape, scalar_of(like->type, number));
}

static inline Value map_with(Program *program, FritOp op, Value value, double number) {
  return ir_map(program, op, value, literal_like(program, value, number), NULL);
}

/* Fills `axis` up to `extent` with a number. */
static inline Value pad_axis(Program *program, Value source, int axis, int64_t extent,
                             Scalar fill) {
  return ir_surround(program, source, axis, 0, extent, fill);
}

/* `count` elements along `axis`: `first`, and those after it that are `step` apart. */
Value slice_axis(Program *program, Value source, int axis, int64_t first, int64_t count,
                 int64_t step);

#endif
