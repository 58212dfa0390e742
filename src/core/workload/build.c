/* Plans a graph, generates its kernels, and copies what must outlive the build into a workload. */
#include <stdlib.h>
#include <string.h>

#include "core/base/arithmetic.h"
#include "core/base/sized.h"
#include "core/base/status.h"
#include "core/codegen/kernel.h"
#include "core/graph/graph.h"
#include "core/workload/target.h"
#include "core/workload/workload.h"

enum { PLAN_GROWTH = 4 }; /* Beside a graph, since each pass copies its primitives. */

/* What a build needs only while it lasts. */
typedef struct Scratch {
  Arena plan;
  Arena kernel;  /* Emptied after each. */
  Table sources; /* A source → its one copy in the workload, which equal layers share. */
} Scratch;

static const char *keep_text(FritWorkload *workload, const char *text) {
  return arena_copy(&workload->arena, text, strlen(text) + 1, 1);
}

static void add_to_pack(FritWorkload *workload, FritTensorDescPack *pack, FritTensorId id,
                        FritRole role) {
  const FritTensorDesc *desc = frit_workload_find_tensor(workload, id)->desc;
  arena_require(&workload->arena, frit_desc_pack_add(pack, id, role, desc));
}

/* A value with more axes than a descriptor is described as the flat array that it fills. */
static FritTensorDesc describe_tensor(const Tensor *tensor) {
  const Shape *shape = &tensor->value->shape;
  FritTensorDesc desc = FRIT_DESC(tensor->value->type, shape_elements(shape));
  if (shape->rank > FRIT_MAX_RANK) return desc;
  desc.rank = shape->rank;
  for (int axis = 0; axis < shape->rank; axis++) {
    desc.extents[axis] = shape->extents[axis];
    desc.strides[axis] = larger(tensor->strides[axis], 1);
  }
  return desc;
}

static FritTensorInfo *add_tensor(FritWorkload *workload, FritTensorId id, const char *name,
                                  const FritTensorDesc *desc) {
  VECTOR_PUSH(
      &workload->arena, &workload->tensors,
      {id, keep_text(workload, name), arena_copy(&workload->arena, desc, 1, sizeof(*desc))});
  return &workload->tensors.items[workload->tensors.count - 1];
}

static void add_internal_tensor(FritWorkload *workload, const Tensor *tensor) {
  const Port *constant = tensor->port;
  const FritTensorDesc desc = constant ? constant->desc : describe_tensor(tensor);
  FritTensorInfo *info = add_tensor(workload, tensor->id, value_name(tensor->value), &desc);
  info->region = tensor->region;
  info->offset = tensor->offset;
  info->is_constant = constant != NULL;
}

/* The workload's tensors are in their final order. */
static void share_data(FritWorkload *workload, const Plan *plan) {
  workload->blobs.items = ARENA_NEW(&workload->arena, Blob *, workload->tensors.count);
  workload->blobs.count = workload->tensors.count;
  for (size_t i = 0; i < plan->tensors.count; i++) {
    const Tensor *tensor = plan->tensors.items[i];
    if (!tensor->port || !tensor->port->data) continue;
    const ptrdiff_t index =
        frit_workload_find_tensor(workload, tensor->id) - workload->tensors.items;
    workload->blobs.items[index] = blob_retain(tensor->port->data);
    workload->tensors.items[index].data = tensor->port->data->bytes;
  }
}

static void add_tensors(FritWorkload *workload, const Plan *plan) {
  const Program *program = &plan->program;
  const size_t inputs = program->inputs.count;
  const Port **ports = ARENA_NEW(plan->arena, const Port *, inputs + program->outputs.count);
  for (size_t i = 0; i < inputs + program->outputs.count; i++) {
    ports[i] = i < inputs ? program->inputs.items[i] : program->outputs.items[i - inputs].port;
    add_tensor(workload, ports[i]->id, ports[i]->name, &ports[i]->desc);
  }
  for (size_t i = 0; i < plan->tensors.count; i++) {
    const Tensor *tensor = plan->tensors.items[i];
    if (tensor->region != FRIT_REGION_EXTERNAL) add_internal_tensor(workload, tensor);
  }
  qsort(workload->tensors.items, workload->tensors.count, sizeof(FritTensorInfo),
        compare_tensor_ids);
  share_data(workload, plan);

  workload->interface = workload_new_pack(workload);
  for (size_t i = 0; i < inputs + program->outputs.count; i++) {
    add_to_pack(workload, workload->interface, ports[i]->id,
                i < inputs ? FRIT_SOURCE : FRIT_DESTINATION);
  }
  memcpy(workload->region_bytes, plan->region_bytes, sizeof(plan->region_bytes));
}

static int by_order(const void *left, const void *right) {
  const uint32_t a = (*(const Origin *const *)left)->order;
  const uint32_t b = (*(const Origin *const *)right)->order;
  return (a > b) - (a < b);
}

/* The calls that one node of a model became share their name. */
static void list_operators(FritWorkload *workload, Group *group, FritKernelInfo *info) {
  const Origin **origins = group->origins.items;
  const char **names = ARENA_NEW(&workload->arena, const char *, group->origins.count);
  if (origins) qsort(origins, group->origins.count, sizeof(const Origin *), by_order);
  for (size_t i = 0; origins && i < group->origins.count; i++) {
    if (i > 0 && origins[i]->name == origins[i - 1]->name) continue;
    names[info->operator_count++] = keep_text(workload, origins[i]->name);
  }
  info->operators = names;
}

static void list_bindings(FritWorkload *workload, const Group *group, FritKernelInfo *info) {
  FritTensorDescPack *bindings = workload_new_pack(workload);
  for (size_t i = 0; i < group->reads.count; i++) {
    add_to_pack(workload, bindings, group->reads.items[i]->id, FRIT_SOURCE);
    info->bytes += group->reads.items[i]->bytes;
  }
  for (size_t i = 0; i < group->stores.count; i++) {
    add_to_pack(workload, bindings, group->stores.items[i].tensor->id, FRIT_DESTINATION);
    info->bytes += group->stores.items[i].tensor->bytes;
  }
  info->bindings = bindings;
}

static uint64_t count_flops(const Group *group) {
  const uint64_t domain = (uint64_t)shape_elements(&group->domain);
  if (group->kind == GROUP_CONTRACTION) return 2 * domain;
  if (group->kind == GROUP_ATTENTION) {
    const ContractionAxes axes = contraction_axes(group);
    return 2 * (uint64_t)(shape_product_of(&group->domain, ~axes.columns) +
                          shape_product_of(&group->domain, ~axes.head));
  }
  uint64_t flops = domain * group->anchors.count;
  for (size_t i = 0; i < group->terms.count; i++) {
    const Term *term = group->terms.items[i];
    if (term->kind == TERM_MAP) flops += (uint64_t)shape_elements(&term->value->shape);
  }
  return flops;
}

static const char *keep_source(FritWorkload *workload, Scratch *scratch, const char *source) {
  const void **slot = table_slot(&scratch->plan, &scratch->sources, source, strlen(source));
  if (!*slot) *slot = keep_text(workload, source);
  return *slot;
}

static void add_kernel(FritWorkload *workload, Scratch *scratch, Plan *plan, Group *group) {
  const FritBuildOptions *options = plan->options;
  const bool is_run = group->stage == FRIT_STAGE_RUN;
  const bool is_chosen = is_run && options->candidates && group->index < options->candidate_count;
  const Kernel kernel = generate_kernel(&scratch->kernel, plan, group,
                                        is_chosen ? options->candidates[group->index] : 0);
  const int64_t grid_rows = ceil_divide(kernel.groups, MAX_GRID_SIDE);
  FritKernelInfo info = {
      .name = arena_format(&workload->arena, "%s%s_%u", is_run ? "" : "prepare_", kernel.component,
                           group->index),
      .component = kernel.component,
      .tile = keep_text(workload, kernel.tile),
      .candidate_count = (uint32_t)kernel.candidate_count,
      .cut = keep_text(workload, group->cut),
      .is_split = group->is_split,
      .source = keep_source(workload, scratch, kernel.source),
      .features = kernel.features,
      .addressed_slots = kernel.addressed_slots,
      .group_size = (uint32_t)kernel.threads,
      .grid = {(uint32_t)ceil_divide(kernel.groups, grid_rows), (uint32_t)grid_rows},
      .dependencies = arena_copy(&workload->arena, group->dependencies.items,
                                 group->dependencies.count, sizeof(uint32_t)),
      .dependency_count = group->dependencies.count,
      .flops = count_flops(group)};
  list_operators(workload, group, &info);
  list_bindings(workload, group, &info);
  VECTOR_PUSH(&workload->arena, &workload->kernels[group->stage], info);
  arena_release(&scratch->kernel);
}

static FritStatus fill_workload(FritWorkload *workload, Scratch *scratch,
                                const FritOperatorGraph *graph, const FritBuildOptions *options) {
  const Program *program = NULL;
  TRY(graph_program(graph, &program));
  if (!program->outputs.count) return frit_fail(FRIT_ERROR_INVALID, "the graph has no output");
  if (setjmp(scratch->plan.escape)) return scratch->plan.status;
  if (setjmp(scratch->kernel.escape)) return scratch->kernel.status;
  if (setjmp(workload->arena.escape)) return workload->arena.status;

  Plan *plan =
      plan_create(&scratch->plan, program, graph_next_id(graph), &workload->target, options);
  add_tensors(workload, plan);
  for (size_t stage = 0; stage < COUNT_OF(plan->groups); stage++) {
    for (size_t i = 0; i < plan->groups[stage].count; i++) {
      add_kernel(workload, scratch, plan, plan->groups[stage].items[i]);
    }
  }
  return FRIT_OK;
}

FritStatus workload_build_within(const FritOperatorGraph *graph, const FritTarget *target,
                                 const FritBuildOptions *options, size_t plan_bytes,
                                 FritWorkload **workload) {
  if (!workload) return frit_fail(FRIT_ERROR_INVALID, "the place for the workload is NULL");
  *workload = NULL;
  FritTarget own_target;
  FritBuildOptions own_options;
  TRY(target_read(target, &own_target));
  TRY(sized_struct_read(options, "the build options", sizeof(own_options), &own_options));
  if ((size_t)own_options.precision > FRIT_PRECISION_F16) {
    return frit_fail(FRIT_ERROR_INVALID, "the precision is %d, which is none",
                     own_options.precision);
  }

  FritWorkload *built = NULL;
  TRY(workload_create(&built));
  built->target = own_target;
  Scratch scratch = {arena_limited("planning the graph"), arena_limited("writing a kernel")};
  scratch.plan.max_bytes = plan_bytes;
  const FritStatus status = fill_workload(built, &scratch, graph, &own_options);
  arena_release(&scratch.kernel);
  arena_release(&scratch.plan);
  return workload_settle(status, built, workload);
}

FritStatus frit_workload_build(const FritOperatorGraph *graph, const FritTarget *target,
                               const FritBuildOptions *options, FritWorkload **workload) {
  const size_t plan_bytes = (size_t)PLAN_GROWTH * ARENA_USUAL_LIMIT;
  return workload_build_within(graph, target, options, plan_bytes, workload);
}

FritStatus frit_precision_parse(const char *text, FritPrecision *precision) {
  if (!text || !precision)
    return frit_fail(FRIT_ERROR_INVALID, "the text or the precision is NULL");
  const bool is_f16 = strcmp(text, "f16") == 0;
  *precision = is_f16 ? FRIT_PRECISION_F16 : FRIT_PRECISION_EXACT;
  if (is_f16 || strcmp(text, "f32") == 0) return FRIT_OK;
  return frit_fail(FRIT_ERROR_INVALID, "expected f32 or f16, but got \"%s\"", text);
}
