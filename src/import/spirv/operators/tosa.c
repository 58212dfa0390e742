/* The instruction set, by number, and the reading of operands. */
#include "import/spirv/operators/tosa.h"

enum { NAN_PROPAGATE = 1, NAN_IGNORE };

static const TosaOperator operators[] = {
    [0] = {"ARGMAX", 3, tosa_argmax},
    [1] = {"AVG_POOL2D", 7, tosa_average_pool},
    [2] = {"CONV2D", 10, tosa_convolution, 2},
    [3] = {"CONV3D", 10, tosa_convolution, 3},
    [4] = {"DEPTHWISE_CONV2D", 10, tosa_depthwise},
    [5] = {"FFT2D", 4, tosa_fourier},
    [6] = {"MATMUL", 4, tosa_matmul},
    [7] = {"MAX_POOL2D", 5, tosa_max_pool},
    [8] = {"RFFT2D", 2, tosa_real_fourier},
    [9] = {"TRANSPOSE_CONV2D", 9, tosa_transposed},
    [10] = {"CLAMP", 4, tosa_clamp},
    [11] = {"ERF", 1, tosa_plain, FRIT_OP_ERF},
    [12] = {"SIGMOID", 1, tosa_plain, FRIT_OP_SIGMOID},
    [13] = {"TANH", 1, tosa_plain, FRIT_OP_TANH},
    [14] = {"ADD", 2, tosa_plain, FRIT_OP_ADD},
    [15] = {"ARITHMETIC_RIGHT_SHIFT", 3, tosa_arithmetic_shift},
    [16] = {"BITWISE_AND", 2, tosa_plain, FRIT_OP_AND},
    [17] = {"BITWISE_OR", 2, tosa_plain, FRIT_OP_OR},
    [18] = {"BITWISE_XOR", 2, tosa_plain, FRIT_OP_XOR},
    [19] = {"INTDIV", 2, tosa_plain, FRIT_OP_DIV},
    [20] = {"LOGICAL_AND", 2, tosa_plain, FRIT_OP_AND},
    [21] = {"LOGICAL_LEFT_SHIFT", 2, tosa_plain, FRIT_OP_SHIFT_LEFT},
    [22] = {"LOGICAL_RIGHT_SHIFT", 2, tosa_logical_shift},
    [23] = {"LOGICAL_OR", 2, tosa_plain, FRIT_OP_OR},
    [24] = {"LOGICAL_XOR", 2, tosa_plain, FRIT_OP_XOR},
    [25] = {"MAXIMUM", 3, tosa_extremum, FRIT_OP_MAX},
    [26] = {"MINIMUM", 3, tosa_extremum, FRIT_OP_MIN},
    [27] = {"MUL", 3, tosa_multiply},
    [28] = {"POW", 2, tosa_plain, FRIT_OP_POW},
    [29] = {"SUB", 2, tosa_plain, FRIT_OP_SUB},
    [30] = {"TABLE", 2, tosa_table},
    [31] = {"ABS", 1, tosa_plain, FRIT_OP_ABS},
    [32] = {"BITWISE_NOT", 1, tosa_plain, FRIT_OP_COMPLEMENT},
    [33] = {"CEIL", 1, tosa_plain, FRIT_OP_CEIL},
    [34] = {"CLZ", 1, tosa_count_zeros},
    [35] = {"COS", 1, tosa_plain, FRIT_OP_COS},
    [36] = {"EXP", 1, tosa_plain, FRIT_OP_EXP},
    [37] = {"FLOOR", 1, tosa_plain, FRIT_OP_FLOOR},
    [38] = {"LOG", 1, tosa_plain, FRIT_OP_LOG},
    [39] = {"LOGICAL_NOT", 1, tosa_plain, FRIT_OP_NOT},
    [40] = {"NEGATE", 3, tosa_negate},
    [41] = {"RECIPROCAL", 1, tosa_plain, FRIT_OP_RECIPROCAL},
    [42] = {"RSQRT", 1, tosa_plain, FRIT_OP_RSQRT},
    [43] = {"SIN", 1, tosa_plain, FRIT_OP_SIN},
    [44] = {"SELECT", 3, tosa_plain, FRIT_OP_SELECT},
    [45] = {"EQUAL", 2, tosa_plain, FRIT_OP_EQUAL},
    [46] = {"GREATER", 2, tosa_plain, FRIT_OP_GREATER},
    [47] = {"GREATER_EQUAL", 2, tosa_plain, FRIT_OP_GREATER_EQUAL},
    [48] = {"REDUCE_ALL", 2, tosa_reduce, FRIT_REDUCE_MIN},
    [49] = {"REDUCE_ANY", 2, tosa_reduce, FRIT_REDUCE_MAX},
    [50] = {"REDUCE_MAX", 3, tosa_reduce_extremum, FRIT_REDUCE_MAX},
    [51] = {"REDUCE_MIN", 3, tosa_reduce_extremum, FRIT_REDUCE_MIN},
    [52] = {"REDUCE_PRODUCT", 2, tosa_reduce, FRIT_REDUCE_PRODUCT},
    [53] = {"REDUCE_SUM", 2, tosa_reduce, FRIT_REDUCE_SUM},
    [54] = {"CONCAT", 2, tosa_concat, .takes_more = true},
    [55] = {"PAD", 3, tosa_pad},
    [56] = {"RESHAPE", 2, tosa_reshape},
    [57] = {"REVERSE", 2, tosa_reverse},
    [58] = {"SLICE", 3, tosa_slice},
    [59] = {"TILE", 2, tosa_tile},
    [60] = {"TRANSPOSE", 2, tosa_transpose},
    [61] = {"GATHER", 2, tosa_gather},
    [62] = {"SCATTER", 3, tosa_scatter},
    [63] = {"RESIZE", 5, tosa_resize},
    [64] = {"CAST", 1, tosa_cast},
    [65] = {"RESCALE", 10, tosa_rescale},
};

const TosaOperator *tosa_operator(uint32_t number) {
  return number < COUNT_OF(operators) ? &operators[number] : NULL;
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

bool tosa_is_zero(const Tosa *tosa, size_t operand) {
  const FritValue value = tosa_as(tosa, tosa_scalar(tosa, operand), FRIT_BOOL);
  bool is_set = true;
  if (frit_value_is_known(tosa->graph, value)) {
    arena_require(tosa->cursor->arena,
                  frit_value_evaluate(tosa->graph, value, &is_set, sizeof(is_set)));
  }
  return !is_set;
}

FritValue tosa_as(const Tosa *tosa, FritValue x, FritType type) {
  return tosa_desc(tosa, x)->type == type ? x : frit_cast(tosa->graph, x, type);
}

FritValue tosa_with(const Tosa *tosa, FritOp op, FritValue x, double number) {
  return frit_elementwise_with(tosa->graph, op, x, number, 0);
}
