/* The component for a user's code with a kernel of its own: its launch and its shared memory. */
#include "core/codegen/components.h"
#include "core/codegen/custom.h"
#include "core/codegen/spelling.h"
#include "kernel_files.h"

/* By the number of axes. Each has the least that Vulkan promises. */
static const int default_sizes[LAUNCH_AXES][LAUNCH_AXES] = {{128, 1, 1}, {16, 8, 1}, {8, 4, 4}};

typedef struct Launch {
  int64_t grid[LAUNCH_AXES];
  int64_t size[LAUNCH_AXES];
  int64_t span[LAUNCH_AXES]; /* Elements. */
} Launch;

/* A launch's first axes take the shape's last, and its last axis takes all the rest. */
static int64_t span_along(const Shape *shape, int axis, int axis_count) {
  const int left = shape->rank - axis;
  if (left <= 0 || axis >= axis_count) return 1;
  return axis + 1 < axis_count ? shape->extents[left - 1] : shape_product(shape, 0, left);
}

static Launch plan_launch(const Emitter *emitter, const Custom *custom) {
  int count = 1;
  bool is_sized = false;
  for (int axis = 0; axis < LAUNCH_AXES; axis++) {
    if (custom->grid[axis] || custom->group_size[axis]) count = axis + 1;
    is_sized |= custom->group_size[axis] > 0;
  }
  Launch launch;
  int64_t room = emitter->target->max_group_size;
  for (int axis = 0; axis < LAUNCH_AXES; axis++) {
    const int64_t fitting = smaller(default_sizes[count - 1][axis], room);
    room /= fitting;
    launch.size[axis] = is_sized ? larger(custom->group_size[axis], 1) : fitting;
    launch.span[axis] = span_along(&custom->shape, axis, count);
    const int64_t enough = larger(ceil_divide(launch.span[axis], launch.size[axis]), 1);
    launch.grid[axis] = custom->grid[axis] ? custom->grid[axis] : enough;
  }
  return launch;
}

static void emit_launch(Emitter *emitter, Value call, const Launch *launch) {
  Arena *arena = emitter->arena;
  int64_t threads = 1;
  int64_t groups = 1;
  for (int axis = 0; axis < LAUNCH_AXES; axis++) {
    emit_constant(emitter, arena_format(arena, "GRID_%c", 'X' + axis), launch->grid[axis]);
    emit_constant(emitter, arena_format(arena, "SIZE_%c", 'X' + axis), launch->size[axis]);
    emit_constant(emitter, arena_format(arena, "SPAN_%c", 'X' + axis), launch->span[axis]);
    const int64_t reach = launch->grid[axis] * launch->size[axis];
    if (call->custom->has_automatic && reach < launch->span[axis]) {
      arena_fail(arena, FRIT_ERROR_INVALID,
                 "\"%s\" has %lld threads along axis %d, but its automatic tensors need %lld",
                 value_name(call), (long long)reach, axis, (long long)launch->span[axis]);
    }
    require_32_bits(arena, reach);
    require_32_bits(arena, threads *= launch->size[axis]);
    require_32_bits(arena, groups *= launch->grid[axis]);
  }
  emit_grid(emitter, threads, groups);
  emitter->kernel.tile = arena_format(arena, "%lld threads, as given", (long long)threads);
  emitter->kernel.candidate_count = 1;
}

/* Gives the bytes, with those that align a 64-bit variable. */
static int64_t emit_shared(Emitter *emitter, const Custom *custom) {
  int64_t bytes = 0;
  text_append(&emitter->declarations, "\nSTRUCT(Shared) {\n%s",
              custom->shared.count ? "" : "  uint unused;\n");
  for (size_t i = 0; i < custom->shared.count; i++) {
    const FritCustomShared *shared = &custom->shared.items[i];
    const int64_t size = (int64_t)frit_type_size(shared->type);
    text_append(&emitter->declarations, "  %s variable%zu[%u];\n", register_name(shared->type), i,
                shared->count);
    bytes = round_up(bytes, size) + size * shared->count;
  }
  text_append(&emitter->declarations, "};\n");
  return bytes;
}

static void require_at_most(Emitter *emitter, Value call, int64_t wanted, int64_t most,
                            const char *unit) {
  if (wanted <= most) return;
  arena_fail(emitter->arena, FRIT_ERROR_UNSUPPORTED,
             "a work-group of \"%s\" has %lld %s, but the target allows %lld", value_name(call),
             (long long)wanted, unit, (long long)most);
}

static void require_full_subgroups(Emitter *emitter, Value call) {
  const FritTarget *target = emitter->target;
  const bool uses = call->custom->features & target->features & FRIT_FEATURE_SUBGROUPS;
  if (!uses || emitter->kernel.threads % target->subgroup_size == 0) return;
  arena_fail(emitter->arena, FRIT_ERROR_UNSUPPORTED,
             "\"%s\" uses subgroups of %u, which do not fill its %lld threads", value_name(call),
             target->subgroup_size, (long long)emitter->kernel.threads);
}

static void emit_run(Emitter *emitter, const Term *call) {
  const Custom *custom = call->value->custom;
  Hook *hook = hook_open(
      emitter, 1,
      "INLINE void run(Io io, int group_id[3], int thread_id[3], bool inside, uint element)");
  const Index *element = hook_variable(hook, "element", shape_elements(&custom->shape), false);
  Point point = {0};
  point_unflatten(emitter->pool, element, &custom->shape, 0, custom->shape.rank, &point);
  const Operand running =
      call_custom(open_reading_site(hook, element), call, &point, ", group_id, thread_id, inside");
  if (!returns_outputs(custom)) {
    hook_close(hook, arena_format(emitter->arena, "%s;", running.text));
    return;
  }
  const Operand outputs = keep_outputs(hook, custom, running);
  const char *numbers[FRIT_CUSTOM_MAX_TENSORS] = {0};
  for (size_t i = 0; i < custom->outputs.count; i++) {
    if (!custom->outputs.items[i].is_automatic) continue;
    numbers[i] = arena_format(emitter->arena, "%s.of%zu", outputs.text, i);
  }
  hook_line(hook, false, "if (!inside) return;");
  store_outputs(hook, AUTOMATIC_WRITER, element, numbers);
  hook_close(hook, NULL);
}

bool emit_custom_kernel(Emitter *emitter) {
  const Group *group = emitter->group;
  if (group->kind != GROUP_CUSTOM) return false;
  const Term *call = group->operands.items[0];
  const Custom *custom = call->value->custom;
  const Launch launch = plan_launch(emitter, custom);
  emit_launch(emitter, call->value, &launch);
  require_at_most(emitter, call->value, emitter->kernel.threads, emitter->target->max_group_size,
                  "threads");
  require_at_most(emitter, call->value, emit_shared(emitter, custom),
                  emitter->target->max_shared_bytes, "shared bytes");
  require_full_subgroups(emitter, call->value);
  emit_template(emitter, kernel_common_custom);
  emit_run(emitter, call);
  return true;
}
