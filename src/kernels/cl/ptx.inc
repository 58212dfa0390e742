// NVIDIA's instructions for products, as inline PTX: mma.sync for compute capability 8.0 and later,
// and wgmma for 9.0. Of each 16 × 8 block of sums, a thread holds two neighbours in each of two
// rows that are 8 apart.

#define WARP (THREAD / 32)
#define LANE (THREAD % 32)
#define shared_address(chunk) (uint((size_t)SHARED.chunks) + (chunk)*16)

// An instruction is two chunks deep, and lays out the bytes of either type alike.
#define BLOCK_DEPTH (2 * CHUNK)
#if HAS_BYTES
#define WGMMA_FORM "k32.s32.s8.s8"
#define MMA_FORM "k32.row.col.s32.s8.s8.s32"
#define SUM "+r"
#else
#define WGMMA_FORM "k16.f32.f16.f16"
#define MMA_FORM "k16.row.col.f32.f16.f16.f32"
#define SUM "+f"
#endif

// Starts a copy of chunk `at` of a buffer to chunk `to` of shared memory. Unless `valid`, it writes
// zeros and reads nothing. `cache` is "ca" to keep the chunk in the unit's own cache, or else "cg".
// The addresses are left to the assembler: the compiler takes longer over them, and does worse.
#define copy_16(cache, to, buffer, at, valid)                                                \
  asm volatile(                                                                              \
      "{ .reg .b32 to; .reg .b64 from; .reg .pred skip;"                                     \
      "mad.lo.u32 to, %1, 16, %0; mad.wide.s32 from, %3, 16, %2;"                            \
      "setp.eq.u32 skip, %4, 0;"                                                             \
      "cp.async." cache ".shared.global [to], [from], 16, skip; }" ::"r"(shared_address(0)), \
      "r"(to), "l"(io.buffer), "r"(at), "r"(uint(valid))                                     \
      : "memory")

// Closes a batch of copies, and waits until at most `pending` batches are unfinished.
#define commit_copies() asm volatile("cp.async.commit_group;" ::: "memory")
#define await_copies(pending) asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory")

#define LOAD_MATRICES(form, words, chunk)                                                 \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" form ".shared.b16 {%0, %1, %2, %3}, [%4];" \
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])           \
               : "r"(shared_address(chunk)))

// 16 rows or columns, two chunks deep, as four matrices of 8 lines with the deeper two last. Each
// thread names one line of one of them.
INLINE void read_block(Io io, Staged tile, uint first, uint depth, uint words[4]) {
  const uint across = first + LANE / 8 % 2 * 8;
  const uint deep = depth + LANE / 16 * CHUNK;
  if (ALONG_DEPTH(tile.side)) {
    LOAD_MATRICES("", words, place_of(tile, across + LANE % 8, deep));
  } else {
    LOAD_MATRICES(".trans", words, place_of(tile, across, deep + LANE % 8));
  }
}

// Adds the product of two such blocks to 16 × 16 sums.
INLINE void multiply_blocks(const uint rows[4], const uint columns[4], Number sums[8]) {
  UNROLL for (uint j = 0; j < 2; j++) {
    asm volatile("mma.sync.aligned.m16n8" MMA_FORM
                 " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : SUM(sums[4 * j]), SUM(sums[4 * j + 1]), SUM(sums[4 * j + 2]),
                   SUM(sums[4 * j + 3])
                 : "r"(rows[0]), "r"(rows[1]), "r"(rows[2]), "r"(rows[3]), "r"(columns[j]),
                   "r"(columns[j + 2]));
  }
}

#if HAS_PTX_WGMMA

// The driver compiles for sm_90, which refuses wgmma. These lines pass through as PTX comments; the
// runtime then strips the marker and builds the PTX for sm_90a.
#define HOPPER(text) "//HOPPER " text

// The products see what a thread wrote to shared memory only after this.
#define publish_tiles() asm volatile("fence.proxy.async.shared::cta;" ::: "memory")

#define begin_products() asm volatile(HOPPER("wgmma.fence.sync.aligned;")::: "memory")
#define commit_products() asm volatile(HOPPER("wgmma.commit_group.sync.aligned;")::: "memory")
#define await_products(pending) \
  asm volatile(HOPPER("wgmma.wait_group.sync.aligned %0;")::"n"(pending) : "memory")

// Keeps the compiler from moving work on these numbers past the line before or after.
#define pin(constraint, numbers, count) \
  UNROLL for (uint n = 0; n < (count); n++) asm volatile("" : constraint((numbers)[n])::"memory")

// Fields: the address; the distances between panels and between groups of eight lines; the swizzle.
INLINE ulong describe(Io io, Staged tile, uint across, uint depth) {
  const ulong width = PANEL_CHUNKS(tile.side);
  const ulong swizzle = width == 8 ? 1 : width == 4 ? 2 : 3;
  const uint start = shared_address(0) / 16 % 0x4000 + place_of(tile, across, depth);
  return start | LINES(tile.side) * width << 16 | 8 * width << 32 | swizzle << 62;
}

#endif
