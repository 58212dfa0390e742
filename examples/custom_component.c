/* Two components of the user's own. An activation fuses into a convolution's kernel, and a median
 * filter, which no operator could state, reads its neighbours through an accessor. */
#include <math.h>

#include "support.h"

enum { CHANNELS = 8, LENGTH = 200 };

static float x[CHANNELS][LENGTH];
static float w[CHANNELS][CHANNELS];
static float activated[CHANNELS][LENGTH];
static float filtered[CHANNELS][LENGTH];
static const float FREQUENCIES[CHANNELS] = {1, 2, 3, 4, 0.5F, 1.5F, 2.5F, 3.5F};

/* x + gain × sin²(f x), with a frequency for each channel, and a gain that each run can change. */
static FritValue snake(FritOperatorGraph *graph, FritValue value, FritValue gain) {
  const FritCustomComponent *component =
      FRIT_CUSTOM_COMPONENT(.name = "snake", FRIT_CUSTOM_INPUTS({"x", value}),
                            FRIT_CUSTOM_OUTPUTS({"y"}),
                            FRIT_CUSTOM_PARAMETERS({"gain", FRIT_F32, .value = gain}),
                            FRIT_CUSTOM_OBJECTS(
                                {"frequency", FRIT_F32, FRIT_INTS(CHANNELS), FREQUENCIES}),
                            .source =
                                "const float wave = sin(read_frequency(position[1]) * x);\n"
                                "y = x + gain * wave * wave;\n");
  return frit_custom(graph, component, NULL);
}

/* The median of three neighbours. A work-group stages its span, and one more at each end, in shared
 * memory. Its size follows the target. */
static FritValue median(FritOperatorGraph *graph, FritValue value, const FritTarget *target) {
  const uint32_t threads = target->is_cpu ? 16 : 64;
  const FritCustomComponent *component = FRIT_CUSTOM_COMPONENT(
          .name = "median", FRIT_CUSTOM_INPUTS({"x", value, FRIT_CUSTOM_DEFINITIONS_ONLY}),
          FRIT_CUSTOM_OUTPUTS({"y"}), FRIT_CUSTOM_SHARED({"span", FRIT_F32, threads + 2}),
          .group_size = {threads, 1},
          .definitions =
              "float middle(float a, float b, float c) { return clamp(c, min(a, b), max(a, b)); }",
          .source =
              "for (int i = thread_id[0]; i < THREADS + 2; i += THREADS) {\n"
              "  span[i] = read_x(position[0], position[1], group_id[0] * THREADS + i - 1);\n"
              "}\n"
              "sync_group();\n"
              "y = middle(span[THREAD], span[THREAD + 1], span[THREAD + 2]);\n");
  return frit_custom(graph, component, NULL);
}

static int count_wrong(int channel, int at, float gain) {
  double sum = 0;
  for (int from = 0; from < CHANNELS; from++) sum += (double)x[from][at] * w[channel][from];
  const double expected = sum + gain * pow(sin(FREQUENCIES[channel] * sum), 2);
  const float before = at > 0 ? activated[channel][at - 1] : 0;
  const float after = at + 1 < LENGTH ? activated[channel][at + 1] : 0;
  const float own = activated[channel][at];
  const float middle = fminf(fmaxf(own, fminf(before, after)), fmaxf(before, after));
  return !(fabs(own - expected) < 1e-4) + (filtered[channel][at] != middle);
}

int main(void) {
  for (int i = 0; i < CHANNELS * LENGTH; i++) x[i / LENGTH][i % LENGTH] = sinf((float)(i * i));
  for (int i = 0; i < CHANNELS * CHANNELS; i++) w[i / CHANNELS][i % CHANNELS] = cosf((float)i);

  FritContext *context = NULL;
  require(frit_context_create(NULL, &context));
  const FritTarget *target = frit_context_target(context);

  FritOperatorGraph *graph = frit_graph_create();
  const FritValue x_id = frit_input(graph, "x", &FRIT_DESC(FRIT_F32, 1, CHANNELS, LENGTH));
  const FritValue gain_id = frit_input(graph, "gain", &FRIT_DESC(FRIT_F32, 1));
  const FritValue filter =
      frit_constant(graph, "w", &FRIT_DESC(FRIT_F32, CHANNELS, CHANNELS, 1), w);
  const FritValue y = snake(graph, frit_conv(graph, x_id, filter, FRIT_NONE, NULL), gain_id);
  const FritTensorId activated_id = frit_output(graph, "activated", y);
  const FritTensorId filtered_id = frit_output(graph, "filtered", median(graph, y, target));

  FritWorkload *workload = NULL;
  FritCompositeOperator *op = NULL;
  FritTensorPack *pack = NULL;
  require(frit_workload_build(graph, target, NULL, &workload));
  require(frit_operator_create(context, workload, &op));
  require(frit_operator_prepare(op, NULL));
  require(frit_tensor_pack_allocate(context, frit_workload_interface(workload), &pack));
  require(frit_tensor_write(frit_tensor_pack_get(pack, x_id), x, sizeof(x)));

  int wrong = 0;
  for (int run = 1; run <= 2; run++) {
    const float gain = 1.0F / (float)run;
    require(frit_tensor_write(frit_tensor_pack_get(pack, gain_id), &gain, sizeof(gain)));
    require(frit_operator_run(op, pack, NULL, NULL));
    require(frit_tensor_read(frit_tensor_pack_get(pack, activated_id), activated, sizeof(x)));
    require(frit_tensor_read(frit_tensor_pack_get(pack, filtered_id), filtered, sizeof(x)));
    for (int i = 0; i < CHANNELS * LENGTH; i++) wrong += count_wrong(i / LENGTH, i % LENGTH, gain);
  }
  for (size_t i = 0; i < frit_workload_kernel_count(workload, FRIT_STAGE_RUN); i++) {
    const FritKernelInfo *kernel = frit_workload_kernel(workload, FRIT_STAGE_RUN, i);
    printf("%s holds", kernel->name);
    for (size_t j = 0; j < kernel->operator_count; j++) printf(" %s", kernel->operators[j]);
    printf("\n");
  }

  frit_tensor_pack_destroy(pack);
  frit_operator_destroy(op);
  frit_workload_destroy(workload);
  frit_context_destroy(context);
  frit_graph_destroy(graph);
  return verdict(wrong, 4 * CHANNELS * LENGTH);
}
