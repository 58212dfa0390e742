/* A user's component among the primitives.
 *
 * Its code is a map, OP_CUSTOM. An operand that the code addresses is an *accessor*: a view of one
 * element, whose lookup is an opaque number. Producers thus fuse into it as into a gather.
 *
 * An elementwise component is one such map for each output. One with its own kernel is one map of
 * rank 0, the *call*, which opens a group; each output is an opaque value that reads the call. */
#ifndef FRIT_CORE_IR_CUSTOM_H
#define FRIT_CORE_IR_CUSTOM_H

#include "core/ir/primitive.h"
#include "frit/custom.h"

#define OP_CUSTOM ((FritOp)INT16_MAX)

enum { LAUNCH_AXES = 3 };

/* A tensor as the code sees it. */
typedef struct CustomPort {
  const char *name;
  FritType type;
  Shape shape;
  bool is_automatic;
} CustomPort;

struct Custom {
  const char *name;
  const char *source;
  const char *definitions;
  VECTOR(CustomPort) inputs; /* One for each operand: objects and run-time parameters too. */
  VECTOR(CustomPort) outputs;
  VECTOR(FritCustomParameter) built_in;
  VECTOR(FritCustomShared) shared;
  Shape shape;        /* Of its automatic tensors or, with none, of its first output. */
  bool has_automatic; /* Some input or output is, other than a parameter. */
  bool has_own_kernel;
  uint32_t grid[LAUNCH_AXES]; /* Both as the user gave them. */
  uint32_t group_size[LAUNCH_AXES];
  uint32_t features;
  int cost;
};

static inline bool is_custom(Value value) { return value->op == OP_CUSTOM; }
static inline bool is_call(Value value) {
  return is_custom(value) && value->custom->has_own_kernel;
}

static inline bool is_call_output(Value value) {
  return value->kind == PRIMITIVE_OPAQUE && value->operands[0];
}

/* The row-major position at which the code reads an accessor's source. */
static inline bool is_address(Value value) {
  return value->kind == PRIMITIVE_OPAQUE && !value->operands[0];
}

static inline bool is_accessor(Value value) {
  Value lookup = value->operands[VIEW_LOOKUP];
  return value->kind == PRIMITIVE_VIEW && lookup && is_address(lookup);
}

/* Whether the code reaches operand `input` through an accessor. */
static inline bool is_addressed(const Custom *custom, int input) {
  return custom->has_own_kernel || !custom->inputs.items[input].is_automatic;
}

/* `inputs` have their ports' shapes. Fills `outputs`. */
void ir_custom(Program *program, const Custom *custom, const Value *inputs, Value *outputs);

/* A call's group has no domain, but two variables: which write accessor runs, and at which
 * row-major position. Automatic outputs share one accessor. */
enum { WRITER_VARIABLE, WRITTEN_VARIABLE };
enum { AUTOMATIC_WRITER };

int custom_writer(const Custom *custom, int output);

/* Where the group has an output: at which element, and under which condition. */
Point call_output_point(IndexPool *pool, Value output);
const Index *call_output_guard(IndexPool *pool, Value output);

#endif
