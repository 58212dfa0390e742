/* The frame of a hook, and the text of its index expressions. Index arithmetic is unsigned and may
 * wrap around on the way: what is divided or used as an offset is never negative. */
#include "core/codegen/hook.h"

#include <stdlib.h>

#include "core/codegen/spelling.h"

Hook *hook_open(Emitter *emitter, int width, const char *opening) {
  const Text empty = {.arena = emitter->arena};
  Hook *hook = ARENA_NEW(emitter->arena, Hook, 1);
  *hook =
      (Hook){.emitter = emitter, .width = width, .before = empty, .loop = empty, .after = empty};
  hook->lane = hook_variable(hook, "lane", width, true);
  text_append(&hook->before, "\n%s {\n", opening);
  return hook;
}

void hook_close(Hook *hook, const char *closing) {
  Text *hooks = &hook->emitter->hooks;
  TEXT_APPEND_ALL(hooks, text_string(&hook->before));
  if (hook->loop.length) {
    text_append(hooks, "  UNROLL for (uint lane = 0; lane < %d; lane++) {\n", hook->width);
    TEXT_APPEND_ALL(hooks, text_string(&hook->loop), "  }\n");
  }
  TEXT_APPEND_ALL(hooks, text_string(&hook->after));
  if (closing) text_append(hooks, "  %s\n", closing);
  text_append(hooks, "}\n");
}

const Index *hook_variable(Hook *hook, const char *name, int64_t extent, bool varies) {
  Arena *arena = hook->emitter->arena;
  const int number = (int)hook->variables.count;
  require_32_bits(arena, extent);
  VECTOR_PUSH(arena, &hook->variables, index_variable(hook->emitter->pool, number, extent));
  VECTOR_PUSH(arena, &hook->variable_names, name);
  if (varies) hook->varying |= index_variable_bit(number);
  return hook->variables.items[number];
}

const Index *hook_coordinate(Hook *hook, const char *name, int64_t extent, bool is_chunked) {
  if (!is_chunked) return hook_variable(hook, name, extent, false);
  const Index *chunk = hook_variable(hook, name, extent / hook->width, false);
  return index_multiply_add(hook->emitter->pool, chunk, hook->width, hook->lane);
}

void hook_line(Hook *hook, bool varies, const char *format, ...) {
  Text *text = varies ? &hook->loop : &hook->before;
  TEXT_APPEND_ALL(text, varies ? "    " : "  ");
  va_list arguments;
  va_start(arguments, format);
  text_append_list(text, format, arguments);
  va_end(arguments);
  TEXT_APPEND_ALL(text, "\n");
}

const char *hook_name(Hook *hook, const char *stem) {
  return arena_format(hook->emitter->arena, "%s_%u", stem, ++hook->serial);
}

Operand hook_define(Hook *hook, const char *type, const char *stem, Operand expression,
                    const char *comment) {
  const char *name = hook_name(hook, stem);
  hook_line(hook, expression.varies, "const %s %s = %s;%s%s", type, name, expression.text,
            comment ? "  // " : "", comment ? comment : "");
  return (Operand){name, expression.varies};
}

static bool is_condition(const Index *index) {
  return index->kind == INDEX_NONNEGATIVE || index->kind == INDEX_ALL;
}

static const char *spell_sum(Hook *hook, const Index *sum) {
  Text text = {.arena = hook->emitter->arena};
  for (size_t i = 0; i < sum->part_count; i++) {
    const IndexPart part = sum->parts[i];
    const char *sign = i > 0 ? " + " : "";
    if (part.factor < 0) sign = i > 0 ? " - " : "-";
    text_append(&text, "%s%s", sign, hook_index(hook, part.index).text);
    if (llabs(part.factor) != 1) text_append(&text, " * %uu", (unsigned)llabs(part.factor));
  }
  if (sum->number) {
    text_append(&text, " %c %uu", sum->number < 0 ? '-' : '+', (unsigned)llabs(sum->number));
  }
  return text_string(&text);
}

static const char *spell_index(Hook *hook, const Index *index) {
  Arena *arena = hook->emitter->arena;
  if (index->kind == INDEX_SUM) return spell_sum(hook, index);
  if (index->kind == INDEX_ALL) {
    Text text = {.arena = arena};
    for (size_t i = 0; i < index->part_count; i++) {
      text_append(&text, "%s%s", i ? " && " : "", hook_condition(hook, index->parts[i].index).text);
    }
    return text_string(&text);
  }
  const char *operand = hook_index(hook, index->parts[0].index).text;
  switch (index->kind) {
    case INDEX_QUOTIENT:
      return arena_format(arena, "%s / %lldu", operand, (long long)index->number);
    case INDEX_REMAINDER:
      return arena_format(arena, "%s %% %lldu", operand, (long long)index->number);
    case INDEX_POSITIVE: return arena_format(arena, "uint(maximum(int(%s), 0))", operand);
    default: return arena_format(arena, "int(%s) >= 0", operand);
  }
}

/* Expressions share their parts, so each gets a name of its own. */
static Operand name_index(Hook *hook, const Index *index) {
  Arena *arena = hook->emitter->arena;
  const bool varies = index->variables & hook->varying;
  require_32_bits(arena, index->min);
  require_32_bits(arena, index->max);
  if (index->kind == INDEX_VARIABLE)
    return (Operand){hook->variable_names.items[index->number], varies};
  if (index_is_constant(index))
    return (Operand){arena_format(arena, "%uu", (unsigned)index->min), false};

  const void **slot = table_slot(arena, &hook->known, &index->id, sizeof(index->id));
  if (!*slot) {
    const Operand expression = {spell_index(hook, index), varies};
    *slot = is_condition(index) ? hook_define(hook, "bool", "inside", expression, NULL).text
                                : hook_define(hook, "uint", "at", expression, NULL).text;
  }
  return (Operand){*slot, varies};
}

Operand hook_index(Hook *hook, const Index *index) {
  Operand operand = name_index(hook, index);
  if (is_condition(index))
    operand.text = arena_format(hook->emitter->arena, "uint(%s)", operand.text);
  return operand;
}

Operand hook_condition(Hook *hook, const Index *condition) {
  if (index_is_constant(condition)) return (Operand){condition->min ? "true" : "false", false};
  return name_index(hook, condition);
}
