// The stencil component: a thread reduces a small window for PIXELS neighbouring pixels and WIDTH
// neighbouring channels. `accumulate` takes one line of the window for all of those pixels, and
// loads only once what they share.
//
// Constants: PATCHES, one for each thread; LINES, of the window; LINE_LOOP, UNROLL or ROLLED;
// PIXELS, WIDTH, THREADS; Number, the type of the totals, and IDENTITY.

STRUCT(Shared) { uint unused; };
DECLARE_IO

INLINE void accumulate(Io io, uint patch_at, uint line, INOUT Number totals[PIXELS][WIDTH]);
INLINE void store(Io io, uint patch_at, uint pixel, Number totals[WIDTH]);

KERNEL {
  const uint patch_at = GROUP * THREADS + THREAD;
  if (patch_at >= PATCHES) return;

  Number totals[PIXELS][WIDTH];
  UNROLL for (uint i = 0; i < PIXELS * WIDTH; i++) totals[i / WIDTH][i % WIDTH] = IDENTITY;
  LINE_LOOP for (uint line = 0; line < LINES; line++) accumulate(io, patch_at, line, totals);
  UNROLL for (uint pixel = 0; pixel < PIXELS; pixel++) store(io, patch_at, pixel, totals[pixel]);
}
