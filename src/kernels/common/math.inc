// What the formulas of scalar operations call beyond C's library. The host compiles this file too.
// A macro serves every type. The emitter converts each formula's result to the type that it wants.

#define maximum(a, b) ((a) > (b) ? (a) : (b))
#define minimum(a, b) ((a) < (b) ? (a) : (b))

// The built-in forms drop a NaN, or leave it undefined.
#define real_max(a, b) ((a) > (b) || isnan(a) ? (a) : (b))
#define real_min(a, b) ((a) < (b) || isnan(a) ? (a) : (b))
#define real_saturate(a) ((a) < 0 ? 0 : (a) > 1 ? 1 : (a))
#define real_modulo(a, b) \
  (fmod(a, b) != 0 && ((a) < 0) != ((b) < 0) ? fmod(a, b) + (b) : fmod(a, b))

// Integers wrap around in the kernel's widest unsigned type, where overflow is defined. Compilers
// narrow the arithmetic again when the result is narrow.
#if HAS_INT64
#define Wide ulong
#define wide(a) ulong(a)
#define WIDE_BITS 64u
#else
#define Wide uint
#define wide(a) uint(a)
#define WIDE_BITS 32u
#endif

#define integer_negate(a) (wide(0) - wide(a))

// Dividing by 0, or the least integer by -1, traps on a CPU. GLSL's `%` takes no negatives.
#define integer_is_minus_one(a) ((a) < 0 && wide(a) == wide(-1))
#define integer_quotient(a, b) wide((a) / ((b) == 0 || integer_is_minus_one(b) ? 1 : (b)))
#define integer_divide(a, b) \
  ((b) == 0 ? wide(0) : integer_is_minus_one(b) ? integer_negate(a) : integer_quotient(a, b))
#define integer_remainder(a, b) ((b) == 0 ? wide(0) : wide(a) - integer_divide(a, b) * wide(b))
#define integer_modulo(a, b) \
  (integer_remainder(a, b) + \
   (integer_remainder(a, b) != 0 && ((a) < 0) != ((b) < 0) ? wide(b) : wide(0)))

INLINE Wide wide_power(Wide base, Wide exponent) {
  Wide result = wide(1);
  for (; exponent != wide(0); exponent >>= 1) {
    if ((exponent & wide(1)) != wide(0)) result *= base;
    base *= base;
  }
  return result;
}

// A negative power rounds to 0, but for those of 1 and -1.
#define integer_power(a, b) \
  ((b) < 0 && (a) != 1 && !integer_is_minus_one(a) ? wide(0) : wide_power(wide(a), wide(b)))

#define shift_left(a, b) (wide(b) < WIDE_BITS ? wide(a) << wide(b) : wide(0))
#define shift_in_zeros(a, b) (wide(b) < WIDE_BITS ? (a) >> wide(b) : wide(0))
#define shift_right(a, b) ((a) < 0 ? ~shift_in_zeros(~wide(a), b) : shift_in_zeros(wide(a), b))

#if HAS_FLOAT64 && !defined(VULKAN)

// With f64 about, accuracy comes before speed.
#define real_divide(a, b) ((a)*1.0 / (b))
#define real_exp(x) exp(x)
#define real_tanh(x) tanh(x)
#define real_erf(x) erf(x)
#define real_sigmoid(x) (1 / (1 + exp(-(x))))
#define real_gelu(x) ((x) / 2 * erfc((x) * -0.7071067811865476))
#define real_gelu_tanh(x) \
  ((x)*real_sigmoid((x) * (1.5957691216057308 + 0.07135481627260025 * (x) * (x))))
#define real_mish(x) ((x)*tanh(log1p(exp(x))))

#else

// A GPU's quotient may be 2.5 units off, which a floor or a round would turn into a whole one. So
// it is corrected by its remainder. CPU drivers divide exactly, and some lack a fused `fma`.
INLINE float real_divide(float a, float b) {
  const float quotient = a / b;
  if (IS_CPU != 0) return quotient;
  PRECISE float correction = fma(-quotient, b, a) * (1.0f / b);
  return fabs(correction) < fabs(quotient) ? quotient + correction : quotient;
}
#if HAS_FLOAT64
INLINE double real_divide(double a, double b) { return a / b; }
#endif

// These run in hot epilogues: none branches, and each takes one exponential. The polynomials are
// minimax fits, good to 1e-7.
#define real_exp(x) fast_exp(x)

INLINE float real_sigmoid(float x) { return fast_divide(1.0f, 1.0f + fast_exp(-x)); }

// The exponential form cancels near zero.
INLINE float real_tanh(float x) {
  const float square = x * x;
  float series = 0.0156403163f;
  series = series * square - 0.0522310085f;
  series = series * square + 0.13313519f;
  series = series * square - 0.333326215f;
  const float far = 1.0f - fast_divide(2.0f, 1.0f + fast_exp(2.0f * x));
  return fabs(x) < 0.6f ? x * (series * square + 1.0f) : far;
}

// The chance that a normal variable is further than `reach` from 0. The exponent is fitted up to 6,
// and keeps falling after that.
INLINE float real_normal_tails(float reach) {
  float series = -6.51604054e-07f;
  series = series * reach + 1.12714927e-05f;
  series = series * reach - 5.28099367e-05f;
  series = series * reach - 0.000275657411f;
  series = series * reach + 0.00512174041f;
  series = series * reach - 0.0365315511f;
  series = series * reach - 0.31825754f;
  series = series * reach - 0.797889114f;
  return fast_exp(series * reach);
}

INLINE float real_erf(float x) {
  const float square = x * x;
  float series = 0.00428828963f;
  series = series * square - 0.0264808732f;
  series = series * square + 0.112771962f;
  series = series * square - 0.376122412f;
  series = series * square + 1.12837913f;
  const float far = 1.0f - real_normal_tails(1.41421356f * fabs(x));
  return fabs(x) < 0.7f ? x * series : x < 0.0f ? -far : far;
}

INLINE float real_gelu(float x) {
  const float tail = 0.5f * real_normal_tails(fabs(x));
  return x * (x < 0.0f ? tail : 1.0f - tail);
}

// (1 + tanh(y)) / 2 is sigmoid(2y), which cannot give inf / inf.
INLINE float real_gelu_tanh(float x) {
  return x * real_sigmoid(x * (1.59576912f + 0.0713548163f * x * x));
}

// tanh(log(1 + e)) is n / (n + 2), where n = e² + 2e. It reaches 1 long before n overflows.
INLINE float real_mish(float x) {
  const float growth = fast_exp(minimum(x, 20.0f));
  const float numerator = growth * (growth + 2.0f);
  return x * fast_divide(numerator, numerator + 2.0f);
}

#endif
