/* The TOSA operators, and what their lowerings share. Every integer value is held as signed. */
#ifndef FRIT_IMPORT_SPIRV_OPERATORS_TOSA_H
#define FRIT_IMPORT_SPIRV_OPERATORS_TOSA_H

#include "frit/operators.h"
#include "import/spirv/module.h"

typedef struct TosaResult {
  FritValue values[2]; /* Only a Fourier transform has a second. */
  bool is_unsigned;    /* Its bits stand for unsigned numbers. */
} TosaResult;

/* One instruction, as it is being lowered. */
typedef struct Tosa {
  const Cursor *cursor;
  FritOperatorGraph *graph;
  const struct TosaOperator *row;
  const FritValue *operands; /* Attributes too, which are known values. */
  size_t count;
  FritType type;             /* Of the result. */
  const SpirvType *declared; /* Its whole type, which may leave its shape open. */
  TosaResult result;
} Tosa;

typedef FritValue TosaLowering(Tosa *tosa);

typedef enum TosaKinds {
  TOSA_BOOLS = 1,
  TOSA_INTEGERS = 2,
  TOSA_FLOATS = 4,
  TOSA_NUMBERS = TOSA_INTEGERS | TOSA_FLOATS,
  TOSA_ANY = TOSA_BOOLS | TOSA_NUMBERS,
} TosaKinds;

/* What an operand is to its operator. The lowering checks those of the first two roles. */
typedef enum TosaRole {
  TOSA_ATTRIBUTE = 'a',
  TOSA_OTHER = 'o',
  TOSA_DATA = 'x',      /* An operator's data have one type and one rank. */
  TOSA_MOVED = 'm',     /* Data whose elements reach the result as they are. */
  TOSA_CONDITION = 'c', /* It has the data's rank. */
} TosaRole;

typedef struct TosaOperator {
  const char *name;
  const char *roles; /* One for each operand. */
  TosaKinds kinds;   /* Of its data. */
  TosaLowering *lower;
  int variant;     /* For a lowering that several share: a FritOp, a FritReduction or a rank. */
  bool takes_more; /* Of its last role. */
} TosaOperator;

/* NULL past the last instruction of the set. */
const TosaOperator *tosa_operator(uint32_t number);

TosaRole tosa_role(const TosaOperator *row, size_t operand);

/* Checks the operands against their roles, and fills in `tosa->result`. */
void tosa_lower(Tosa *tosa);

TosaLowering tosa_plain, tosa_extremum, tosa_clamp, tosa_arithmetic_shift, tosa_logical_shift,
    tosa_multiply, tosa_negate, tosa_table, tosa_count_zeros, tosa_cast, tosa_rescale;
TosaLowering tosa_convolution, tosa_depthwise, tosa_transposed, tosa_matmul, tosa_average_pool,
    tosa_max_pool, tosa_reduce, tosa_reduce_extremum, tosa_argmax, tosa_fourier, tosa_real_fourier;
TosaLowering tosa_concat, tosa_pad, tosa_reshape, tosa_reverse, tosa_slice, tosa_tile,
    tosa_transpose, tosa_gather, tosa_scatter, tosa_resize;

/* The unsigned type of the same width, or `type` itself if it has none. */
FritType tosa_unsigned(FritType type);

/* Fails if the graph has. */
const FritTensorDesc *tosa_desc(const Tosa *tosa, FritValue value);

/* An operand that must have this rank. */
FritValue tosa_tensor(const Tosa *tosa, size_t operand, int rank);

void tosa_require_type(const Tosa *tosa, size_t operand, FritType type);

/* An attribute of `count` integers, each `least` or more. They live in the arena. */
FritInts tosa_integers(const Tosa *tosa, size_t operand, size_t count, int64_t least);

/* An attribute of one integer or bool, from `least` to `most`. */
int64_t tosa_integer(const Tosa *tosa, size_t operand, int64_t least, int64_t most);

/* Whether a `nan_mode` attribute says to ignore NaN, and `x` can hold one. */
bool tosa_ignores_nan(const Tosa *tosa, size_t operand, FritValue x);

/* An operand of one element, with rank 0. */
FritValue tosa_scalar(const Tosa *tosa, size_t operand);

/* Whether a value of rank 0 is known to be zero or false. */
bool tosa_is_zero(const Tosa *tosa, FritValue x);

/* For a zero point or a shift, which floats may not have. */
void tosa_require_zero(const Tosa *tosa, size_t operand);

/* x in `type`, cast only if need be. */
FritValue tosa_as(const Tosa *tosa, FritValue x, FritType type);

/* The same for sums and products: `type` has 32 bits or more, or is x's own float type, and holds
 * every value of x. */
FritValue tosa_widened(const Tosa *tosa, FritValue x, FritType type);

/* An operation with a number for its second operand. */
FritValue tosa_with(const Tosa *tosa, FritOp op, FritValue x, double number);

/* An integer x in `type`, less the zero point in an operand. A float x is left as it is. */
FritValue tosa_centre(const Tosa *tosa, FritValue x, size_t zero_point, FritType type);

/* Adds a zero point, and saturates to an integer `type`. */
FritValue tosa_saturate(const Tosa *tosa, FritValue x, FritValue zero_point, FritType type);

/* (x × multiplier) >> shift, rounded half up, in i64. */
FritValue tosa_scale(const Tosa *tosa, FritValue x, FritValue multiplier, FritValue shift,
                     bool rounds_twice);

/* Of an i32. */
FritValue tosa_leading_zeros(const Tosa *tosa, FritValue x);

/* For ignoring NaN: where x is none, and x with a number in place of what is not kept. */
FritValue tosa_is_number(const Tosa *tosa, FritValue x);
FritValue tosa_kept_or(const Tosa *tosa, FritValue is_kept, FritValue x, double otherwise);

#endif
