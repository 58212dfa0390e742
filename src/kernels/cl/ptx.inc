// What both of NVIDIA's products use, in inline PTX: copies that bypass the registers, and the way
// in which a warp holds its sums.

#define WARP (THREAD / 32)
#define LANE (THREAD % 32)
#define shared_address(chunk) (uint((size_t)SHARED.chunks) + (chunk)*16)

// Starts a copy of chunk `at` of a buffer, or of zeros, to chunk `to` of shared memory.
#define copy_16(to, buffer, at, valid)                                               \
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)), \
               "l"((global const uint4 *)io.buffer + ((valid) ? (at) : 0u)), "r"((valid) ? 16 : 0) \
               : "memory")

// Closes a batch of copies, and waits until at most `pending` batches are unfinished.
#define commit_copies() asm volatile("cp.async.commit_group;" ::: "memory")
#define await_copies(pending) asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory")

// Of each 16 × 8 block of sums a thread holds four: two neighbours, in two rows 8 apart.
INLINE void spill_block(Io io, uint row, uint column, const float *sums) {
  UNROLL for (uint lower = 0; lower < 2; lower++) {
    const uint word = slice_word(row + lower * 8 + LANE / 4, column) + LANE % 4 * 2;
    ((local float2 *)SHARED.chunks)[word / 2] = (float2)(sums[2 * lower], sums[2 * lower + 1]);
  }
}
