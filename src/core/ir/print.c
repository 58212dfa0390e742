/* Prints primitives and their index expressions. */
#include "core/ir/print.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/ir/custom.h"

static void print_index(Text *text, const Index *index);

/* An expression that is part of a product or a quotient. */
static void print_factor(Text *text, const Index *index) {
  const bool is_tight = index->kind == INDEX_VARIABLE || index->kind == INDEX_POSITIVE;
  if (!is_tight) text_append(text, "(");
  print_index(text, index);
  if (!is_tight) text_append(text, ")");
}

static void print_sign(Text *text, int64_t number, bool is_first) {
  if (!is_first) text_append(text, " %c ", number < 0 ? '-' : '+');
  if (is_first && number < 0) text_append(text, "-");
}

static void print_sum(Text *text, const Index *sum) {
  for (size_t i = 0; i < sum->part_count; i++) {
    const intmax_t size = imaxabs(sum->parts[i].factor);
    print_sign(text, sum->parts[i].factor, i == 0);
    if (size != 1) text_append(text, "%jd * ", size);
    print_factor(text, sum->parts[i].index);
  }
  if (sum->number == 0 && sum->part_count > 0) return;
  print_sign(text, sum->number, sum->part_count == 0);
  text_append(text, "%jd", imaxabs(sum->number));
}

static void print_index(Text *text, const Index *index) {
  switch (index->kind) {
    case INDEX_SUM: print_sum(text, index); break;
    case INDEX_VARIABLE:
      if (index->number == LOOKUP_VARIABLE) {
        text_append(text, "lookup");
      } else {
        text_append(text, "i%" PRId64, index->number);
      }
      break;
    case INDEX_QUOTIENT:
    case INDEX_REMAINDER:
      print_factor(text, index->parts[0].index);
      text_append(text, " %c %" PRId64, index->kind == INDEX_QUOTIENT ? '/' : '%', index->number);
      break;
    case INDEX_POSITIVE:
      text_append(text, "max(");
      print_index(text, index->parts[0].index);
      text_append(text, ", 0)");
      break;
    case INDEX_NONNEGATIVE:
      print_index(text, index->parts[0].index);
      text_append(text, " >= 0");
      break;
    case INDEX_ALL:
      for (size_t i = 0; i < index->part_count; i++) {
        if (i > 0) text_append(text, " and ");
        print_index(text, index->parts[i].index);
      }
      break;
  }
}

static void print_operands(Text *text, const char *name, Value value) {
  text_append(text, "%s", name);
  for (int i = 0; i < MAX_OPERANDS && value->operands[i]; i++) {
    text_append(text, " %%%" PRIu32, value->operands[i]->id);
  }
}

static void print_view(Text *text, Value value) {
  const Value source = value->operands[VIEW_SOURCE];
  text_append(text, "view %%%" PRIu32 "[", source->id);
  for (int axis = 0; axis < source->shape.rank; axis++) {
    if (axis > 0) text_append(text, ", ");
    print_index(text, value->view->point.at[axis]);
  }
  text_append(text, "]");
  if (value->view->valid) {
    text_append(text, " if ");
    print_index(text, value->view->valid);
    text_append(text, " else %%%" PRIu32, value->operands[VIEW_OTHERWISE]->id);
  }
  if (value->operands[VIEW_LOOKUP])
    text_append(text, " with lookup %%%" PRIu32, value->operands[VIEW_LOOKUP]->id);
}

static void print_literal(Text *text, Value value) {
  if (frit_type_is_float(value->type)) {
    text_append(text, "%.9g", value->literal.real);
  } else if (type_is_signed(value->type)) {
    text_append(text, "%" PRId64, value->literal.integer);
  } else {
    text_append(text, "%" PRIu64, (uint64_t)value->literal.integer);
  }
}

static void print_reduction(Text *text, Value value) {
  text_append(text, "reduce ");
  print_operands(text, scalar_op(value->op)->name, value);
  text_append(text, " over");
  for (int axis = 0; axis < value->shape.rank; axis++) {
    if (axes_have(value->axes, axis)) text_append(text, " i%d", axis);
  }
}

static void print_definition(Text *text, Value value) {
  switch (value->kind) {
    case PRIMITIVE_INPUT: text_append(text, "input \"%s\"", value->port->name); break;
    case PRIMITIVE_CONSTANT: text_append(text, "constant \"%s\"", value->port->name); break;
    case PRIMITIVE_LITERAL: print_literal(text, value); break;
    case PRIMITIVE_POSITION: print_index(text, value->position); break;
    case PRIMITIVE_MAP:
      print_operands(text, is_custom(value) ? value->custom->name : scalar_op(value->op)->name,
                     value);
      break;
    case PRIMITIVE_OPAQUE: print_operands(text, "opaque", value); break;
    case PRIMITIVE_VIEW: print_view(text, value); break;
    case PRIMITIVE_REDUCE: print_reduction(text, value); break;
    case PRIMITIVE_CONTRACT:
      print_operands(text, "contract", value);
      text_append(text, " with batch rank %d and depth rank %d", value->contraction.batch_rank,
                  value->contraction.depth_rank);
      break;
  }
}

void program_print(Text *text, const Program *program) {
  for (size_t i = 0; i < program->primitives.count; i++) {
    const Value value = program->primitives.items[i];
    text_append(text, "%%%" PRIu32 " %s[", value->id, frit_type_name(value->type));
    for (int axis = 0; axis < value->shape.rank; axis++) {
      text_append(text, "%s%" PRId64, axis ? "," : "", value->shape.extents[axis]);
    }
    text_append(text, "] = ");
    print_definition(text, value);
    if (value->origin) text_append(text, "  # %s", value->origin->name);
    text_append(text, "\n");
  }
  for (size_t i = 0; i < program->outputs.count; i++) {
    const Output *output = &program->outputs.items[i];
    text_append(text, "output \"%s\" = %%%" PRIu32 "\n", output->port->name, output->value->id);
  }
}
