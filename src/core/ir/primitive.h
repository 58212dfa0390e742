/* The primitive graph. Every operator lowers to these; fusion and code generation know no more.
 *
 * A value's type says how it would be stored. In registers f16 and bf16 are f32, and only
 * FRIT_OP_CAST rounds, so a lowering computes in f32 and names its result's type last. */
#ifndef FRIT_CORE_IR_PRIMITIVE_H
#define FRIT_CORE_IR_PRIMITIVE_H

#include "core/base/blob.h"
#include "core/ir/scalar.h"
#include "core/ir/shape.h"
#include "frit/descriptor.h"

/* In a view's expressions, variable N is the view's own axis N, and this one is its `lookup`. */
enum { LOOKUP_VARIABLE = MAX_AXES };

/* A tensor of the graph's interface: an input, an output or a constant. */
typedef struct Port {
  FritTensorId id;
  const char *name;
  FritTensorDesc desc; /* With its strides and alignment filled in. */
  Blob *data;          /* A constant's bytes, or NULL if they come at `prepare`. */
} Port;

/* The user's operator that a primitive was lowered from. */
typedef struct Origin {
  uint32_t order; /* Rises with each operator. */
  const char *name;
  const char *kind; /* Frit's own word, such as "Conv": safe in source text, as `name` is not. */
} Origin;

typedef enum PrimitiveKind {
  PRIMITIVE_INPUT,
  PRIMITIVE_CONSTANT,
  PRIMITIVE_LITERAL,  /* The same number everywhere. */
  PRIMITIVE_POSITION, /* An index expression of its own axes, as a number of any type. */
  PRIMITIVE_MAP,      /* `op` of the operands, which all have its shape. */
  PRIMITIVE_VIEW,     /* `valid` ? source[point] : otherwise */
  PRIMITIVE_REDUCE,   /* `op` folded over `axes`, which stay with extent 1. */
  PRIMITIVE_CONTRACT, /* [batch, rows, depth] × [batch, columns, depth] → [batch, rows, columns] */
  PRIMITIVE_OPAQUE,   /* Numbers that a user's code gives: see custom.h. */
} PrimitiveKind;

/* Of a user's map. No other primitive has more than three. */
enum { MAX_OPERANDS = 16 };

/* A view's operands. `otherwise` and `lookup` have the view's shape, and may be NULL. */
enum { VIEW_SOURCE, VIEW_OTHERWISE, VIEW_LOOKUP };

typedef struct View {
  Point point;        /* In the source, and in its bounds wherever `valid` holds. */
  const Index *valid; /* NULL means always. */
  /* The integer operand VIEW_LOOKUP is clamped to 0 .. lookup_extent - 1. */
  int64_t lookup_extent;
  /* For a view that reads each element once: where each lands, from the source's axes. */
  bool is_bijective;
  Point inverse;
} View;

/* Whether a contraction's left operand first goes through a softmax over the depth, and which rows
 * of that then become zero. Only the planner sets this, where it finds attention. */
typedef enum Softmax {
  SOFTMAX_NONE,
  SOFTMAX_PLAIN,
  SOFTMAX_ZERO_IF_MASKED, /* Those whose scores are all -infinity. */
  SOFTMAX_ZERO_IF_NAN,    /* Those that the softmax makes NaN. */
  /* The sums are left undivided, and the last two columns give way to the best score and to the
   * total of the weights, so that parts of the depth can be joined. */
  SOFTMAX_PARTIAL,
} Softmax;

/* How many axes each part of a contraction has. The last depth axis should be the one that is
 * worth having contiguous, such as a convolution's channels. */
typedef struct Contraction {
  int batch_rank;
  int row_rank;
  int column_rank;
  int depth_rank;
  Softmax softmax;
  bool widens; /* Its operands are i8, and its sums i32. */
} Contraction;

typedef struct Custom Custom;
typedef struct Primitive Primitive;
typedef const Primitive *Value;

struct Primitive {
  PrimitiveKind kind;
  uint32_t id; /* Its place in the program, after its operands. */
  FritType type;
  Shape shape;
  Value operands[MAX_OPERANDS]; /* NULL where unused. */
  const Origin *origin;         /* NULL for an input or a constant. */
  bool is_result;               /* What its operator returns, not one of its temporaries. */
  bool is_constant;             /* It depends on no input, and on nothing deferred. */
  bool is_deferred;             /* Each run computes it, though `prepare` could. */
  bool is_score; /* It leads to such a softmax, and only that contraction's kernel computes it. */
  bool finishes_split; /* It joins the parts of a long sum that the planner split. */
  FritOp op;           /* Of a map or a reduction. */
  union {
    const Port *port;
    Scalar literal;
    const Index *position;
    const View *view;
    Axes axes;
    Contraction contraction;
    struct {
      const Custom *custom;
      int output; /* Which of that component's this is. */
    };
  };
};

typedef struct Output {
  const Port *port;
  Value value;
} Output;

/* Starts as `{.arena = arena, .indices = {.arena = arena}}`. */
typedef struct Program {
  Arena *arena;
  IndexPool indices;
  const Origin *origin; /* Given to each new primitive. */
  VECTOR(Primitive *) primitives;
  VECTOR(const Port *) inputs;
  VECTOR(Output) outputs;
} Program;

/* Appends a copy of `primitive`, whose id, origin and `is_constant` it sets. Every constructor
 * below goes through here, and a primitive that breaks a rule above fails the arena. */
Value program_add(Program *program, const Primitive *primitive);

/* Says that `value` is what the present operator returns. */
void program_mark_result(Program *program, Value value);

/* The user's name for an input or a constant, or for the operator that a value comes from. */
const char *value_name(Value value);

Value ir_input(Program *program, const Port *port);
Value ir_constant(Program *program, const Port *port);
Value ir_literal(Program *program, FritType type, const Shape *shape, Scalar number);
Value ir_position(Program *program, FritType type, const Shape *shape, const Index *position);

/* Operands past the operation's arity are NULL. The result is bool for a test, and otherwise has
 * the last operand's type, widened to f32 from f16 or bf16. */
Value ir_map(Program *program, FritOp op, Value a, Value b, Value c);

/* The same numbers, to be stored as `type`, which has the same arithmetic. Always a new value. */
Value ir_store_as(Program *program, Value value, FritType type);

/* Converts, and rounds even in registers. */
Value ir_cast(Program *program, Value value, FritType type);

/* Between f32 and u32, or f64 and u64. */
Value ir_bit_cast(Program *program, Value value, FritType type);

/* The general view, which has its source's type. */
Value ir_view(Program *program, const Shape *shape, const View *view, Value source, Value otherwise,
              Value lookup);

/* Axis N of the result is axis `order[N]` of the source. */
Value ir_transpose(Program *program, Value source, const int *order);
Value ir_reshape(Program *program, Value source, const Shape *shape);

/* Last axes are aligned, and an axis that is missing or has extent 1 repeats. */
Value ir_broadcast(Program *program, Value source, const Shape *shape);

/* `rest`, with `source` in place of its elements from `first` on along `axis`. */
Value ir_place(Program *program, Value source, int axis, int64_t first, Value rest);

/* `extent` elements along `axis`: the source from `first` on, and `fill` around it. */
Value ir_surround(Program *program, Value source, int axis, int64_t first, int64_t extent,
                  Scalar fill);

/* The source's axis that a view passes on, untouched, as its own `axis`; or -1. */
int passed_axis(Value value, int axis);

/* The same view of another source, which differs in the extent that passes on as `axis`. */
Value ir_repeat_view(Program *program, Value view, Value source, int axis);

/* `op` is FRIT_OP_ADD, _MUL, _MAX or _MIN. The result's type is widened as a map's is. */
Value ir_reduce(Program *program, FritOp op, Value source, Axes axes);

/* Operands round to their type where matrix units take them. The sums are widened. */
Value ir_contract(Program *program, Value a, Value b, Contraction contraction);

/* The number of elements in each part of a contraction. */
typedef struct ContractionSize {
  int64_t batch;
  int64_t rows;
  int64_t columns;
  int64_t depth;
} ContractionSize;

ContractionSize contraction_size(Value a, Value b, Contraction contraction);

#endif
