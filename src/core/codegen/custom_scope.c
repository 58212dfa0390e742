/* Puts a user's text into a kernel. It comes last, in a scope of its own, so that whether it
 * compiles does not depend on what it is fused with: no other code's macros reach it, and its
 * functions and structs are renamed. */
#include <string.h>

#include "core/codegen/custom.h"
#include "core/codegen/custom_log.h"
#include "core/codegen/custom_names.h"
#include "core/codegen/spelling.h"
#include "kernel_files.h"

/* `#define read_x(i0, i1) custom0_read2(io, uint(i0), uint(i1))`, or the like for a write. */
static void define_accessor(Text *out, const char *function, const char *verb, size_t number,
                            const CustomPort *port) {
  Text parameters = {.arena = out->arena};
  Text arguments = parameters;
  for (int axis = 0; axis < port->shape.rank; axis++) {
    text_append(&parameters, "%si%d", axis ? ", " : "", axis);
    text_append(&arguments, ", uint(i%d)", axis);
  }
  if (strcmp(verb, "write") == 0) {
    text_append(&parameters, "%svalue", port->shape.rank ? ", " : "");
    text_append(&arguments, ", %s(value)", register_name(port->type));
  }
  text_append(out, "#define %s_%s(%s) %s_%s%zu(io%s)\n", verb, port->name, text_string(&parameters),
              function, verb, number, text_string(&arguments));
}

/* An automatic tensor is a variable, which could not have a name that one dialect reserves. */
static void rename_if_reserved(Text *out, const char *function, const char *name) {
  static const char reserved[] =
      " active buffer common filter flat in input out output patch sample shared smooth uniform"
      " constant global half kernel local private ";
  if (!strstr(reserved, arena_format(out->arena, " %s ", name))) return;
  text_append(out, "#define %s %s_own_%s\n", name, function, name);
}

static void define_port(Text *out, const char *function, const char *verb, size_t number,
                        const CustomPort *port) {
  if (port->is_automatic) {
    rename_if_reserved(out, function, port->name);
  } else {
    define_accessor(out, function, verb, number, port);
  }
}

static void define_macros(Text *out, const char *function, const Custom *custom) {
  for (size_t i = 0; i < custom->built_in.count; i++) {
    const FritCustomParameter *number = &custom->built_in.items[i];
    text_append(out, "#define %s %s\n", number->name,
                spell_literal(out->arena, number->type, scalar_of(number->type, number->number)));
  }
  for (size_t i = 0; i < custom->inputs.count; i++) {
    define_port(out, function, "read", i, &custom->inputs.items[i]);
  }
  for (size_t i = 0; i < custom->outputs.count; i++) {
    define_port(out, function, "write", i, &custom->outputs.items[i]);
  }
  for (size_t i = 0; i < custom->shared.count; i++) {
    text_append(out, "#define %s SHARED.variable%zu\n", custom->shared.items[i].name, i);
  }
  rename_definitions(out, function, custom->definitions);
}

/* Without `has_names`, no word of it is the user's. */
static const char *spell_heading(Arena *arena, const char *function, const Custom *custom,
                                 bool has_names) {
  Text list = {.arena = arena};
  for (size_t i = 0; i < custom->inputs.count; i++) {
    const CustomPort *port = &custom->inputs.items[i];
    if (!port->is_automatic) continue;
    text_append(&list, ", %s %s", register_name(port->type),
                has_names ? port->name : arena_format(arena, "operand%zu", i));
  }
  for (int axis = 0; axis < custom->shape.rank; axis++) text_append(&list, ", uint _at%d", axis);
  if (custom->has_own_kernel)
    text_append(&list, ", int group_id[3], int thread_id[3], bool inside");
  const char *type = returns_outputs(custom) ? arena_format(arena, "%s_Outputs", function) : "void";
  return arena_format(arena, "INLINE %s %s(Io io%s)", type, function, text_string(&list));
}

static void declare_function(Text *out, const char *function, const Custom *custom) {
  Text fields = {.arena = out->arena};
  Text zeros = fields;
  for (size_t i = 0; i < custom->outputs.count; i++) {
    const CustomPort *port = &custom->outputs.items[i];
    if (!port->is_automatic) continue;
    text_append(&fields, " %s of%zu;", register_name(port->type), i);
    text_append(&zeros, "%s0", zeros.length ? ", " : "");
  }
  if (fields.length) {
    const char *type = arena_format(out->arena, "%s_Outputs", function);
    text_append(out, "\nSTRUCT(%s) {%s };", type, text_string(&fields));
    text_append(out, "\n%s %s_skipped() { const %s zeros = {%s}; return zeros; }", type, function,
                type, text_string(&zeros));
  }
  text_append(out, "\n%s;\n", spell_heading(out->arena, function, custom, false));
}

static void declare_shape(Text *out, const CustomPort *port) {
  if (port->shape.rank == 0) return;
  text_append(out, "  const int %s_shape[%d] = {", port->name, port->shape.rank);
  for (int axis = 0; axis < port->shape.rank; axis++) {
    require_32_bits(out->arena, port->shape.extents[axis]);
    text_append(out, "%s%lld", axis ? ", " : "", (long long)port->shape.extents[axis]);
  }
  text_append(out, "};\n");
}

static void declare_variables(Text *out, const Custom *custom) {
  if (custom->shape.rank) {
    text_append(out, "  const int position[%d] = {", custom->shape.rank);
    for (int axis = 0; axis < custom->shape.rank; axis++) {
      text_append(out, "%sint(_at%d)", axis ? ", " : "", axis);
    }
    text_append(out, "};\n");
  }
  for (size_t i = 0; i < custom->inputs.count; i++) declare_shape(out, &custom->inputs.items[i]);
  for (size_t i = 0; i < custom->outputs.count; i++) {
    const CustomPort *port = &custom->outputs.items[i];
    declare_shape(out, port);
    if (port->is_automatic)
      text_append(out, "  %s %s = 0;\n", register_name(port->type), port->name);
  }
}

/* One line, so that the compiler blames a missing brace or semicolon on the source's end. */
static void return_outputs(Text *out, const char *function, const Custom *custom) {
  Text names = {.arena = out->arena};
  for (size_t i = 0; i < custom->outputs.count; i++) {
    const CustomPort *port = &custom->outputs.items[i];
    if (port->is_automatic) text_append(&names, "%s%s", names.length ? ", " : "", port->name);
  }
  if (!names.length) return;
  text_append(out, "  const %s_Outputs _outputs = {%s}; return _outputs; ", function,
              text_string(&names));
}

const char *define_custom(Emitter *emitter, const Custom *custom) {
  const char *function = custom_function(emitter, custom);
  declare_function(&emitter->templates, function, custom);

  Text code = {.arena = emitter->arena};
  text_append(&code, "\n" TEXT_MARK "%s.names\n", custom->name);
  define_macros(&code, function, custom);
  text_append(&code, TEXT_MARK "%s.definitions\n%s\n\n", custom->name, custom->definitions);
  text_append(&code, TEXT_MARK "%s.names\n%s {\n", custom->name,
              spell_heading(emitter->arena, function, custom, true));
  declare_variables(&code, custom);
  text_append(&code, TEXT_MARK "%s\n%s\n", custom->name, custom->source);
  return_outputs(&code, function, custom);
  text_append(&code, "}\n");

  Text ending = {.arena = emitter->arena};
  undefine_macros(&ending, text_string(&code));
  return arena_format(emitter->arena, "%s%s", text_string(&code), text_string(&ending));
}

void append_users_code(Emitter *emitter, const char *code) {
  Text *out = &emitter->hooks;
  text_append(out, "\n// Users' components.\n");
  if (emitter->target->dialect == FRIT_DIALECT_GLSL) {
    TEXT_APPEND_ALL(out, kernel_vk_custom);
  }
  undefine_macros(out, text_string(&emitter->constants));
  undefine_macros(out, text_string(&emitter->declarations));
  undefine_macros(out, text_string(&emitter->templates));
  text_append(out, "%s", code);
}
