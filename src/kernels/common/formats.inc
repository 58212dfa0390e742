// Between numbers and their bits in memory. `decode_T` reads the low bits of a word, and `encode_T`
// fills a word with as many numbers as it holds. The preludes have f16 and the 64-bit types.

#define decode_f32(bits) as_float(bits)
#define decode_bf16(bits) as_float((bits) << 16)
#define decode_bool(bits) uint(((bits)&0xffu) != 0u)
#define decode_i8(bits) (int((bits) << 24) >> 24)
#define decode_i16(bits) (int((bits) << 16) >> 16)
#define decode_i32(bits) int(bits)
#define decode_u8(bits) ((bits)&0xffu)
#define decode_u16(bits) ((bits)&0xffffu)
#define decode_u32(bits) (bits)

INLINE uint nearest_bf16(float x) {
  const uint bits = as_uint(x);
  const bool is_nan = (bits & 0x7fffffffu) > 0x7f800000u;
  return is_nan ? 0x7fc0u : (bits + 0x7fffu + (bits >> 16 & 1u)) >> 16;
}

#define round_bf16(x) decode_bf16(nearest_bf16(x))

#define encode_f32(x) as_uint(x)
#define encode_u32(x) uint(x)
#define encode_u16(low, high) (decode_u16(uint(low)) | uint(high) << 16)
#define encode_u8(a, b, c, d) \
  encode_u16(decode_u8(uint(a)) | uint(b) << 8, decode_u8(uint(c)) | uint(d) << 8)
#define encode_bf16(low, high) encode_u16(nearest_bf16(low), nearest_bf16(high))
#define encode_i32 encode_u32
#define encode_i16 encode_u16
#define encode_i8 encode_u8
#define encode_bool encode_u8

// The words of an access of so many bytes, as a list, and what a guarded one gives instead.
#define words_16(bits) bits.x, bits.y, bits.z, bits.w
#define words_8(bits) bits.x, bits.y
#define words_4(bits) bits
#define ZERO_16 make_uint4(ZERO_4, ZERO_4, ZERO_4, ZERO_4)
#define ZERO_8 make_uint2(ZERO_4, ZERO_4)
#define ZERO_4 made_up(0u)
#define ZERO_2 ZERO_4
#define ZERO_1 ZERO_4

#define divide_up(a, b) (((a) + (b)-1) / (b))
