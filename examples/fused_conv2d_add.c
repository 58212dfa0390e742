/* y = relu(conv3x3(x, w) + skip), as one kernel on the best device, checked on the host. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "frit/frit.h"

enum { CHANNELS = 16, SIDE = 24, WINDOW = 3, PAD = 1 };

static float x[CHANNELS][SIDE][SIDE];
static float skip[CHANNELS][SIDE][SIDE];
static float y[CHANNELS][SIDE][SIDE];
static float w[CHANNELS][CHANNELS][WINDOW][WINDOW];

static void require(FritStatus status) {
  if (status == FRIT_OK) return;
  (void)fprintf(stderr, "%s: %s\n", frit_status_name(status), frit_last_error());
  exit(EXIT_FAILURE);
}

static void fill(void *array, size_t bytes, float frequency) {
  float *numbers = array;
  for (size_t i = 0; i < bytes / sizeof(float); i++) numbers[i] = sinf(frequency * (float)i);
}

static double expected(int channel, int row, int column) {
  double sum = skip[channel][row][column];
  for (int from = 0; from < CHANNELS; from++) {
    for (int tap = 0; tap < WINDOW * WINDOW; tap++) {
      const int down = row + tap / WINDOW - PAD;
      const int across = column + tap % WINDOW - PAD;
      if (down < 0 || down >= SIDE || across < 0 || across >= SIDE) continue;
      sum += (double)x[from][down][across] * w[channel][from][tap / WINDOW][tap % WINDOW];
    }
  }
  return fmax(sum, 0);
}

static int count_wrong(void) {
  const double tolerance = 1e-4;
  int wrong = 0;
  for (int channel = 0; channel < CHANNELS; channel++) {
    for (int pixel = 0; pixel < SIDE * SIDE; pixel++) {
      const int row = pixel / SIDE;
      const int column = pixel % SIDE;
      wrong += !(fabs(y[channel][row][column] - expected(channel, row, column)) <= tolerance);
    }
  }
  return wrong;
}

int main(void) {
  fill(x, sizeof(x), 0.7F);
  fill(skip, sizeof(skip), 1.3F);
  fill(w, sizeof(w), 2.9F);

  /* State the graph. An error sticks to it, and the build reports the first. */
  const FritTensorDesc image = FRIT_DESC(FRIT_F32, 1, CHANNELS, SIDE, SIDE);
  const FritTensorDesc filter = FRIT_DESC(FRIT_F32, CHANNELS, CHANNELS, WINDOW, WINDOW);
  FritOperatorGraph *graph = frit_graph_create();
  const FritValue x_id = frit_input(graph, "x", &image);
  const FritValue skip_id = frit_input(graph, "skip", &image);
  const FritValue conv = frit_conv(graph, x_id, frit_constant(graph, "w", &filter, w), FRIT_NONE,
                                   FRIT_CONV_OPTIONS(.pads = {PAD, PAD, PAD, PAD}));
  const FritTensorId y_id =
      frit_output(graph, "y", frit_relu(graph, frit_add(graph, conv, skip_id)));

  /* Plan it for a device, compile it there, and hand over its weights. */
  FritContext *context = NULL;
  FritWorkload *workload = NULL;
  FritCompositeOperator *op = NULL;
  require(frit_context_create(NULL, &context));
  require(frit_workload_build(graph, frit_context_target(context), NULL, &workload));
  require(frit_operator_create(context, workload, &op));
  require(frit_operator_prepare(op, NULL));

  /* Give each input and output a tensor. */
  FritTensorPack *tensors = NULL;
  require(frit_tensor_pack_allocate(context, frit_workload_interface(workload), &tensors));
  require(frit_tensor_write(frit_tensor_pack_get(tensors, x_id), x, sizeof(x)));
  require(frit_tensor_write(frit_tensor_pack_get(tensors, skip_id), skip, sizeof(skip)));

  /* A run returns at once, and leaves the host free until it wants the result. */
  FritEvent *done = NULL;
  require(frit_operator_run(op, tensors, NULL, &done));
  printf("device:  %s\n", frit_context_device(context)->name);
  printf("kernels: %zu\n", frit_workload_kernel_count(workload, FRIT_STAGE_RUN));
  require(frit_event_wait(done, FRIT_FOREVER));
  require(frit_tensor_read(frit_tensor_pack_get(tensors, y_id), y, sizeof(y)));

  const int wrong = count_wrong();
  printf("wrong:   %d of %d elements\n", wrong, CHANNELS * SIDE * SIDE);

  frit_event_destroy(done);
  frit_tensor_pack_destroy(tensors);
  frit_operator_destroy(op);
  frit_workload_destroy(workload);
  frit_context_destroy(context);
  frit_graph_destroy(graph);
  return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
