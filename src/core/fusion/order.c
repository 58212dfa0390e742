/* Keeps the program's order, but for a shortcut that follows the longer branch to which it is
 * added. That goes one contraction earlier, so that the branch takes the sum, as it does in a
 * residual block whose shortcut is no contraction. */
#include "core/fusion/order.h"

#include "core/fusion/values.h"

typedef struct Mark {
  uint32_t latest; /* The id of the last anchor that the value is, or waits for. */
  Value head;      /* The contraction in whose epilogue it can be. */
  Value before;    /* For an anchor, the one before it. */
  Value shortcut;  /* For a contraction, the one to go before it. */
  bool is_shortcut;
  bool is_wanted; /* An output needs it, and it is not yet listed. */
} Mark;

static uint32_t latest_beneath(const Mark *marks, Value value) {
  uint32_t latest = 0;
  for (int i = 0; i < MAX_OPERANDS; i++) {
    Value operand = value->operands[i];
    if (operand && marks[operand->id].latest > latest) latest = marks[operand->id].latest;
  }
  return latest;
}

/* Gives the head of a map or a view: the one of its operands' heads that will come last. */
static Value meet(Mark *marks, Value value) {
  Value last = NULL;
  for (int i = 0; i < MAX_OPERANDS && value->operands[i]; i++) {
    Value head = marks[value->operands[i]->id].head;
    if (head && (!last || head->id > last->id)) last = head;
  }
  for (int i = 0; last && i < MAX_OPERANDS && value->operands[i]; i++) {
    Value head = marks[value->operands[i]->id].head;
    if (!head || head != marks[last->id].before || marks[head->id].is_shortcut ||
        latest_beneath(marks, last) >= latest_beneath(marks, head)) {
      continue;
    }
    marks[head->id].shortcut = last;
    marks[last->id].is_shortcut = true;
    return head;
  }
  return last;
}

static Mark *mark_values(Arena *arena, const Program *program) {
  const uint32_t *readers = count_readers(arena, program);
  Mark *marks = ARENA_NEW(arena, Mark, program->primitives.count);
  Value anchor = NULL;
  for (size_t id = 0; id < program->primitives.count; id++) {
    Value value = program->primitives.items[id];
    if (!readers[id]) continue;
    marks[id] = (Mark){.is_wanted = true, .latest = latest_beneath(marks, value)};
    if (is_anchor(value) || is_call(value)) {
      marks[id].latest = value->id;
      marks[id].head = is_plain_contraction(value) && !value->is_constant ? value : NULL;
      marks[id].before = anchor;
      anchor = value;
    } else if (value->kind == PRIMITIVE_MAP ||
               (value->kind == PRIMITIVE_VIEW && value->view->is_bijective)) {
      marks[id].head = meet(marks, value);
    }
  }
  return marks;
}

static void list_value(Arena *arena, Order *order, Mark *marks, Value value) {
  if (marks[value->id].is_wanted) VECTOR_PUSH(arena, order, value);
  marks[value->id].is_wanted = false;
}

Order order_values(Arena *arena, const Program *program) {
  Mark *marks = mark_values(arena, program);
  Order order = {0};
  for (size_t id = 0; id < program->primitives.count; id++) {
    /* The shortcut takes along all before it that does not wait for this contraction. */
    for (size_t later = id + 1; marks[id].shortcut && later <= marks[id].shortcut->id; later++) {
      if (marks[later].latest != id)
        list_value(arena, &order, marks, program->primitives.items[later]);
    }
    list_value(arena, &order, marks, program->primitives.items[id]);
  }
  return order;
}
