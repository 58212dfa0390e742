// The OpenCL C 1.2 half of the language that templates are written in. The GLSL prelude defines the
// same names.

#if HAS_FLOAT64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define STRUCT(name)        \
  typedef struct name name; \
  struct name
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define PRECISE            // Before a variable whose formula must not be rearranged.
#define unfoldable(x) (x)  // A number that the compiler must not simplify by.
#define made_up(x) (x)     // A fill or a position, which it may come to know by unrolling.
#define INOUT              // Before an array parameter that the function changes.

// Before every function. One that is not called then costs the compiler nothing.
#define INLINE __attribute__((always_inline)) static

// Casts are spelled as in GLSL. A function-like macro leaves declarations alone.
#define float(x) ((float)(x))
#define double(x) ((double)(x))
#define int(x) ((int)(x))
#define uint(x) ((uint)(x))
#define long(x) ((long)(x))
#define ulong(x) ((ulong)(x))
#define make_uint2(x, y) ((uint2)(x, y))
#define make_uint4(x, y, z, w) ((uint4)(x, y, z, w))

#define THREAD uint(get_local_id(0))

// A grid may have a few more work-groups than GROUPS. They repeat the last one's work: leaving
// early would make every barrier conditional, which PoCL compiles wrongly.
#define GROUP group_within(GROUPS - 1)

// NVIDIA's built-in functions are slow to compile, and add offsets that these launches never have.
INLINE uint group_within(uint last) {
#if HAS_PTX
  uint x, y, width;
  asm("mov.u32 %0, %%ctaid.x; mov.u32 %1, %%ctaid.y; mov.u32 %2, %%nctaid.x;"
      : "=r"(x), "=r"(y), "=r"(width));
  return y * width + x < last ? y * width + x : last;
#else
  return min(uint(get_group_id(1) * get_num_groups(0) + get_group_id(0)), last);
#endif
}

#define sync_group() barrier(CLK_LOCAL_MEM_FENCE)

// OpenCL has no global pointers or global shared memory, so both travel in an `Io`, the first
// parameter of whatever touches memory. The template declares the struct `Shared`.
#define READ const
#define WRITE
#define AS_FIELD(slot, access, name) global access uchar *name;
#define AS_PARAMETERS(slot, access, name) global access uchar *restrict name, ulong name##_offset
#define AS_POINTER(slot, access, name) name + name##_offset
#define NOTHING()
#define COMMA() ,
#define DECLARE_IO               \
  STRUCT(Io) {                   \
    BINDINGS(AS_FIELD, NOTHING)  \
    local struct Shared *memory; \
  };
#define SHARED (*io.memory)

// Word `at` of an array of uint4 in shared memory.
#define SHARED_WORD(array, at) ((local uint *)SHARED.array)[at]

// A kernel with wgmma is assembled twice (see `ptx.inc`). This makes the first time quick, and the
// runtime removes it before the second.
#if HAS_PTX_WGMMA
#define leave_draft() asm volatile("exit; //DRAFT")
#else
#define leave_draft()
#endif

// Opens the entry point's body, as a function that receives `io`.
#define KERNEL                                                            \
  INLINE void body(Io io);                                                \
  __attribute__((reqd_work_group_size(THREADS, 1, 1))) kernel void entry( \
      BINDINGS(AS_PARAMETERS, COMMA)) {                                   \
    local Shared memory __attribute__((aligned(HAS_PTX ? 1024 : 16)));    \
    const Io io = {BINDINGS(AS_POINTER, COMMA), &memory};                 \
    leave_draft();                                                        \
    body(io);                                                             \
  }                                                                       \
  INLINE void body(Io io)

// The bits of item `at` of a buffer, where an item has so many bytes. The index is signed
// because NVIDIA's compiler can widen an unsigned sum in parts, one of which may have wrapped
// round.
#define read_16(buffer, at) ((global const uint4 *)io.buffer)[int(at)]
#define read_8(buffer, at) ((global const uint2 *)io.buffer)[int(at)]
#define read_4(buffer, at) ((global const uint *)io.buffer)[int(at)]
#define read_2(buffer, at) uint(((global const ushort *)io.buffer)[int(at)])
#define read_1(buffer, at) uint(io.buffer[int(at)])
#define write_16(buffer, at, bits) ((global uint4 *)io.buffer)[int(at)] = (bits)
#define write_8(buffer, at, bits) ((global uint2 *)io.buffer)[int(at)] = (bits)
#define write_4(buffer, at, bits) ((global uint *)io.buffer)[int(at)] = (bits)
#define write_2(buffer, at, bits) ((global ushort *)io.buffer)[int(at)] = (ushort)(bits)
#define write_1(buffer, at, bits) io.buffer[int(at)] = (uchar)(bits)

#define decode_f64(bits) as_double(bits)
#define decode_i64(bits) as_long(bits)
#define decode_u64(bits) as_ulong(bits)
#define encode_f64(x) as_uint2(double(x))
#define encode_i64(x) as_uint2(long(x))
#define encode_u64(x) as_uint2(ulong(x))

INLINE float decode_f16(uint bits) {
  const ushort low = (ushort)bits;
#if HAS_PTX
  float number;
  asm("cvt.f32.f16 %0, %1;" : "=f"(number) : "h"(low));  // It compiles sooner.
  return number;
#else
  return vload_half(0, (const half *)&low);
#endif
}

INLINE uint encode_f16(float low, float high) {
  uint bits;
#if HAS_PTX
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
#else
  vstore_half2_rte((float2)(low, high), 0, (half *)&bits);
#endif
  return bits;
}

#define round_f16(x) decode_f16(encode_f16(x, 0.0f))

// Only NVIDIA says how accurate its native functions are.
#if HAS_PTX
#define fast_exp(x) native_exp(x)
#define fast_divide(a, b) native_divide(a, b)
#else
#define fast_exp(x) exp(x)
#define fast_divide(a, b) ((a) / (b))
#endif

#if HAS_SUBGROUPS || HAS_PTX
// The `bits` of the thread whose number differs from this one's by `mask`.
INLINE uint shuffle_xor(uint bits, uint mask) {
  asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;" : "+r"(bits) : "r"(mask));
  return bits;
}
#endif
