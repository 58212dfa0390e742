/* Small ONNX models as bytes. Each has the input x, the weights w and the output y. */
#ifndef FRIT_TESTS_ONNX_SAMPLE_H
#define FRIT_TESTS_ONNX_SAMPLE_H

#include "frit/descriptor.h"

/* Large enough that the importer leaves work on w to `prepare`. */
enum { SAMPLE_SIDE = 36, SAMPLE_LENGTH = SAMPLE_SIDE * SAMPLE_SIDE };

/* Of x and of w, which holds 0, 1, 2 and so on. */
#define SAMPLE_DESC FRIT_DESC(FRIT_F32, 1, 1, SAMPLE_SIDE, SAMPLE_SIDE)

typedef struct Encoded {
  size_t size;
  unsigned char bytes[SAMPLE_LENGTH * sizeof(float) + 500];
} Encoded;

/* y = -w × the sum of all x. It compiles quickly. */
Encoded sample_scaling(void);

/* An attention and then a convolution, which go through most of the planner. */
Encoded sample_network(void);

#endif
