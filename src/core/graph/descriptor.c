/* Tensor descriptors: their checks, sizes, equality and text. */
#include "core/graph/descriptor.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/base/arithmetic.h"
#include "core/base/sized.h"
#include "core/base/status.h"
#include "core/ir/shape.h"

/* Adds a × b to `total`, and says whether that stays in range. */
static bool add_product(int64_t *total, int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product) || product >= MAX_ELEMENTS) return false;
  *total += product;
  return *total < MAX_ELEMENTS;
}

static FritStatus check_axes(const FritTensorDesc *desc) {
  int64_t last_dense = 0;
  int64_t last_strided = 0;
  for (int axis = 0; axis < desc->rank; axis++) {
    if (desc->extents[axis] < 0 || desc->strides[axis] < 0) {
      return frit_fail(FRIT_ERROR_INVALID,
                       "axis %d has extent %" PRId64 " and stride %" PRId64
                       ", but neither may be negative",
                       axis, desc->extents[axis], desc->strides[axis]);
    }
    const int64_t steps = larger(desc->extents[axis] - 1, 0);
    if (!add_product(&last_dense, steps, last_dense + 1) ||
        !add_product(&last_strided, steps, desc->strides[axis])) {
      return frit_fail(FRIT_ERROR_INVALID, "the tensor is too large for any memory");
    }
  }
  return FRIT_OK;
}

static FritStatus check(const FritTensorDesc *desc) {
  if (!frit_type_name(desc->type)) {
    return frit_fail(FRIT_ERROR_INVALID, "%d is not an element type", (int)desc->type);
  }
  if (desc->rank < 0 || desc->rank > FRIT_MAX_RANK) {
    return frit_fail(FRIT_ERROR_INVALID, "the rank is %d, but must be from 0 to %d", desc->rank,
                     FRIT_MAX_RANK);
  }
  const uint64_t alignment = desc->alignment;
  if ((alignment & (alignment - 1)) || (alignment && alignment < frit_type_size(desc->type))) {
    return frit_fail(FRIT_ERROR_INVALID,
                     "the alignment is %" PRIu64 ", but must be a power of two, %zu or more",
                     alignment, frit_type_size(desc->type));
  }
  return check_axes(desc);
}

static void set_dense_strides(FritTensorDesc *desc) {
  int64_t stride = 1;
  for (int axis = desc->rank - 1; axis >= 0; axis--) {
    desc->strides[axis] = stride;
    stride *= larger(desc->extents[axis], 1);
  }
}

FritStatus desc_read(const FritTensorDesc *given, FritTensorDesc *desc) {
  TRY(sized_struct_read(given, "FritTensorDesc", sizeof(*desc), desc));
  if (!given) return frit_fail(FRIT_ERROR_INVALID, "the descriptor is NULL");
  TRY(refuse_later_fields(desc->reserved, sizeof(desc->reserved), "FritTensorDesc"));
  TRY(check(desc));
  bool has_strides = false;
  for (int axis = 0; axis < FRIT_MAX_RANK; axis++) {
    if (axis >= desc->rank) desc->extents[axis] = desc->strides[axis] = 0;
    if (desc->strides[axis]) has_strides = true;
  }
  if (!has_strides) set_dense_strides(desc);
  if (!desc->alignment) desc->alignment = FRIT_DEFAULT_ALIGNMENT;
  return FRIT_OK;
}

/* Each axis must step over everything that the faster axes reach. */
bool desc_is_writable(const FritTensorDesc *desc) {
  for (int axis = 0; axis < desc->rank; axis++) {
    int64_t reach = 0;
    for (int other = 0; other < desc->rank; other++) {
      if (other == axis || desc->strides[other] > desc->strides[axis]) continue;
      reach += (desc->extents[other] - 1) * desc->strides[other];
    }
    if (desc->extents[axis] > 1 && desc->strides[axis] <= reach) return !frit_desc_elements(desc);
  }
  return true;
}

FritStatus frit_desc_check(const FritTensorDesc *desc) {
  FritTensorDesc whole;
  return desc_read(desc, &whole);
}

int64_t frit_desc_elements(const FritTensorDesc *desc) {
  FritTensorDesc whole;
  if (desc_read(desc, &whole) != FRIT_OK) return 0;
  int64_t elements = 1;
  for (int axis = 0; axis < whole.rank; axis++) elements *= whole.extents[axis];
  return elements;
}

uint64_t frit_desc_bytes(const FritTensorDesc *desc) {
  FritTensorDesc whole;
  if (desc_read(desc, &whole) != FRIT_OK) return 0;
  int64_t last = 0;
  for (int axis = 0; axis < whole.rank; axis++) {
    if (whole.extents[axis] == 0) return 0;
    last += (whole.extents[axis] - 1) * whole.strides[axis];
  }
  return (uint64_t)(last + 1) * frit_type_size(whole.type);
}

int64_t frit_desc_stride(const FritTensorDesc *desc, int32_t axis) {
  FritTensorDesc whole;
  if (desc_read(desc, &whole) != FRIT_OK || axis < 0 || axis >= whole.rank) return 0;
  return whole.strides[axis];
}

void frit_desc_set_channels_last(FritTensorDesc *desc) {
  if (frit_desc_check(desc) != FRIT_OK || desc->size < sizeof(*desc)) return;
  if (desc->rank < 2) {
    set_dense_strides(desc);
    return;
  }
  int64_t stride = larger(desc->extents[1], 1);
  for (int axis = desc->rank - 1; axis >= 0; axis--) {
    desc->strides[axis] = axis == 1 ? 1 : stride;
    if (axis != 1) stride *= larger(desc->extents[axis], 1);
  }
}

/* Of descriptors from `desc_read` with one shape. The stride of a lone element means nothing. */
static bool places_equal(const FritTensorDesc *a, const FritTensorDesc *b) {
  for (int axis = 0; axis < a->rank; axis++) {
    if (a->extents[axis] > 1 && a->strides[axis] != b->strides[axis]) return !frit_desc_elements(a);
  }
  return true;
}

bool frit_desc_equal(const FritTensorDesc *a, const FritTensorDesc *b) {
  FritTensorDesc first;
  FritTensorDesc second;
  if (desc_read(a, &first) != FRIT_OK || desc_read(b, &second) != FRIT_OK) return false;
  return first.type == second.type && first.rank == second.rank &&
         !memcmp(first.extents, second.extents, sizeof(first.extents)) &&
         places_equal(&first, &second);
}

/* FRIT_DESC_TEXT_SIZE has room for two lists of the longest numbers. */
static void append_list(char *text, const char *prefix, const int64_t *numbers, int count) {
  int length = (int)strlen(text);
  length += snprintf(text + length, (size_t)(FRIT_DESC_TEXT_SIZE - length), "%s[", prefix);
  for (int i = 0; i < count; i++) {
    length += snprintf(text + length, (size_t)(FRIT_DESC_TEXT_SIZE - length), "%s%" PRId64,
                       i ? "," : "", numbers[i]);
  }
  memcpy(text + length, "]", sizeof("]"));
}

const char *frit_desc_format(const FritTensorDesc *desc, char text[FRIT_DESC_TEXT_SIZE]) {
  if (!text) return "";
  FritTensorDesc whole;
  if (desc_read(desc, &whole) != FRIT_OK) return memcpy(text, "invalid", sizeof("invalid"));
  text[0] = '\0';
  append_list(text, frit_type_name(whole.type), whole.extents, whole.rank);
  FritTensorDesc dense = whole;
  set_dense_strides(&dense);
  if (!places_equal(&whole, &dense)) append_list(text, " strides ", whole.strides, whole.rank);
  return text;
}
