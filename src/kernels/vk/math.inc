// The functions of C's library that GLSL lacks, leaves undefined for some arguments, or allows to
// be far from f32's accuracy. Each takes its C name at the end of the file.
//
// Series are written out, since Mesa 22's lavapipe leaves them rolled, and ends a thread's loops
// after 65,535 turns in all.

#define HALF_PI 1.57079633f
#define LOG_OF_TWO 0.693147181f

float with_sign_of(float x, float magnitude) {
  return as_float(as_uint(magnitude) ^ (as_uint(x) & 0x80000000u));
}

// Long division, which is exact, for any float type.
#define DEFINE_FMOD(Real)                                             \
  Real fmod(Real a, Real b) {                                         \
    if (isnan(a) || isnan(b) || isinf(a) || b == 0) return Real(NAN); \
    Real rest = abs(a);                                               \
    int exponent;                                                     \
    const Real digits = frexp(abs(b), exponent);                      \
    for (int top = 1 << 16; rest >= abs(b) && top > exponent;) {      \
      const bool fits = frexp(rest, top) >= digits;                   \
      rest -= ldexp(digits, fits ? top : top - 1);                    \
    }                                                                 \
    return a < 0 ? -rest : rest;                                      \
  }

#define DEFINE_ROOTS(Real)                                                                 \
  Real guarded_sqrt(Real x) { return x > 0 ? sqrt(x) : x == 0 ? x : Real(NAN); }           \
  Real rsqrt(Real x) {                                                                     \
    return x > 0 ? inversesqrt(x) : Real(x == 0 ? with_sign_of(float(x), INFINITY) : NAN); \
  }

DEFINE_FMOD(float)
DEFINE_ROOTS(float)
#if HAS_FLOAT64
DEFINE_FMOD(double)
DEFINE_ROOTS(double)

// Mesa 22's lavapipe rounds and truncates a double only below 2^24. Its floor is right.
float whole_part(float x) { return trunc(x); }
double whole_part(double x) { return x < 0 ? ceil(x) : floor(x); }

float nearest_whole(float x) { return roundEven(x); }
double nearest_whole(double x) {
  const double whole = whole_part(x);
  const double rest = abs(x - whole);
  const bool is_odd = whole != 2 * floor(whole / 2);
  return rest > 0.5 || (rest == 0.5 && is_odd) ? whole + sign(x) : whole;
}

#define trunc whole_part
#define roundEven nearest_whole
#endif

// The series 1 + y/3 + y²/5 + … of atanh(s) / s for y = s², and of atan(s) / s for y = -s².
// It holds for |y| up to 0.18.
float odd_series(float y) {
  const float high = 1.0f / 11.0f + y * (1.0f / 13.0f + y * (1.0f / 15.0f + y * (1.0f / 17.0f)));
  const float middle = 1.0f / 5.0f + y * (1.0f / 7.0f + y * (1.0f / 9.0f + y * high));
  return 1.0f + y * (1.0f / 3.0f + y * middle);
}

// log(1 + x), for x from -0.5 to 1.
float log_near_one(float x) {
  const float ratio = x / (2.0f + x);
  return 2.0f * ratio * odd_series(ratio * ratio);
}

// The built-in promises only an absolute error near 1.
float accurate_log(float x) {
  if (isnan(x) || x < 0.0f) return NAN;
  if (x == 0.0f || isinf(x)) return x == 0.0f ? -INFINITY : x;
  return x > 0.5f && x < 2.0f ? log_near_one(x - 1.0f) : log(x);
}

float log1p(float x) { return x > -0.5f && x < 1.0f ? log_near_one(x) : accurate_log(1.0f + x); }

// 1 + x / divisor × rest, which nests into a series.
#define series_term(x, divisor, rest) (1.0f + (rest) * (x) * (1.0f / float(divisor)))

float expm1(float x) {
  const float high =
      series_term(x, 6, series_term(x, 7, series_term(x, 8, series_term(x, 9, 1.0f))));
  const float sum =
      series_term(x, 2, series_term(x, 3, series_term(x, 4, series_term(x, 5, high))));
  return abs(x) < LOG_OF_TWO ? x * sum : exp(x) - 1.0f;
}

// Small whole powers are products, so that those which f32 can hold come out exactly.
float whole_power(float base, uint exponent) {
  float result = 1.0f;
  for (; exponent != 0u; exponent >>= 1) {
    if ((exponent & 1u) != 0u) result *= base;
    base *= base;
  }
  return result;
}

float accurate_pow(float a, float b) {
  const bool is_whole = b == trunc(b);
  if (is_whole && abs(b) <= 32.0f) {
    const float product = whole_power(a, uint(abs(b)));
    return b < 0.0f ? 1.0f / product : product;
  }
  if (a < 0.0f && !isinf(a) && !is_whole) return NAN;
  const float magnitude = abs(a) == 1.0f ? 1.0f : exp(b * accurate_log(abs(a)));
  return fract(0.5f * b) == 0.5f ? with_sign_of(a, magnitude) : magnitude;
}

// 32 binary digits of 1 / 2π, from digit `first` after the point, which is -32 or more.
uint digits_of_turn(int first) {
  const uint words[8] = {0u,          0x28be60dbu, 0x9391054au, 0x7f09d5f4u,
                         0x7d4d3770u, 0x36d8a566u, 0x4f10e410u, 0x7f9458eau};
  const int word = (first + 32) / 32;
  const int shift = first & 31;
  return (words[word] << shift) | (words[word + 1] >> 1 >> (31 - shift));
}

// Splits a finite angle of 0 or more into quarter turns and a rest within ±π/4. The significand is
// multiplied by just those digits of 1 / 2π that fall after the point, so any angle is exact.
float reduce_angle(float angle, out uint quarters) {
  quarters = 0u;
  if (angle <= 0.5f * HALF_PI) return angle;
  const int exponent = int(as_uint(angle) >> 23) - 150;
  const uint significand = (as_uint(angle) & 0x7fffffu) | 0x800000u;
  uint high, low, lowest, unused, carry;
  umulExtended(significand, digits_of_turn(exponent + 64), lowest, unused);
  umulExtended(significand, digits_of_turn(exponent + 32), high, low);
  low = uaddCarry(low, lowest, carry);
  high += significand * digits_of_turn(exponent) + carry;

  quarters = (high + 0x20000000u) >> 30;
  const float units = float(int(high - (quarters << 30))) + ldexp(float(low), -32);
  return units * ldexp(HALF_PI, -30);
}

// sin(angle + shift × π/2), for an angle of 0 or more.
float shifted_sine(float angle, uint shift) {
  if (isnan(angle) || isinf(angle)) return NAN;
  uint quarters;
  const float rest = reduce_angle(angle, quarters);
  quarters += shift;
  const float y = -rest * rest;
  const float sine = series_term(
      y, 6, series_term(y, 20, series_term(y, 42, series_term(y, 72, series_term(y, 110, 1.0f)))));
  const float cosine = series_term(
      y, 2, series_term(y, 12, series_term(y, 30, series_term(y, 56, series_term(y, 90, 1.0f)))));
  const float value = (quarters & 1u) == 0u ? rest * sine : cosine;
  return (quarters & 2u) == 0u ? value : -value;
}

float accurate_sin(float x) { return with_sign_of(x, shifted_sine(abs(x), 0u)); }
float accurate_cos(float x) { return shifted_sine(abs(x), 1u); }
float accurate_tan(float x) { return accurate_sin(x) / accurate_cos(x); }

// The angle of (x, y) in the first quadrant, measured from the nearest of 0, π/4 and π/2.
float quadrant_angle(float y, float x) {
  const float tangent_of_sixteenth = 0.414213562f;
  const float eighths = y < tangent_of_sixteenth * x   ? 0.0f
                        : x < tangent_of_sixteenth * y ? 2.0f
                                                       : 1.0f;
  const float slope = eighths == 0.0f ? y / x : eighths == 2.0f ? -x / y : (y - x) / (y + x);
  return eighths * 0.5f * HALF_PI + slope * odd_series(-slope * slope);
}

float accurate_atan(float x) { return with_sign_of(x, quadrant_angle(abs(x), 1.0f)); }

float accurate_asin(float x) {
  if (abs(x) > 1.0f) return NAN;
  return with_sign_of(x, quadrant_angle(abs(x), sqrt((1.0f - x) * (1.0f + x))));
}

float accurate_acos(float x) {
  return abs(x) > 1.0f ? NAN : 2.0f * quadrant_angle(sqrt(1.0f - x), sqrt(1.0f + x));
}

// exp(x) itself overflows a little before the result does.
float accurate_cosh(float x) {
  precise const float root = exp(0.5f * abs(x));
  precise const float larger = 0.5f * root * root;
  return larger + 0.25f / larger;
}

float accurate_sinh(float x) {
  const float growth = expm1(abs(x));
  const float near = 0.5f * (growth + growth / (growth + 1.0f));
  return with_sign_of(x, abs(x) > 16.0f ? accurate_cosh(x) : near);
}

// From here on, x² ± 1 rounds to x².
#define SQUARE_SWAMPS_ONE 8192.0f

float accurate_asinh(float x) {
  if (abs(x) > SQUARE_SWAMPS_ONE) return with_sign_of(x, accurate_log(abs(x)) + LOG_OF_TWO);
  return with_sign_of(x, log1p(abs(x) + x * x / (1.0f + sqrt(1.0f + x * x))));
}

float accurate_acosh(float x) {
  if (x > SQUARE_SWAMPS_ONE) return accurate_log(x) + LOG_OF_TWO;
  precise const float excess = x - 1.0f;
  return x < 1.0f ? NAN : log1p(excess + sqrt(excess * (excess + 2.0f)));
}

float accurate_atanh(float x) {
  if (abs(x) >= 1.0f) return abs(x) == 1.0f ? x * INFINITY : NAN;
  return with_sign_of(x, 0.5f * log1p(2.0f * abs(x) / (1.0f - abs(x))));
}

#define sqrt guarded_sqrt
#define log accurate_log
#define pow accurate_pow
#define sin accurate_sin
#define cos accurate_cos
#define tan accurate_tan
#define asin accurate_asin
#define acos accurate_acos
#define atan accurate_atan
#define sinh accurate_sinh
#define cosh accurate_cosh
#define asinh accurate_asinh
#define acosh accurate_acosh
#define atanh accurate_atanh
