/* Finds a group's component, and joins the parts of its kernel. */
#include "core/codegen/kernel.h"

#include <ctype.h>

#include "core/codegen/components.h"
#include "core/codegen/custom.h"
#include "core/graph/pack.h"
#include "kernel_files.h"

typedef struct Dialect {
  const char *first_lines;
  const char *prelude;
  const char *library; /* What the language lacks of C's mathematical functions. */
  bool has_f64_series;
} Dialect;

static const Dialect dialects[] = {
    [FRIT_DIALECT_OPENCL_C] = {"", kernel_cl_prelude, "", true},
    [FRIT_DIALECT_GLSL] = {"#version 450\n", kernel_vk_prelude, kernel_vk_math, false},
};

/* The first that accepts a group takes it. */
static const struct {
  const char *name;
  bool (*emit)(Emitter *emitter);
} components[] = {
    {"pointwise", emit_transpose},     {"pointwise", emit_pointwise},
    {"stencil", emit_stencil},         {"row", emit_row},
    {"contraction", emit_contraction}, {"attention", emit_attention},
    {"custom", emit_custom_kernel},
};

static void require_feature(Emitter *emitter, FritFeature feature, Value value) {
  emitter->kernel.features |= feature;
  if (emitter->target->features & feature) return;
  arena_fail(emitter->arena, FRIT_ERROR_UNSUPPORTED, "\"%s\" is %s, but the target lacks %s",
             value_name(value), frit_type_name(value->type), frit_feature_name(feature));
}

static void require_types(Emitter *emitter, const Dialect *dialect) {
  for (size_t i = 0; i < emitter->group->terms.count; i++) {
    const Term *term = emitter->group->terms.items[i];
    if (frit_type_size(term->type) < sizeof(uint64_t)) continue;
    const bool is_f64 = term->type == FRIT_F64;
    require_feature(emitter, is_f64 ? FRIT_FEATURE_FLOAT64 : FRIT_FEATURE_INT64, term->value);
    if (is_f64 && term->kind == TERM_MAP && !dialect->has_f64_series &&
        scalar_op(term->value->op)->is_transcendental) {
      arena_fail(emitter->arena, FRIT_ERROR_UNSUPPORTED, "\"%s\": GLSL has no %s for f64",
                 value_name(term->value), scalar_op(term->value->op)->name);
    }
  }
}

static void append_features(const Emitter *emitter, Text *source) {
  for (uint32_t bit = 1; frit_feature_name(bit); bit <<= 1) {
    char *name = arena_format(emitter->arena, "%s", frit_feature_name(bit));
    for (char *at = name; *at; at++) *at = (char)(*at == '-' ? '_' : toupper(*at));
    text_append(source, "#define HAS_%s %d\n", name, (emitter->kernel.features & bit) != 0);
  }
  text_append(source, "#define HAS_PTX %d\n#define IS_CPU %d\n",
              (emitter->target->features & FRIT_FEATURE_PTX_MMA) != 0, emitter->target->is_cpu);
}

/* Lists the buffers: each is bound, or else reached by its address. */
static void emit_buffers(Emitter *emitter) {
  const Group *group = emitter->group;
  const size_t count = group->reads.count + group->stores.count;
  Text bound = {.arena = emitter->arena};
  Text addressed = bound;
  size_t address_count = 0;
  for (size_t slot = 0; slot < count; slot++) {
    const bool reads = slot < group->reads.count;
    const Tensor *tensor =
        reads ? group->reads.items[slot] : group->stores.items[slot - group->reads.count].tensor;
    const bool is_bound = tensor->bytes <= emitter->target->max_binding_bytes;
    Text *list = is_bound ? &bound : &addressed;
    if (!is_bound) emitter->kernel.addressed_slots |= UINT64_C(1) << slot;
    text_append(list, "%s \\\n  each(%zu, %s, %s)", list->length ? " between()" : "",
                is_bound ? slot : address_count++, reads ? "READ" : "WRITE",
                buffer_name(emitter, tensor));
  }
  if (count > emitter->target->max_bindings || address_count > MAX_ADDRESSES) {
    arena_fail(emitter->arena, FRIT_ERROR_UNSUPPORTED,
               "a kernel needs %zu buffers, %zu of them larger than a binding", count,
               address_count);
  }
  emit_macro(emitter, "BINDINGS(each, between)", text_string(&bound));
  if (!address_count) return;
  emitter->kernel.features |= FRIT_FEATURE_BUFFER_ADDRESSES;
  emit_macro(emitter, "ADDRESSED(each, between)", text_string(&addressed));
  emit_constant(emitter, "ADDRESS_COUNT", (int64_t)address_count);
}

static const char *join_parts(const Emitter *emitter, const Dialect *dialect) {
  Text source = {.arena = emitter->arena};
  TEXT_APPEND_ALL(&source, dialect->first_lines);
  append_features(emitter, &source);
  TEXT_APPEND_ALL(&source, "\n", dialect->prelude, "\n", kernel_common_formats, "\n",
                  dialect->library, "\n", kernel_common_math, "\n// This kernel's constants.\n",
                  text_string(&emitter->constants), text_string(&emitter->declarations),
                  text_string(&emitter->templates), "\n// This kernel's hooks.\n",
                  text_string(&emitter->hooks));
  return text_string(&source);
}

Kernel generate_kernel(Arena *arena, Plan *plan, const Group *group, size_t candidate) {
  /* Every kernel takes these if the target has them. */
  const uint32_t conveniences =
      FRIT_FEATURE_NARROW_STORAGE | FRIT_FEATURE_FLOAT16 | FRIT_FEATURE_FLOAT_CONTROLS;
  const Dialect *dialect = &dialects[plan->target->dialect];
  const Text empty = {.arena = arena};
  Emitter emitter = {.arena = arena,
                     .pool = &plan->program.indices,
                     .plan = plan,
                     .target = plan->target,
                     .group = group,
                     .candidate = candidate,
                     .kernel = {.features = plan->target->features & conveniences},
                     .constants = empty,
                     .declarations = empty,
                     .templates = empty,
                     .hooks = empty};
  require_types(&emitter, dialect);
  for (size_t i = 0; !emitter.kernel.component && i < COUNT_OF(components); i++) {
    if (components[i].emit(&emitter)) emitter.kernel.component = components[i].name;
  }
  emit_custom_functions(&emitter);
  emit_buffers(&emitter);
  emitter.kernel.source = join_parts(&emitter, dialect);
  return emitter.kernel;
}
