/* The instruction set, by number, and the reading of operands. */
#include "import/spirv/operators/tosa.h"

#include <string.h>

enum { NAN_PROPAGATE = 1, NAN_IGNORE };

static const TosaOperator operators[] = {
    [0] = {"ARGMAX", "aax", TOSA_NUMBERS, tosa_argmax},
    [1] = {"AVG_POOL2D", "aaaaxoo", TOSA_NUMBERS, tosa_average_pool},
    [2] = {"CONV2D", "aaaaaxoooo", TOSA_NUMBERS, tosa_convolution, 2},
    [3] = {"CONV3D", "aaaaaxoooo", TOSA_NUMBERS, tosa_convolution, 3},
    [4] = {"DEPTHWISE_CONV2D", "aaaaaxoooo", TOSA_NUMBERS, tosa_depthwise},
    [5] = {"FFT2D", "aaxx", TOSA_FLOATS, tosa_fourier},
    [6] = {"MATMUL", "xxoo", TOSA_NUMBERS, tosa_matmul},
    [7] = {"MAX_POOL2D", "aaaax", TOSA_NUMBERS, tosa_max_pool},
    [8] = {"RFFT2D", "ax", TOSA_FLOATS, tosa_real_fourier},
    [9] = {"TRANSPOSE_CONV2D", "aaaaxoooo", TOSA_NUMBERS, tosa_transposed},
    [10] = {"CLAMP", "aaax", TOSA_NUMBERS, tosa_clamp},
    [11] = {"ERF", "x", TOSA_FLOATS, tosa_plain, FRIT_OP_ERF},
    [12] = {"SIGMOID", "x", TOSA_FLOATS, tosa_plain, FRIT_OP_SIGMOID},
    [13] = {"TANH", "x", TOSA_FLOATS, tosa_plain, FRIT_OP_TANH},
    [14] = {"ADD", "xx", TOSA_NUMBERS, tosa_plain, FRIT_OP_ADD},
    [15] = {"ARITHMETIC_RIGHT_SHIFT", "axx", TOSA_INTEGERS, tosa_arithmetic_shift},
    [16] = {"BITWISE_AND", "xx", TOSA_INTEGERS, tosa_plain, FRIT_OP_AND},
    [17] = {"BITWISE_OR", "xx", TOSA_INTEGERS, tosa_plain, FRIT_OP_OR},
    [18] = {"BITWISE_XOR", "xx", TOSA_INTEGERS, tosa_plain, FRIT_OP_XOR},
    [19] = {"INTDIV", "xx", TOSA_INTEGERS, tosa_plain, FRIT_OP_DIV},
    [20] = {"LOGICAL_AND", "xx", TOSA_BOOLS, tosa_plain, FRIT_OP_AND},
    [21] = {"LOGICAL_LEFT_SHIFT", "xx", TOSA_INTEGERS, tosa_plain, FRIT_OP_SHIFT_LEFT},
    [22] = {"LOGICAL_RIGHT_SHIFT", "xx", TOSA_INTEGERS, tosa_logical_shift},
    [23] = {"LOGICAL_OR", "xx", TOSA_BOOLS, tosa_plain, FRIT_OP_OR},
    [24] = {"LOGICAL_XOR", "xx", TOSA_BOOLS, tosa_plain, FRIT_OP_XOR},
    [25] = {"MAXIMUM", "axx", TOSA_NUMBERS, tosa_extremum, FRIT_OP_MAX},
    [26] = {"MINIMUM", "axx", TOSA_NUMBERS, tosa_extremum, FRIT_OP_MIN},
    [27] = {"MUL", "xxo", TOSA_NUMBERS, tosa_multiply},
    [28] = {"POW", "xx", TOSA_FLOATS, tosa_plain, FRIT_OP_POW},
    [29] = {"SUB", "xx", TOSA_NUMBERS, tosa_plain, FRIT_OP_SUB},
    [30] = {"TABLE", "xo", TOSA_INTEGERS, tosa_table},
    [31] = {"ABS", "x", TOSA_NUMBERS, tosa_plain, FRIT_OP_ABS},
    [32] = {"BITWISE_NOT", "x", TOSA_INTEGERS, tosa_plain, FRIT_OP_COMPLEMENT},
    [33] = {"CEIL", "x", TOSA_FLOATS, tosa_plain, FRIT_OP_CEIL},
    [34] = {"CLZ", "x", TOSA_INTEGERS, tosa_count_zeros},
    [35] = {"COS", "x", TOSA_FLOATS, tosa_plain, FRIT_OP_COS},
    [36] = {"EXP", "x", TOSA_FLOATS, tosa_plain, FRIT_OP_EXP},
    [37] = {"FLOOR", "x", TOSA_FLOATS, tosa_plain, FRIT_OP_FLOOR},
    [38] = {"LOG", "x", TOSA_FLOATS, tosa_plain, FRIT_OP_LOG},
    [39] = {"LOGICAL_NOT", "x", TOSA_BOOLS, tosa_plain, FRIT_OP_NOT},
    [40] = {"NEGATE", "xoo", TOSA_NUMBERS, tosa_negate},
    [41] = {"RECIPROCAL", "x", TOSA_FLOATS, tosa_plain, FRIT_OP_RECIPROCAL},
    [42] = {"RSQRT", "x", TOSA_FLOATS, tosa_plain, FRIT_OP_RSQRT},
    [43] = {"SIN", "x", TOSA_FLOATS, tosa_plain, FRIT_OP_SIN},
    [44] = {"SELECT", "cmm", TOSA_ANY, tosa_plain, FRIT_OP_SELECT},
    [45] = {"EQUAL", "xx", TOSA_ANY, tosa_plain, FRIT_OP_EQUAL},
    [46] = {"GREATER", "xx", TOSA_NUMBERS, tosa_plain, FRIT_OP_GREATER},
    [47] = {"GREATER_EQUAL", "xx", TOSA_NUMBERS, tosa_plain, FRIT_OP_GREATER_EQUAL},
    [48] = {"REDUCE_ALL", "ax", TOSA_BOOLS, tosa_reduce, FRIT_REDUCE_MIN},
    [49] = {"REDUCE_ANY", "ax", TOSA_BOOLS, tosa_reduce, FRIT_REDUCE_MAX},
    [50] = {"REDUCE_MAX", "aax", TOSA_NUMBERS, tosa_reduce_extremum, FRIT_REDUCE_MAX},
    [51] = {"REDUCE_MIN", "aax", TOSA_NUMBERS, tosa_reduce_extremum, FRIT_REDUCE_MIN},
    [52] = {"REDUCE_PRODUCT", "ax", TOSA_NUMBERS, tosa_reduce, FRIT_REDUCE_PRODUCT},
    [53] = {"REDUCE_SUM", "ax", TOSA_NUMBERS, tosa_reduce, FRIT_REDUCE_SUM},
    [54] = {"CONCAT", "am", TOSA_ANY, tosa_concat, .takes_more = true},
    [55] = {"PAD", "moo", TOSA_ANY, tosa_pad},
    [56] = {"RESHAPE", "mo", TOSA_ANY, tosa_reshape},
    [57] = {"REVERSE", "am", TOSA_ANY, tosa_reverse},
    [58] = {"SLICE", "moo", TOSA_ANY, tosa_slice},
    [59] = {"TILE", "mo", TOSA_ANY, tosa_tile},
    [60] = {"TRANSPOSE", "am", TOSA_ANY, tosa_transpose},
    [61] = {"GATHER", "mo", TOSA_ANY, tosa_gather},
    [62] = {"SCATTER", "mom", TOSA_ANY, tosa_scatter},
    [63] = {"RESIZE", "axooo", TOSA_NUMBERS, tosa_resize},
    [64] = {"CAST", "x", TOSA_ANY, tosa_cast},
    [65] = {"RESCALE", "aaaaaxoooo", TOSA_INTEGERS, tosa_rescale},
};

const TosaOperator *tosa_operator(uint32_t number) {
  return number < COUNT_OF(operators) ? &operators[number] : NULL;
}

TosaRole tosa_role(const TosaOperator *row, size_t operand) {
  const size_t last = strlen(row->roles) - 1;
  return (TosaRole)row->roles[operand < last ? operand : last];
}

static TosaKinds kind_of(FritType type) {
  if (type == FRIT_BOOL) return TOSA_BOOLS;
  return frit_type_is_float(type) ? TOSA_FLOATS : TOSA_INTEGERS;
}

void tosa_lower(Tosa *tosa) {
  const TosaOperator *row = tosa->row;
  const size_t first = strcspn(row->roles, (char[]){TOSA_DATA, TOSA_MOVED, 0});
  const FritTensorDesc *data = tosa_desc(tosa, tosa->operands[first]);
  SPIRV_REQUIRE(tosa->cursor, row->kinds & kind_of(data->type), "%s does not take %s", row->name,
                frit_type_name(data->type));
  for (size_t i = 0; i < tosa->count; i++) {
    const TosaRole role = tosa_role(row, i);
    if (role == TOSA_ATTRIBUTE || role == TOSA_OTHER) continue;
    tosa_tensor(tosa, i, data->rank);
    if (role != TOSA_CONDITION) tosa_require_type(tosa, i, data->type);
  }
  tosa->result.values[0] = row->lower(tosa);
}

FritType tosa_unsigned(FritType type) {
  switch (type) {
    case FRIT_I8: return FRIT_U8;
    case FRIT_I16: return FRIT_U16;
    case FRIT_I32: return FRIT_U32;
    case FRIT_I64: return FRIT_U64;
    default: return type;
  }
}

const FritTensorDesc *tosa_desc(const Tosa *tosa, FritValue value) {
  arena_require(tosa->cursor->arena, frit_graph_status(tosa->graph));
  return frit_value_desc(tosa->graph, value);
}

FritValue tosa_tensor(const Tosa *tosa, size_t operand, int rank) {
  const int own = tosa_desc(tosa, tosa->operands[operand])->rank;
  SPIRV_REQUIRE(tosa->cursor, own == rank, "operand %zu of %s has rank %d, but must have %d",
                operand, tosa->row->name, own, rank);
  return tosa->operands[operand];
}

void tosa_require_type(const Tosa *tosa, size_t operand, FritType type) {
  const FritType own = tosa_desc(tosa, tosa->operands[operand])->type;
  SPIRV_REQUIRE(tosa->cursor, own == type, "operand %zu of %s is of %s, but must be of %s", operand,
                tosa->row->name, frit_type_name(own), frit_type_name(type));
}

FritInts tosa_integers(const Tosa *tosa, size_t operand, size_t count, int64_t least) {
  const FritValue value = tosa->operands[operand];
  const FritTensorDesc *desc = tosa_desc(tosa, value);
  const bool is_narrow_integer = !frit_type_is_float(desc->type) && desc->type != FRIT_I64;
  SPIRV_REQUIRE(tosa->cursor,
                is_narrow_integer && (size_t)frit_desc_elements(desc) == count &&
                    frit_value_is_known(tosa->graph, value),
                "operand %zu of %s must be a constant of %zu integers", operand, tosa->row->name,
                count);
  int64_t *items = ARENA_NEW(tosa->cursor->arena, int64_t, count);
  const FritValue wide = tosa_as(tosa, value, FRIT_I64);
  arena_require(tosa->cursor->arena,
                frit_value_evaluate(tosa->graph, wide, items, count * sizeof(*items)));
  for (size_t i = 0; i < count; i++) {
    SPIRV_REQUIRE(tosa->cursor, items[i] >= least,
                  "operand %zu of %s holds %" PRId64 ", but the least is %" PRId64, operand,
                  tosa->row->name, items[i], least);
  }
  return (FritInts){items, count};
}

int64_t tosa_integer(const Tosa *tosa, size_t operand, int64_t least, int64_t most) {
  const int64_t number = tosa_integers(tosa, operand, 1, least).items[0];
  SPIRV_REQUIRE(tosa->cursor, number <= most,
                "operand %zu of %s is %" PRId64 ", but the most is %" PRId64, operand,
                tosa->row->name, number, most);
  return number;
}

bool tosa_ignores_nan(const Tosa *tosa, size_t operand, FritValue x) {
  return frit_type_is_float(tosa_desc(tosa, x)->type) &&
         tosa_integer(tosa, operand, NAN_PROPAGATE, NAN_IGNORE) == NAN_IGNORE;
}

FritValue tosa_scalar(const Tosa *tosa, size_t operand) {
  return frit_reshape(tosa->graph, tosa->operands[operand], FRIT_NO_INTS);
}

bool tosa_is_zero(const Tosa *tosa, FritValue x) {
  const FritValue value = tosa_as(tosa, x, FRIT_BOOL);
  bool is_set = true;
  if (frit_value_is_known(tosa->graph, value)) {
    arena_require(tosa->cursor->arena,
                  frit_value_evaluate(tosa->graph, value, &is_set, sizeof(is_set)));
  }
  return !is_set;
}

void tosa_require_zero(const Tosa *tosa, size_t operand) {
  const FritValue x = tosa_scalar(tosa, operand);
  SPIRV_REQUIRE(tosa->cursor, tosa_is_zero(tosa, x) || !frit_value_is_known(tosa->graph, x),
                "operand %zu of %s must be 0 for floats", operand, tosa->row->name);
}

FritValue tosa_as(const Tosa *tosa, FritValue x, FritType type) {
  return tosa_desc(tosa, x)->type == type ? x : frit_cast(tosa->graph, x, type);
}

FritValue tosa_widened(const Tosa *tosa, FritValue x, FritType type) {
  const FritType own = tosa_desc(tosa, x)->type;
  const size_t size = frit_type_size(type);
  const bool has_room = size >= sizeof(int32_t) ? size >= frit_type_size(own)
                                                : type == own && frit_type_is_float(own);
  SPIRV_REQUIRE(tosa->cursor, has_room && kind_of(own) == kind_of(type), "%s cannot widen %s to %s",
                tosa->row->name, frit_type_name(own), frit_type_name(type));
  return tosa_as(tosa, x, type);
}

FritValue tosa_with(const Tosa *tosa, FritOp op, FritValue x, double number) {
  return frit_elementwise_with(tosa->graph, op, x, number, 0);
}
