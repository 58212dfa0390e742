/* Takes a dequantized value apart, from the cast of its bytes upwards. */
#include "core/fusion/quantized.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "core/fusion/rewrite.h"

enum { MAX_DEPTH = 32, WORD_BITS = 32, F32_FRACTION_BITS = 23, F32_EXPONENT_BIAS = 127 };

static const Bounds unbounded = {-INFINITY, INFINITY};

static bool is_byte(Value value) { return value->type == FRIT_I8 || value->type == FRIT_U8; }
static bool is_map(Value value, FritOp op) {
  return value->kind == PRIMITIVE_MAP && value->op == op;
}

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

static Value literal_like(Program *program, Value like, double number) {
  return ir_literal(program, like->type, &like->shape, scalar_of(like->type, number));
}

static Value map_with(Program *program, FritOp op, Value value, double number) {
  return ir_map(program, op, value, literal_like(program, value, number), NULL);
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

Value deferred_map(Program *program, FritOp op, Value a, Value b) {
  return program_add(program, &(Primitive){.kind = PRIMITIVE_MAP,
                                           .type = type_widened(a->type),
                                           .shape = a->shape,
                                           .operands = {a, b},
                                           .op = op,
                                           .is_deferred = true});
}

/* The last axis that has more than one element. */
static int packed_axis(const Shape *shape) {
  int axis = shape->rank - 1;
  while (axis > 0 && shape->extents[axis] == 1) axis--;
  return axis;
}

/* Unsigned fields in words: the word that holds each, and how far up it lies there. */
typedef struct Fields {
  Value words;
  const Index *shift;
  int bits;
} Fields;

static Value position_in(Program *program, Fields fields, const Index *position) {
  return ir_position(program, FRIT_U32, &fields.words->shape, position);
}

/* Each field, `height` bits up in a word that is otherwise clear. */
static Value isolate(Program *program, Fields fields, const Index *height) {
  const Index *drop = index_subtract(&program->indices, fields.shift, height);
  Value moved =
      deferred_map(program, FRIT_OP_SHIFT_RIGHT, fields.words, position_in(program, fields, drop));
  Value ones = literal_like(program, moved, ldexp(1, fields.bits) - 1);
  Value mask =
      ir_map(program, FRIT_OP_SHIFT_LEFT, ones, position_in(program, fields, height), NULL);
  return ir_map(program, FRIT_OP_AND, moved, mask, NULL);
}

/* fields - zero, for whole f32 zeros. Under the right exponent a field's bits are already a float's
 * units, so it needs no conversion, and half a word needs no shift. */
static Value centre_as_floats(Program *program, Fields fields, Value zero) {
  IndexPool *pool = &program->indices;
  const Index *height = index_modulo(pool, fields.shift, WORD_BITS / 2);
  const Index *exponent = index_affine(pool, height, -1, F32_EXPONENT_BIAS + F32_FRACTION_BITS);
  Value base =
      position_in(program, fields, index_affine(pool, exponent, 1 << F32_FRACTION_BITS, 0));
  Value raised = ir_map(program, FRIT_OP_OR, isolate(program, fields, height), base, NULL);
  Value excess = deferred_map(program, FRIT_OP_ADD, ir_bit_cast(program, base, FRIT_F32), zero);
  return ir_map(program, FRIT_OP_SUB, ir_bit_cast(program, raised, FRIT_F32), excess, NULL);
}

/* Stores unsigned fields of `bits` in words along `axis`, and gives them back in each run. The
 * lanes of a hook then share one load. */
static Fields through_words(Program *program, Value fields, int axis, int bits) {
  IndexPool *pool = &program->indices;
  const int count = WORD_BITS / bits;
  Shape shape = fields->shape;
  shape.extents[axis] /= count;
  Value words = ir_literal(program, FRIT_U32, &shape, (Scalar){0});
  for (int i = 0; i < count; i++) {
    View every = {.point = point_of_axes(pool, &shape)};
    every.point.at[axis] = index_affine(pool, every.point.at[axis], count, i);
    Value field = ir_view(program, &shape, &every, fields, NULL, NULL);
    words = ir_map(program, FRIT_OP_OR, words,
                   map_with(program, FRIT_OP_SHIFT_LEFT, field, i * bits), NULL);
  }

  View holding = {.point = point_of_axes(pool, &fields->shape)};
  const Index *shift =
      index_affine(pool, index_modulo(pool, holding.point.at[axis], count), bits, 0);
  holding.point.at[axis] = index_divide(pool, holding.point.at[axis], count);
  return (Fields){ir_view(program, &fields->shape, &holding, words, NULL, NULL), shift, bits};
}

Value widen_in_each_run(Program *program, const Quantized *constant, FritType type) {
  Value integers = constant->integers;
  const Shape *shape = &integers->shape;
  const int axis = packed_axis(shape);
  const int bits = constant->bits;
  const bool packs =
      bits < CHAR_BIT && shape->rank > 0 && shape->extents[axis] % (WORD_BITS / bits) == 0;
  const double half = ldexp(1, bits - 1);
  const bool has_whole_floats = type == FRIT_F32 && fits_byte(constant->zero_bounds);
  Parameter zero = constant->zero;
  if (packs) zero.source = map_with(program, FRIT_OP_ADD, zero.source, half);
  if (has_whole_floats) zero.source = ir_store_as(program, zero.source, FRIT_F16);
  Value zeros = spread_parameter(program, &zero, shape, type);

  if (packs) {
    Value raised = ir_cast(program, map_with(program, FRIT_OP_ADD, integers, half), FRIT_U32);
    const Fields fields = through_words(program, raised, axis, bits);
    if (has_whole_floats) return centre_as_floats(program, fields, zeros);
    integers = isolate(program, fields, index_constant(&program->indices, 0));
  } else {
    integers =
        deferred_map(program, FRIT_OP_IDENTITY, ir_store_as(program, integers, FRIT_I8), NULL);
  }
  Value wide = ir_cast(program, integers, type);
  if (!packs && is_nought(constant->zero_bounds)) return wide;
  return ir_map(program, FRIT_OP_SUB, wide, zeros, NULL);
}
