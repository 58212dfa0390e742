/* frit explain: a model's workload as text, JSON, a Graphviz graph, or kernel source. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"

enum { LONGEST_LABEL_LINE = 500 }; /* Graphviz refuses one of 16 KiB. */

static void print_tensors(const char *title, const FritWorkload *workload,
                          const FritKernelInfo *kernel, FritRole role) {
  for (size_t i = 0; i < frit_desc_pack_count(kernel->bindings, role); i++) {
    const FritTensorId id = frit_desc_pack_id(kernel->bindings, role, i);
    char desc[FRIT_DESC_TEXT_SIZE];
    printf("  %-7s", i ? "" : title);
    text_print_inline(frit_workload_find_tensor(workload, id)->name);
    printf(" %s\n", frit_desc_format(frit_desc_pack_get(kernel->bindings, id), desc));
  }
}

static void print_kernel(const FritWorkload *workload, const FritKernelInfo *kernel) {
  printf("%s: %s, %s\n  holds  ", kernel->name, kernel->component, kernel->tile);
  for (size_t i = 0; i < kernel->operator_count; i++) {
    if (i) fputs(", ", stdout);
    text_print_inline(kernel->operators[i]);
  }
  putchar('\n');
  print_tensors("reads", workload, kernel, FRIT_SOURCE);
  print_tensors("writes", workload, kernel, FRIT_DESTINATION);
  printf("  grid   %ux%u groups of %u\n  cut    ", kernel->grid[0], kernel->grid[1],
         kernel->group_size);
  text_print_inline(kernel->cut);
  fputs("\n\n", stdout);
}

static void print_text(const FritWorkload *workload) {
  const size_t count = frit_workload_kernel_count(workload, FRIT_STAGE_RUN);
  for (size_t i = 0; i < count; i++) {
    print_kernel(workload, frit_workload_kernel(workload, FRIT_STAGE_RUN, i));
  }
  printf("%zu kernel%s a run, and %zu to prepare; ", count, count == 1 ? "" : "s",
         frit_workload_kernel_count(workload, FRIT_STAGE_PREPARE));
  printf("%" PRIu64 " bytes of scratch, and %" PRIu64 " of constants\n",
         frit_workload_region_bytes(workload, FRIT_REGION_SCRATCH),
         frit_workload_region_bytes(workload, FRIT_REGION_CONSTANT));
}

static void describe_stage(cJSON *array, const FritWorkload *workload, FritStage stage) {
  for (size_t i = 0; i < frit_workload_kernel_count(workload, stage); i++) {
    json_describe_kernel(json_append_object(array), workload,
                         frit_workload_kernel(workload, stage, i));
  }
}

static FritStatus print_json(const FritWorkload *workload) {
  cJSON *root = cJSON_CreateObject();
  describe_stage(cJSON_AddArrayToObject(root, "kernels"), workload, FRIT_STAGE_RUN);
  describe_stage(cJSON_AddArrayToObject(root, "prepare_kernels"), workload, FRIT_STAGE_PREPARE);
  cJSON_AddNumberToObject(root, "scratch_bytes",
                          (double)frit_workload_region_bytes(workload, FRIT_REGION_SCRATCH));
  cJSON_AddNumberToObject(root, "constant_bytes",
                          (double)frit_workload_region_bytes(workload, FRIT_REGION_CONSTANT));
  const FritStatus status = json_write(root, NULL);
  cJSON_Delete(root);
  return status;
}

/* One line inside a quoted label, where Graphviz would act on backslashes and entities. */
static void print_label_line(const char *text) {
  char *line = text_format("%.*s%s", LONGEST_LABEL_LINE, text,
                           strlen(text) > LONGEST_LABEL_LINE ? "..." : "");
  text_make_utf8(line);
  for (const char *character = line; *character; character++) {
    switch (*character) {
      case '"': fputs("\\\"", stdout); break;
      case '\\': fputs("\\\\", stdout); break;
      case '&': fputs("&amp;", stdout); break;
      default: text_print_inline((char[]){*character, '\0'});
    }
  }
  fputs("\\n", stdout);
  free(line);
}

static void print_dot_tensor(const FritTensorInfo *tensor) {
  char desc[FRIT_DESC_TEXT_SIZE];
  printf("  tensor%u [shape=%s, label=\"", tensor->id,
         tensor->region == FRIT_REGION_EXTERNAL ? "ellipse" : "plain");
  print_label_line(tensor->name);
  printf("%s\"];\n", frit_desc_format(tensor->desc, desc));
}

/* Constants are left out, since they would hide the flow of a run. */
static bool is_drawn(const FritTensorInfo *tensor) {
  return tensor->region == FRIT_REGION_EXTERNAL || tensor->region == FRIT_REGION_SCRATCH;
}

static void print_dot_kernel(const FritWorkload *workload, size_t index) {
  const FritKernelInfo *kernel = frit_workload_kernel(workload, FRIT_STAGE_RUN, index);
  printf("  kernel%zu [shape=box, style=filled, label=\"%s\\n", index, kernel->name);
  for (size_t i = 0; i < kernel->operator_count; i++) print_label_line(kernel->operators[i]);
  puts("\"];");
  for (size_t i = 0; i < frit_desc_pack_count(kernel->bindings, FRIT_SOURCE); i++) {
    const FritTensorId id = frit_desc_pack_id(kernel->bindings, FRIT_SOURCE, i);
    if (!is_drawn(frit_workload_find_tensor(workload, id))) continue;
    printf("  tensor%u -> kernel%zu;\n", id, index);
  }
  for (size_t i = 0; i < frit_desc_pack_count(kernel->bindings, FRIT_DESTINATION); i++) {
    printf("  kernel%zu -> tensor%u;\n", index,
           frit_desc_pack_id(kernel->bindings, FRIT_DESTINATION, i));
  }
}

static void print_dot(const FritWorkload *workload) {
  puts("digraph workload {");
  for (size_t i = 0; i < frit_workload_tensor_count(workload); i++) {
    const FritTensorInfo *tensor = frit_workload_tensor(workload, i);
    if (is_drawn(tensor)) print_dot_tensor(tensor);
  }
  for (size_t i = 0; i < frit_workload_kernel_count(workload, FRIT_STAGE_RUN); i++) {
    print_dot_kernel(workload, i);
  }
  puts("}");
}

static void print_sources(const FritWorkload *workload, FritStage stage, const char *title) {
  for (size_t i = 0; i < frit_workload_kernel_count(workload, stage); i++) {
    const FritKernelInfo *kernel = frit_workload_kernel(workload, stage, i);
    printf("// ---- %s: %s ----\n%s\n", title, kernel->name, kernel->source);
  }
}

static FritStatus explain(const Options *options, Model *model, Device *device) {
  TRY(setup_plan_model(options, model, device));
  const FritWorkload *workload = model->workload;
  switch (options->format) {
    case FORMAT_TEXT: print_text(workload); break;
    case FORMAT_JSON: return print_json(workload);
    case FORMAT_DOT: print_dot(workload); break;
    case FORMAT_SOURCE:
      print_sources(workload, FRIT_STAGE_RUN, "run");
      print_sources(workload, FRIT_STAGE_PREPARE, "prepare");
      break;
  }
  return FRIT_OK;
}

ExitStatus command_explain(const Options *options) {
  Model model = {0};
  Device device = {0};
  const ExitStatus result = conclude(explain(options, &model, &device));
  device_release(&device);
  model_release(&model);
  return result;
}
