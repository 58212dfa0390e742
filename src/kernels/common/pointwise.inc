// The pointwise component: each thread computes a few chunks of WIDTH neighbours.
//
// Constants: CHUNKS, CHUNKS_PER_THREAD, WIDTH, THREADS.

STRUCT(Shared) { uint unused; };
DECLARE_IO

INLINE void compute(Io io, uint chunk);

KERNEL {
  UNROLL for (uint i = 0; i < CHUNKS_PER_THREAD; i++) {
    // Neighbouring threads take neighbouring chunks, so that accesses coalesce.
    const uint chunk = (GROUP * CHUNKS_PER_THREAD + i) * THREADS + THREAD;
    if (chunk < CHUNKS) compute(io, chunk);
  }
}
