// What users' code needs beyond the prelude: lines that carry a component's name, and the functions
// of OpenCL C that templates do without.

#extension GL_GOOGLE_cpp_style_line_directive : require

#define as_int floatBitsToInt
#define fmin min
#define erf real_erf
#define tanh real_tanh
#define copysign(magnitude, x) with_sign_of(x, abs(magnitude))
