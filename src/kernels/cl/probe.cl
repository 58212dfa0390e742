// Tries what NVIDIA's driver does not promise: SHARED_BYTES of local memory and, with WGMMA, a
// warpgroup product. Each of the THREADS writes 1 if all that it saw was right.

#define WORDS (SHARED_BYTES / 4)
#define TWO_F16_ONES 0x3c003c00u
#define DEPTH 16
#define ROLLED _Pragma("unroll 1")

// These lines are PTX comments until the host has retargeted the program.
#define HOPPER(text) "//HOPPER " text

// Multiplies 64x16 ones by 16x8 ones. Both are the same memory, as unswizzled 8x8 blocks that lie
// 128 bytes apart along the depth and 256 along the rows.
bool product_is_right(local uint *memory) {
#if WGMMA
  ROLLED for (uint i = get_local_id(0); i < WORDS; i += THREADS) memory[i] = TWO_F16_ONES;
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  barrier(CLK_LOCAL_MEM_FENCE);

  const ulong address = (uint)(size_t)memory & 0x3ffff;
  const ulong matrix = address >> 4 | (128ul >> 4) << 16 | (256ul >> 4) << 32;
  float sums[4] = {0};
#define SUMS "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
  asm volatile(HOPPER("wgmma.fence.sync.aligned;") : SUMS::"memory");
  asm volatile(HOPPER("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 "
                      "{%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;")
               : SUMS
               : "l"(matrix), "l"(matrix)
               : "memory");
  asm volatile(HOPPER("wgmma.commit_group.sync.aligned;")::: "memory");
  asm volatile(HOPPER("wgmma.wait_group.sync.aligned 0;") : SUMS::"memory");
  return sums[0] == DEPTH && sums[1] == DEPTH && sums[2] == DEPTH && sums[3] == DEPTH;
#else
  return true;
#endif
}

__attribute__((reqd_work_group_size(THREADS, 1, 1))) kernel void entry(global uint *verdicts,
                                                                       ulong offset) {
  local uint memory[WORDS] __attribute__((aligned(1024)));
  const uint thread = get_local_id(0);
  ROLLED for (uint i = thread; i < WORDS; i += THREADS) memory[i] = i;
  barrier(CLK_LOCAL_MEM_FENCE);
  bool is_right = true;
  ROLLED for (uint i = thread; i < WORDS; i += THREADS) is_right &=
      memory[WORDS - 1 - i] == WORDS - 1 - i;
  barrier(CLK_LOCAL_MEM_FENCE);
  is_right &= product_is_right(memory);
  verdicts[offset / 4 + thread] = is_right;
}
