/* TOSA's reductions along one axis. */
#include <math.h>

#include "import/spirv/operators/tosa.h"

FritValue tosa_is_number(const Tosa *tosa, FritValue x) {
  return frit_binary(tosa->graph, FRIT_OP_EQUAL, x, x);
}

FritValue tosa_kept_or(const Tosa *tosa, FritValue is_kept, FritValue x, double otherwise) {
  return frit_select(tosa->graph, is_kept, x,
                     frit_scalar(tosa->graph, tosa_desc(tosa, x)->type, otherwise));
}

enum { REDUCED_AXIS, REDUCED_NAN_MODE };

static FritValue reduce_axis(const Tosa *tosa, FritReduction reduction, FritValue x) {
  return frit_reduce(tosa->graph, reduction, x, tosa_integers(tosa, REDUCED_AXIS, 1, 0), true);
}

static FritValue best_number(const Tosa *tosa, FritReduction reduction, FritValue x) {
  const double worst = reduction == FRIT_REDUCE_MAX ? -INFINITY : INFINITY;
  return reduce_axis(tosa, reduction, tosa_kept_or(tosa, tosa_is_number(tosa, x), x, worst));
}

FritValue tosa_reduce(Tosa *tosa) {
  return reduce_axis(tosa, tosa->row->variant, tosa->operands[tosa->count - 1]);
}

FritValue tosa_reduce_extremum(Tosa *tosa) {
  const FritValue x = tosa->operands[tosa->count - 1];
  if (!tosa_ignores_nan(tosa, REDUCED_NAN_MODE, x)) return tosa_reduce(tosa);
  const FritValue has_number = reduce_axis(tosa, FRIT_REDUCE_MAX, tosa_is_number(tosa, x));
  return tosa_kept_or(tosa, has_number, best_number(tosa, tosa->row->variant, x), NAN);
}

FritValue tosa_argmax(Tosa *tosa) {
  FritValue x = tosa->operands[tosa->count - 1];
  if (tosa_ignores_nan(tosa, REDUCED_NAN_MODE, x))
    x = frit_binary(tosa->graph, FRIT_OP_EQUAL, x, best_number(tosa, FRIT_REDUCE_MAX, x));
  const int64_t axis = tosa_integer(tosa, REDUCED_AXIS, 0, FRIT_MAX_RANK);
  /* SPIR-V has no tensors of rank 0, so converters declare a vector's result as [1]. */
  const bool keeps_axis = tosa_desc(tosa, x)->rank == 1 && tosa->declared->rank != 0;
  return frit_arg_reduce(tosa->graph, FRIT_REDUCE_MAX, x, axis, FRIT_I32,
                         FRIT_ARG_OPTIONS(.keep_axis = keeps_axis));
}
