/* The order of the passes, and what they and the components ask of a plan. */
#include "core/fusion/plan.h"

#include "core/fusion/rewrite.h"

/* Ends each output in a copy of its own that nothing reads. An output can then be an input, a
 * constant or another output too, and the value beneath it keeps a layout of the planner's. */
static void separate_outputs(Program *program) {
  for (size_t i = 0; i < program->outputs.count; i++) {
    Output *output = &program->outputs.items[i];
    program->origin = output->value->origin;
    output->value = ir_store_as(program, output->value, output->port->desc.type);
    flags_of(program, output->value)->is_constant = false;
  }
}

Plan *plan_create(Arena *arena, const Program *program, FritTensorId first_free_id,
                  const FritTarget *target, const FritBuildOptions *options) {
  Plan *plan = ARENA_NEW(arena, Plan, 1);
  *plan = (Plan){.arena = arena,
                 .target = target,
                 .options = options,
                 .program = {.arena = arena, .indices = {.arena = arena}},
                 .next_id = first_free_id};
  simplify(program, &plan->program);

  if (options->precision == FRIT_PRECISION_F16) narrow_precision(&plan->program);
  if (!options->no_fusion) {
    hoist_factors(&plan->program);
    fuse_attention(&plan->program, target);
    use_integers(&plan->program, target);
    merge_siblings(&plan->program, target);
  }
  shape_products(&plan->program, target);
  if (!options->no_splits) split_sums(&plan->program, target, options->split_rank);
  simplify(&plan->program, &plan->program); /* A weight that is used twice is packed once. */
  separate_outputs(&plan->program);

  form_groups(plan);
  expand_groups(plan);
  choose_layouts(plan);
  plan_memory(plan);
  find_dependencies(plan);
  return plan;
}

bool is_loaded_by(const Plan *plan, Value value, const Group *group) {
  if (value->kind == PRIMITIVE_INPUT || value->kind == PRIMITIVE_CONSTANT) return true;
  const Group *home = plan->placements[value->id].group;
  if (!home || !group) return home != NULL;
  return home->stage == group->stage ? home->index < group->index
                                     : home->stage == FRIT_STAGE_PREPARE;
}

const Index *tensor_offset(IndexPool *pool, const Tensor *tensor, const Point *point) {
  const Index *offset = index_constant(pool, 0);
  for (int axis = 0; axis < tensor->value->shape.rank; axis++) {
    offset = index_multiply_add(pool, point->at[axis], tensor->strides[axis], offset);
  }
  return offset;
}

ContractionAxes contraction_axes(const Group *group) {
  Value anchor = group->anchors.items[0];
  const Contraction parts = anchor->contraction;
  const Axes depth = axes_range(anchor->shape.rank, parts.depth_rank);
  return (ContractionAxes){
      .batch = axes_range(0, parts.batch_rank),
      .rows = axes_range(parts.batch_rank, parts.row_rank),
      .columns = axes_range(parts.batch_rank + parts.row_rank, parts.column_rank),
      .depth = depth,
      .head = group->summed & ~depth};
}
