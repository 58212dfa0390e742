/* Small integer functions. */
#ifndef FRIT_CORE_BASE_ARITHMETIC_H
#define FRIT_CORE_BASE_ARITHMETIC_H

#include <stdint.h>

static inline int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }

/* Divisors and multiples are positive. */
static inline int64_t floor_divide(int64_t a, int64_t divisor) {
  return a / divisor - (a % divisor < 0);
}
static inline int64_t ceil_divide(int64_t a, int64_t divisor) {
  return a / divisor + (a % divisor > 0);
}
static inline int64_t floor_modulo(int64_t a, int64_t divisor) {
  return a % divisor + (a % divisor < 0 ? divisor : 0);
}
static inline int64_t round_up(int64_t a, int64_t multiple) {
  return ceil_divide(a, multiple) * multiple;
}

static inline int64_t greatest_common_divisor(int64_t a, int64_t b) {
  while (b != 0) {
    const int64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a < 0 ? -a : a;
}

/* The least power of two that is `a` or more. */
static inline int64_t power_of_two_above(int64_t a) {
  int64_t power = 1;
  while (power < a) power *= 2;
  return power;
}

/* The greatest power of two that is `a` or less, and at least 1. */
static inline int64_t power_of_two_below(int64_t a) {
  return larger(power_of_two_above(a + 1) / 2, 1);
}

#endif
