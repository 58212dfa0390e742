// The frame of a user's component that has a kernel of its own. It lays up to three axes of
// work-groups and threads over the flat ones, and gives each thread an element.
//
// Constants, for each of X, Y and Z: GRID_ and SIZE_, and SPAN_, the elements along that axis.

DECLARE_IO

INLINE void run(Io io, int group_id[3], int thread_id[3], bool inside, uint element);

KERNEL {
  int group_id[3] = {int(GROUP % GRID_X), int(GROUP / GRID_X % GRID_Y),
                     int(GROUP / GRID_X / GRID_Y)};
  int thread_id[3] = {int(THREAD % SIZE_X), int(THREAD / SIZE_X % SIZE_Y),
                      int(THREAD / SIZE_X / SIZE_Y)};
  const int x = group_id[0] * SIZE_X + thread_id[0];
  const int y = group_id[1] * SIZE_Y + thread_id[1];
  const int z = group_id[2] * SIZE_Z + thread_id[2];

  // A thread past the edge must still reach the code's barriers, so it takes the nearest element.
  const int line = min(z, SPAN_Z - 1) * SPAN_Y + min(y, SPAN_Y - 1);
  const int element = line * SPAN_X + min(x, SPAN_X - 1);
  run(io, group_id, thread_id, x < SPAN_X && y < SPAN_Y && z < SPAN_Z, uint(element));
}
