// The GLSL half of the language that templates are written in. The OpenCL prelude defines the same
// names, and says what they mean.

#extension GL_EXT_control_flow_attributes : require
#if HAS_NARROW_STORAGE
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
#endif
#if HAS_FLOAT16 || HAS_COOPERATIVE_MATRIX
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#endif
#if HAS_INTEGER_MATRIX
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#endif
#if HAS_INT64
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#endif
#if HAS_BUFFER_ADDRESSES
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_buffer_reference : require
#endif
#if HAS_SUBGROUPS
#extension GL_KHR_shader_subgroup_shuffle : require
#endif
#if HAS_COOPERATIVE_MATRIX
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#endif
#if HAS_MATRIX_REDUCTIONS
#extension GL_NV_cooperative_matrix2 : require
#endif

// GLSL has no words for these modes: SignedZeroInfNanPreserve, and RoundingModeRTE for f16.
#if HAS_FLOAT_CONTROLS || HAS_FLOAT16 || HAS_INTEGER_DOT
#extension GL_EXT_spirv_intrinsics : require
#endif
#if HAS_FLOAT_CONTROLS
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);
#endif
#if HAS_FLOAT_CONTROLS && HAS_FLOAT64
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 64);
#endif
#if HAS_FLOAT16
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4467], 4462, 16);
#endif

// OpSDot, in a form that older compilers take too. Its last operand says that words hold four i8.
#if HAS_INTEGER_DOT
spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [ 6018, 6019 ],
                  id = 4450) int signed_dot(int a, int b, spirv_literal int format);
#define dot_of_bytes(a, b) signed_dot(a, b, 0)
#endif

#define STRUCT(name) struct name
#define UNROLL [[unroll]]
#define ROLLED [[dont_unroll]]
#define PRECISE precise
#define INOUT inout
#define INLINE

// Types and functions are spelled as in OpenCL C.
#define uint2 uvec2
#define uint4 uvec4
#define long int64_t
#define ulong uint64_t
#define make_uint2 uvec2
#define make_uint4 uvec4
#define as_float uintBitsToFloat
#define as_uint floatBitsToUint
#define fabs abs
#define fmax max
#define rint roundEven
#define INFINITY uintBitsToFloat(0x7f800000u)
#define NAN uintBitsToFloat(0x7fc00000u)
#define fast_exp exp
#define fast_divide(a, b) ((a) / (b))
#define shuffle_xor subgroupShuffleXor

// Vulkan does not promise that a subgroup's threads have neighbouring local ids.
#if HAS_SUBGROUPS
#define THREAD (gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID)
#else
#define THREAD gl_LocalInvocationID.x
#endif
#define GROUP min(gl_WorkGroupID.y *gl_NumWorkGroups.x + gl_WorkGroupID.x, uint(GROUPS - 1))
#define sync_group() barrier()

// No grid has a third axis, but a compiler cannot know that. The runtime defines FOLDS_ZEROS for a
// driver that makes 0 of 0 × NaN even where it is told to keep NaN.
#define unfoldable(x) (gl_WorkGroupID.z == 0u ? (x) : (x) + 2)  // With 1, -0 would become 0.
#ifdef FOLDS_ZEROS
#define made_up(x) unfoldable(x)
#else
#define made_up(x) (x)
#endif

// Buffers and shared memory are globals here, so `Io` is a token that the compiler removes. A
// buffer is declared once for each size of access.
#define READ readonly
#define WRITE
#define BIND(slot, access, type, array, bytes)                                          \
  layout(std430, binding = slot) restrict access buffer array##_block { type items[]; } \
  array;
#define POINT_AT(number, access, type, array, bytes)                                             \
  layout(std430, buffer_reference, buffer_reference_align = bytes) access buffer array##_block { \
    type items[];                                                                                \
  };                                                                                             \
  array##_block array = array##_block(addresses[number]);
#define IN_ALL_SIZES(declare, slot, access, name)                                       \
  declare(slot, access, uvec4, name##_16, 16) declare(slot, access, uvec2, name##_8, 8) \
      declare(slot, access, uint, name##_4, 4) IN_NARROW_SIZES(declare, slot, access, name)
#define AS_BINDING(slot, access, name) IN_ALL_SIZES(BIND, slot, access, name)
#define AS_ADDRESS(number, access, name) IN_ALL_SIZES(POINT_AT, number, access, name)
#if HAS_BUFFER_ADDRESSES
#define DECLARE_ADDRESSED                                                      \
  layout(push_constant) uniform Addresses { uvec2 addresses[ADDRESS_COUNT]; }; \
  ADDRESSED(AS_ADDRESS, NOTHING)
#else
#define DECLARE_ADDRESSED
#endif
#define NOTHING()
#define Io int
#define DECLARE_IO              \
  BINDINGS(AS_BINDING, NOTHING) \
  DECLARE_ADDRESSED             \
  shared Shared memory;
#define SHARED memory
#define SHARED_WORD(array, at) SHARED.array[(at) / 4][(at) % 4]

#define KERNEL                       \
  layout(local_size_x = THREADS) in; \
  void body(Io io);                  \
  void main() { body(0); }           \
  void body(Io io)

#define read_16(buffer, at) buffer##_16.items[at]
#define read_8(buffer, at) buffer##_8.items[at]
#define read_4(buffer, at) buffer##_4.items[at]
#define write_16(buffer, at, bits) buffer##_16.items[at] = (bits)
#define write_8(buffer, at, bits) buffer##_8.items[at] = (bits)
#define write_4(buffer, at, bits) buffer##_4.items[at] = (bits)

#if HAS_NARROW_STORAGE
#define IN_NARROW_SIZES(declare, slot, access, name) \
  declare(slot, access, uint16_t, name##_2, 2) declare(slot, access, uint8_t, name##_1, 1)
#define read_2(buffer, at) uint(buffer##_2.items[at])
#define read_1(buffer, at) uint(buffer##_1.items[at])
#define write_2(buffer, at, bits) buffer##_2.items[at] = uint16_t(bits)
#define write_1(buffer, at, bits) buffer##_1.items[at] = uint8_t(bits)
#else
// Other threads may be writing the rest of the word.
#define write_part(word, shift, mask, bits) \
  (atomicAnd(word, ~((mask) << (shift))), atomicOr(word, ((bits) & (mask)) << (shift)))
#define IN_NARROW_SIZES(declare, slot, access, name)
#define read_2(buffer, at) (buffer##_4.items[(at) / 2] >> (at) % 2 * 16)
#define read_1(buffer, at) (buffer##_4.items[(at) / 4] >> (at) % 4 * 8)
#define write_2(buffer, at, bits) \
  write_part(buffer##_4.items[(at) / 2], (at) % 2 * 16, 0xffffu, bits)
#define write_1(buffer, at, bits) write_part(buffer##_4.items[(at) / 4], (at) % 4 * 8, 0xffu, bits)
#endif

#define decode_f64(bits) packDouble2x32(bits)
#define decode_i64(bits) long(packUint2x32(bits))
#define decode_u64(bits) packUint2x32(bits)
#define encode_f64(x) unpackDouble2x32(x)
#define encode_i64(x) unpackUint2x32(ulong(x))
#define encode_u64(x) unpackUint2x32(x)

float decode_f16(uint bits) { return unpackHalf2x16(bits).x; }

// Rounds to nearest even in integers, since packHalf2x16 may round either way.
uint nearest_f16(float x) {
  const uint magnitude = as_uint(x) & 0x7fffffffu;
  const uint normal = (magnitude - 0x38000000u + 0xfffu + (magnitude >> 13 & 1u)) >> 13;
  const uint subnormal = uint(rint(min(abs(x), 1.0f) * 16777216.0f));
  const uint finite = magnitude < 0x38800000u ? subnormal : min(normal, 0x7c00u);
  return (as_uint(x) >> 16 & 0x8000u) | (magnitude > 0x7f800000u ? 0x7e00u : finite);
}

// A compiler may drop a native conversion that is undone at once.
#define round_f16(x) decode_f16(nearest_f16(x))

uint encode_f16(float low, float high) {
#if HAS_FLOAT16
  return packFloat2x16(f16vec2(low, high));
#else
  return nearest_f16(low) | nearest_f16(high) << 16;
#endif
}
