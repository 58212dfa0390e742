/* Recognises a value as (integers - zero) × scale, through any views, and builds its parts anew. */
#ifndef FRIT_CORE_FUSION_QUANTIZED_H
#define FRIT_CORE_FUSION_QUANTIZED_H

#include <limits.h>

#include "core/ir/primitive.h"

/* Both bounds are inclusive. They are infinite for numbers that may not be whole. */
typedef struct Bounds {
  double low;
  double high;
} Bounds;

/* A value that is read at `point`, an expression of the quantized value's axes. */
typedef struct Parameter {
  Value source;
  Point point;
} Parameter;

typedef struct Quantized {
  Value integers; /* As i8. Unsigned ones are shifted, and `zero` with them. */
  Value centred;  /* integers - zero, as i32. */
  int bits;       /* That the integers need. */
  Parameter zero; /* As f32, which is exact for any that is a byte. */
  Bounds zero_bounds;
  Parameter scale; /* With no source it is 1. */
} Quantized;

bool find_quantized(Program *program, Value value, Quantized *found);

static inline bool is_nought(Bounds bounds) { return bounds.low == 0 && bounds.high == 0; }
static inline bool fits_bits(Bounds bounds, int bits) {
  const double half = 1 << (bits - 1);
  return bounds.low >= -half && bounds.high < half;
}
static inline bool fits_byte(Bounds bounds) { return fits_bits(bounds, CHAR_BIT); }

/* Whether a parameter differs along any of `axes`. */
bool varies_along(const Parameter *parameter, Axes axes);

/* The parameter at each point of `shape`, converted to `type`. */
Value spread_parameter(Program *program, const Parameter *parameter, const Shape *shape,
                       FritType type);

#endif
