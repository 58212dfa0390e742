/* The reference's numbers. Nothing in this folder calls Frit to compute a value or a shape.
 *
 * An element is an interval that holds every result that right arithmetic can give: in any order of
 * summation, with or without fused multiply-adds, and with an f16 result rounded or kept in a
 * register. So tolerances follow from the operations, and no test chooses one. */
#ifndef FRIT_TESTS_NUMBER_H
#define FRIT_TESTS_NUMBER_H

#include <math.h>

#include "frit/types.h"

/* Holds any element exactly, 64-bit integers included. Functions are computed in double. */
typedef long double Number;

/* Wide enough for integer arithmetic before it wraps. */
typedef __int128 Wide;

/* Both ends are NaN where the result must be NaN. */
typedef struct Interval {
  Number low;
  Number high;
} Interval;

/* Any result is right, NaN too. */
#define UNKNOWN ((Interval){-INFINITY, INFINITY})

static inline Interval exactly(Number number) { return (Interval){number, number}; }
static inline bool is_nan(Interval x) { return isnan(x.low); }
static inline bool is_exact(Interval x) { return x.low == x.high || is_nan(x); }
static inline bool is_unknown(Interval x) { return x.low == -INFINITY && x.high == INFINITY; }

Interval hull_of(Interval a, Interval b);

/* Moves each finite end outwards by `relative` times its size, plus `absolute`. */
Interval widened(Interval x, double relative, double absolute);

typedef struct Format {
  const char *name;
  int bits;
  int fraction_bits; /* Zero for an integer. */
  bool is_signed;
} Format;

enum { TYPE_COUNT = FRIT_U64 + 1 };

const Format *format_of(FritType type);
static inline bool is_real(FritType type) { return format_of(type)->fraction_bits > 0; }
static inline size_t bytes_of(FritType type) { return (size_t)format_of(type)->bits / 8; }

/* The type that Frit computes `type` in, and the distance from 1 to the next number of that. */
FritType arithmetic_of(FritType type);
double epsilon_of(FritType type);

/* Infinities for a float. */
Interval range_of(FritType type);

/* To nearest even for a float. An integer wraps, and a bool is whether it is not zero. */
Number number_as(FritType type, Number number);
Number wrapped(FritType type, Wide number);

/* The results if `x` is rounded to a float type, and if that may or may not happen. */
Interval rounded(FritType type, Interval x);
Interval perhaps_rounded(FritType type, Interval x);

Number number_read(FritType type, const void *element);
void number_write(FritType type, void *element, Number number);

/* A sum of products in the arithmetic of `type`. Starts as `{.type = type}`. */
typedef struct Sum {
  FritType type;
  int64_t count;
  uint64_t integer;
  double middle;
  double radius;    /* What the operands' own intervals add. */
  double magnitude; /* Of all terms, which bounds every partial sum. */
  bool is_rounded;  /* Some term is not a whole number of `GRAIN`s. */
  bool is_unknown;
} Sum;

/* Data in steps of this size sums exactly, so a test of a long sum demands each bit. */
#define COARSE_STEP 0.125

/* Past this many terms, a bound on rounding would hide a missing one, so data must be coarse. */
enum { LONG_SUM = 256 };

void sum_add(Sum *sum, Interval a, Interval b);
Interval sum_total(const Sum *sum);

#endif
