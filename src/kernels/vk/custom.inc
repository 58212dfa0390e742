// The functions of OpenCL C that users' code may call, and that templates do without.

#define as_int floatBitsToInt
#define fmin min
#define erf real_erf
#define tanh real_tanh
#define copysign(magnitude, x) with_sign_of(x, abs(magnitude))
