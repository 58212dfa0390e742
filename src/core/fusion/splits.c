/* Splits a long sum with few results among more work-groups. A second kernel adds the parts in a
 * fixed order, so every run gives the same bits. */
#include "core/fusion/splits.h"

#include <math.h>

#include "core/base/arithmetic.h"
#include "core/fusion/rewrite.h"

enum {
  DEPTH_STEP = 64,     /* A part's length is a multiple of every tile's depth. */
  MIN_DEPTH_PARTS = 4, /* Fewer would not repay the second kernel. */
  MAX_MAPPED_PARTS = 9,

  /* Reductions. */
  MIN_PART_LENGTH = 8192, /* What one work-group reduces in about the time of a launch. */
  MIN_LENGTH_PARTS = 8,
  GROUPS_PER_UNIT = 4, /* So many keep it busy. */

  /* Contractions. */
  SMALL_TILE = 64,        /* The grid is judged by tiles of this side. */
  MIN_PART_DEPTH = 512,   /* Less would not repay the second kernel. */
  MAX_PART_DEPTH = 16384, /* Longer sums lose digits, and some drivers cut long loops short. */

  /* Attention. */
  MIN_PART_KEYS = 256,
  TEAM_QUERIES = 16, /* The grid is judged by teams of so many. */
  TEAMS_PER_UNIT = 8,
  MAX_CPU_KEY_NUMBERS = 1 << 19, /* Mesa 22's lavapipe ends a thread's loops after 65,535 turns. */
  MIN_HEAD = 64,                 /* A smaller one counts as this against that limit. */
  STATE_COLUMNS = 2, /* After a part's sums: its best score, and the total of its weights. */
  PADDED_COLUMNS = 8,
};

typedef struct Policy {
  const char *name;
  int64_t halves; /* The parts that it takes for every two of the estimate. */
} Policy;

static const Policy POLICIES[SPLIT_RANK_COUNT] = {{"as estimated", 2},
                                                  {"twice the parts", 4},
                                                  {"only where needed", 0},
                                                  {"half the parts", 1},
                                                  {"four times the parts", 8}};

typedef struct Splitter {
  const FritTarget *target;
  const Policy *policy;
} Splitter;

static const Policy *policy_of(uint32_t rank) {
  return &POLICIES[smaller(rank, SPLIT_RANK_COUNT - 1)];
}

const char *split_rank_name(uint32_t rank) { return policy_of(rank)->name; }

/* The parts that a sum gets for speed's sake, or 1. Either the estimate or the policy's multiple
 * of it must reach `fewest`, so a policy with more parts also splits more sums. */
static int64_t parts_for_speed(const Splitter *splitter, int64_t estimate, int64_t fewest) {
  const int64_t parts = estimate * splitter->policy->halves / 2;
  return larger(estimate, parts) < fewest ? 1 : larger(parts, 1);
}

/* Turns the last `rank` axes into the two axes [parts, length], filling the end. */
static Value cut_tail(Program *program, Value value, int rank, int64_t parts, int64_t length,
                      Scalar fill) {
  const int kept = value->shape.rank - rank;
  Shape shape = {0};
  shape_append(&shape, &value->shape, 0, kept);
  shape.extents[shape.rank++] = shape_product(&value->shape, kept, rank);
  Value flat = pad_axis(program, ir_reshape(program, value, &shape), kept, parts * length, fill);
  shape.extents[kept] = parts;
  shape.extents[shape.rank++] = length;
  return ir_reshape(program, flat, &shape);
}

/* Moves `axes` behind the others. */
static Value move_last(Program *program, Value value, Axes axes) {
  int order[MAX_AXES];
  int count = 0;
  for (int is_last = 0; is_last < 2; is_last++) {
    for (int axis = 0; axis < value->shape.rank; axis++) {
      if (axes_have(axes, axis) == is_last) order[count++] = axis;
    }
  }
  return ir_transpose(program, value, order);
}

/* A few parts are combined by maps, which a reduction that follows can take into its own kernel. */
static Value combine(Program *program, FritOp op, Value parts, int axis) {
  const int64_t count = parts->shape.extents[axis];
  if (count > MAX_MAPPED_PARTS) return ir_reduce(program, op, parts, one_axis(axis));
  Value total = slice_axis(program, parts, axis, 0, 1, 1);
  for (int64_t i = 1; i < count; i++)
    total = ir_map(program, op, total, slice_axis(program, parts, axis, i, 1, 1), NULL);
  return total;
}

static Value finish(Program *program, const Primitive *whole, FritOp op, Value parts, int axis) {
  Value total = combine(program, op, parts, axis);
  flags_of(program, total)->finishes_split = true;
  return ir_reshape(program, total, &whole->shape);
}

static Value split_reduction(Program *program, const Primitive *whole, const Splitter *splitter) {
  Value source = whole->operands[0];
  const int64_t length = shape_product_of(&source->shape, whole->axes);
  const int64_t wanted =
      (int64_t)splitter->target->unit_count * GROUPS_PER_UNIT / shape_elements(&whole->shape);
  const int64_t most =
      parts_for_speed(splitter, smaller(wanted, length / MIN_PART_LENGTH), MIN_LENGTH_PARTS);
  if (most == 1 || source->shape.rank == MAX_AXES) return program_add(program, whole);

  const int64_t part = round_up(ceil_divide(length, most), DEPTH_STEP);
  Value cut =
      cut_tail(program, move_last(program, source, whole->axes), __builtin_popcount(whole->axes),
               ceil_divide(length, part), part, scalar_identity(whole->op, whole->type));
  const int last = cut->shape.rank - 1;
  return finish(program, whole, whole->op, ir_reduce(program, whole->op, cut, one_axis(last)),
                last - 1);
}

/* A contraction's operand with its depth cut into parts, which become its first batch axis. */
static Value cut_depth(Program *program, Value operand, int depth_rank, int64_t length,
                       Scalar fill) {
  const int64_t depth =
      shape_product(&operand->shape, operand->shape.rank - depth_rank, depth_rank);
  Value cut = cut_tail(program, operand, depth_rank, ceil_divide(depth, length), length, fill);
  return move_last(program, cut, ~one_axis(cut->shape.rank - 2));
}

static Value split_contraction(Program *program, const Primitive *whole, const Splitter *splitter) {
  Contraction parts = whole->contraction;
  const ContractionSize size = product_size(whole);
  const int64_t tiles =
      size.batch * ceil_divide(size.rows, SMALL_TILE) * ceil_divide(size.columns, SMALL_TILE);
  const int64_t wanted = smaller(splitter->target->unit_count / tiles, size.depth / MIN_PART_DEPTH);
  const int64_t needed = size.depth / MAX_PART_DEPTH;
  const int64_t most = larger(parts_for_speed(splitter, wanted, MIN_DEPTH_PARTS),
                              needed >= MIN_DEPTH_PARTS ? needed : 1);
  if (most == 1 || whole->shape.rank + 2 > MAX_AXES) return program_add(program, whole);

  const int64_t part = round_up(ceil_divide(size.depth, most), DEPTH_STEP);
  Value operands[2];
  for (int i = 0; i < 2; i++) {
    operands[i] = cut_depth(program, whole->operands[i], parts.depth_rank, part, (Scalar){0});
  }
  parts.batch_rank++;
  parts.depth_rank = 1;
  return finish(program, whole, FRIT_OP_ADD, ir_contract(program, operands[0], operands[1], parts),
                0);
}

/* Weighs each part's sums and total by how near its best score comes to the best of all. */
static Value join_attention(Program *program, Value sums, int64_t columns, Softmax softmax) {
  const Axes parts = one_axis(0);
  const int last = sums->shape.rank - 1;
  const int64_t state = sums->shape.extents[last] - STATE_COLUMNS;
  Value bests = slice_axis(program, sums, last, state, columns, 0);
  Value totals = slice_axis(program, sums, last, state + 1, columns, 0);
  Value best = ir_reduce(program, FRIT_OP_MAX, bests, parts);
  flags_of(program, best)->finishes_split = true;
  best = ir_broadcast(program, best, &bests->shape);
  Value factors =
      ir_map(program, FRIT_OP_EXP, ir_map(program, FRIT_OP_SUB, bests, best, NULL), NULL, NULL);
  Value total =
      ir_reduce(program, FRIT_OP_ADD, ir_map(program, FRIT_OP_MUL, totals, factors, NULL), parts);
  Value terms =
      ir_map(program, FRIT_OP_MUL, slice_axis(program, sums, last, 0, columns, 1), factors, NULL);
  Value mean =
      ir_map(program, FRIT_OP_DIV, ir_reduce(program, FRIT_OP_ADD, terms, parts), total, NULL);
  if (softmax == SOFTMAX_PLAIN) return mean;
  Value zero = ir_literal(program, FRIT_F32, &mean->shape, (Scalar){0});
  const FritOp test = softmax == SOFTMAX_ZERO_IF_NAN ? FRIT_OP_GREATER : FRIT_OP_NOT_EQUAL;
  return ir_map(program, FRIT_OP_SELECT, ir_map(program, test, total, zero, NULL), mean, zero);
}

/* The depth of the contraction that these scores follow from. */
static int64_t head_size(Value scores) {
  if (scores->kind == PRIMITIVE_CONTRACT) return product_size(scores).depth;
  const Value *operand = scores->operands;
  while (!(*operand)->is_score) operand++;
  return head_size(*operand);
}

/* How many parts the keys are worth, or 1. */
static int64_t key_parts(const Primitive *whole, ContractionSize size, const Splitter *splitter) {
  const FritTarget *target = splitter->target;
  const int64_t teams = size.batch * ceil_divide(size.rows, TEAM_QUERIES);
  const int64_t wanted =
      smaller((int64_t)target->unit_count * TEAMS_PER_UNIT / teams, size.depth / MIN_PART_KEYS);
  const int64_t head = head_size(whole->operands[0]);
  const int64_t needed =
      target->is_cpu ? ceil_divide(size.depth * larger(head, MIN_HEAD), MAX_CPU_KEY_NUMBERS) : 1;
  return larger(parts_for_speed(splitter, wanted, MIN_DEPTH_PARTS), needed);
}

static Value split_attention(Program *program, const Primitive *whole, const Splitter *splitter) {
  Contraction parts = whole->contraction;
  const ContractionSize size = product_size(whole);
  const int64_t part =
      round_up(ceil_divide(size.depth, key_parts(whole, size, splitter)), DEPTH_STEP);
  if (part >= size.depth) return program_add(program, whole);

  const size_t first_view = program->primitives.count;
  Value scores =
      cut_depth(program, whole->operands[0], parts.depth_rank, part, (Scalar){.real = -INFINITY});
  for (size_t id = first_view; id <= scores->id; id++) {
    Primitive *added = program->primitives.items[id];
    added->is_score = added->kind == PRIMITIVE_VIEW;
  }
  Shape shape = {0};
  shape_append(&shape, &whole->shape, 0, parts.batch_rank);
  shape.extents[shape.rank++] = size.columns;
  shape.extents[shape.rank++] = size.depth;
  Value values =
      pad_axis(program, ir_reshape(program, whole->operands[1], &shape), parts.batch_rank,
               round_up(size.columns + STATE_COLUMNS, PADDED_COLUMNS), (Scalar){0});
  Value sums =
      ir_contract(program, scores, cut_depth(program, values, 1, part, (Scalar){0}),
                  (Contraction){parts.batch_rank + 1, parts.row_rank, 1, 1, SOFTMAX_PARTIAL});
  return ir_reshape(program, join_attention(program, sums, size.columns, parts.softmax),
                    &whole->shape);
}

static Value split_primitive(Program *program, Value old, Primitive *draft, void *splitter) {
  (void)old;
  if (draft->kind == PRIMITIVE_REDUCE) return split_reduction(program, draft, splitter);
  if (is_plain_contraction(draft)) return split_contraction(program, draft, splitter);
  if (draft->kind == PRIMITIVE_CONTRACT && draft->contraction.softmax)
    return split_attention(program, draft, splitter);
  return program_add(program, draft);
}

void split_sums(Program *program, const FritTarget *target, uint32_t rank) {
  rewrite(program, program, split_primitive, &(Splitter){target, policy_of(rank)});
}
