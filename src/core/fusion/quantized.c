/* Takes a dequantized value apart, from the cast of its bytes upwards. */
#include "core/fusion/quantized.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "core/fusion/values.h"

enum { MAX_DEPTH = 32 }; /* Of the maps and views above that cast. */

static const Bounds unbounded = {-INFINITY, INFINITY};

static bool is_byte(Value value) { return value->type == FRIT_I8 || value->type == FRIT_U8; }

static bool widens_bytes(Value value) {
  return is_map(value, FRIT_OP_CAST) && is_byte(value->operands[0]) &&
         (type_widened(value->type) == FRIT_F32 || value->type == FRIT_I32);
}

static bool only_moves(Value value) {
  return value->kind == PRIMITIVE_VIEW && !value->operands[VIEW_OTHERWISE];
}

static double number_of(Value literal) {
  return scalar_cast(literal->literal, literal->type, FRIT_F64).real;
}

/* What is known of a value's numbers. `data` is the constant that they are, or NULL. */
static Bounds bounds_of(Value value, const Port **data) {
  while (is_map(value, FRIT_OP_IDENTITY) || widens_bytes(value) || only_moves(value)) {
    value = value->operands[0];
  }
  *data = value->kind == PRIMITIVE_CONSTANT && is_byte(value) ? value->port : NULL;
  if (value->kind == PRIMITIVE_LITERAL) {
    const double number = number_of(value);
    return number == floor(number) ? (Bounds){number, number} : unbounded;
  }
  if (!is_byte(value)) return unbounded;
  int bits = CHAR_BIT;
  if (is_map(value, FRIT_OP_SHIFT_RIGHT) && value->operands[1]->kind == PRIMITIVE_LITERAL) {
    const double shift = number_of(value->operands[1]);
    if (shift > 0 && shift < CHAR_BIT) bits -= (int)shift;
  }
  const double low = value->type == FRIT_I8 ? -ldexp(1, bits - 1) : 0;
  return (Bounds){low, low + ldexp(1, bits) - 1};
}

/* Symmetric weights come with a list of equal zero points, which must cost nothing. */
static Bounds bounds_of_zero(Value zero) {
  const Port *port = NULL;
  const Bounds bounds = bounds_of(zero, &port);
  if (!port || !port->data) return bounds;
  const char *bytes = (const char *)port->data->bytes;
  if (memcmp(bytes, bytes + 1, frit_desc_bytes(&port->desc) - 1) != 0) return bounds;
  const double number = frit_element_get(port->desc.type, bytes, 0);
  return (Bounds){number, number};
}

static Value converted(Program *program, Value value, FritType type) {
  return type_widened(value->type) == type ? value : ir_cast(program, value, type);
}

static Parameter fixed_parameter(Program *program, double number) {
  return (Parameter){ir_literal(program, FRIT_F32, &(Shape){0}, (Scalar){.real = number})};
}

/* Looks beneath the views that spread a value, to learn which axes it really has. */
static Parameter parameter_of(Program *program, Value value) {
  if (value->kind == PRIMITIVE_LITERAL) return fixed_parameter(program, number_of(value));
  Parameter parameter = {value, point_of_axes(&program->indices, &value->shape)};
  for (; only_moves(value) && !value->operands[VIEW_LOOKUP]; value = parameter.source) {
    parameter.point = point_substitute(&program->indices, &value->view->point, parameter.point.at);
    parameter.source = value->operands[VIEW_SOURCE];
  }
  return parameter;
}

bool varies_along(const Parameter *parameter, Axes axes) {
  uint64_t variables = 0;
  for (int axis = 0; axis < MAX_AXES && parameter->point.at[axis]; axis++) {
    variables |= parameter->point.at[axis]->variables;
  }
  return variables & axes;
}

Value spread_parameter(Program *program, const Parameter *parameter, const Shape *shape,
                       FritType type) {
  return ir_view(program, shape, &(View){.point = parameter->point},
                 converted(program, parameter->source, type), NULL, NULL);
}

static Quantized start_from_bytes(Program *program, Value bytes) {
  const Bounds bounds = bounds_of(bytes, &(const Port *){NULL});
  const double levels = bounds.high - bounds.low + 1;
  const double shift = bytes->type == FRIT_U8 ? floor(levels / 2) : 0;
  Quantized found = {.integers = bytes,
                     .centred = ir_cast(program, bytes, FRIT_I32),
                     .bits = bytes->kind == PRIMITIVE_LITERAL ? CHAR_BIT : ilogb(levels),
                     .zero = fixed_parameter(program, -shift),
                     .zero_bounds = {-shift, -shift}};
  if (bytes->type == FRIT_U8) {
    found.integers = ir_cast(program, map_with(program, FRIT_OP_SUB, bytes, shift), FRIT_I8);
  }
  return found;
}

static bool subtract_zero(Program *program, Value zero, Quantized *found) {
  const Bounds before = found->zero_bounds;
  if (found->scale.source || before.low != before.high) return false;
  const Bounds own = bounds_of_zero(zero);
  Parameter parameter =
      own.low == own.high ? fixed_parameter(program, own.low) : parameter_of(program, zero);
  Value centre = spread_parameter(program, &parameter, &zero->shape, FRIT_I32);
  found->centred = ir_map(program, FRIT_OP_SUB, found->centred, centre, NULL);
  parameter.source = converted(program, parameter.source, FRIT_F32);
  if (before.low != 0)
    parameter.source = map_with(program, FRIT_OP_ADD, parameter.source, before.low);
  found->zero = parameter;
  found->zero_bounds = (Bounds){own.low + before.low, own.high + before.low};
  /* An i32 that is no byte may not survive f32. */
  return zero->type != FRIT_I32 || fits_byte(found->zero_bounds);
}

/* False if the view's padding would read the parameter past its ends. */
static bool move_parameter(Program *program, const View *view, Parameter *parameter) {
  parameter->point = point_substitute(&program->indices, &parameter->point, view->point.at);
  for (int axis = 0; view->valid && axis < MAX_AXES && parameter->point.at[axis]; axis++) {
    const Index *at = parameter->point.at[axis];
    if (at->min < 0 || at->max >= parameter->source->shape.extents[axis]) return false;
  }
  return true;
}

/* Where the view pads with zeros, the integers are padded with their zero point. */
static bool follow_view(Program *program, Value value, Quantized *found) {
  const View *view = value->view;
  const Shape *shape = &value->shape;
  Value fill = value->operands[VIEW_OTHERWISE];
  if (fill && (fill->kind != PRIMITIVE_LITERAL || number_of(fill) != 0)) return false;
  if (fill && !fits_byte(found->zero_bounds)) return false;
  if (fill && !fits_bits(found->zero_bounds, found->bits)) found->bits = CHAR_BIT;
  if (!move_parameter(program, view, &found->zero) ||
      !move_parameter(program, view, &found->scale)) {
    return false;
  }
  found->integers =
      ir_view(program, shape, view, found->integers,
              fill ? spread_parameter(program, &found->zero, shape, FRIT_I8) : NULL, NULL);
  found->centred = ir_view(program, shape, view, found->centred,
                           fill ? ir_literal(program, FRIT_I32, shape, (Scalar){0}) : NULL, NULL);
  return true;
}

static bool take_apart(Program *program, Value value, Quantized *found, int depth) {
  if (widens_bytes(value)) {
    *found = start_from_bytes(program, value->operands[0]);
    return true;
  }
  const bool is_view = value->kind == PRIMITIVE_VIEW && !value->operands[VIEW_LOOKUP];
  const bool scales = is_map(value, FRIT_OP_MUL) && frit_type_is_float(value->type);
  const bool may_pass =
      is_view || scales || is_map(value, FRIT_OP_SUB) || is_map(value, FRIT_OP_IDENTITY);
  if (!may_pass || depth == MAX_DEPTH ||
      !take_apart(program, value->operands[0], found, depth + 1)) {
    return false;
  }
  if (is_view) return follow_view(program, value, found);
  if (value->op == FRIT_OP_SUB) return subtract_zero(program, value->operands[1], found);
  if (scales && found->scale.source) return false;
  if (scales) found->scale = parameter_of(program, value->operands[1]);
  return true;
}

bool find_quantized(Program *program, Value value, Quantized *found) {
  return take_apart(program, value, found, 0);
}
