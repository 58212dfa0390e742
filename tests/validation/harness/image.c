/* Layouts, poison, and the comparison of a result with the reference. */
#include "harness/image.h"

#include <string.h>

#include "reference/plain.h"

enum { ROW_GAP = 3, REPORTED_ELEMENTS = 4 };

static const unsigned char POISON[] = {0xf5, 0xff, 0xf5, 0xff, 0xf5, 0xff, 0xf5, 0xff};

/* The axis with the `place`th smallest stride. */
static int axis_in_place(Layout layout, int rank, int place) {
  if (layout == COLUMN_MAJOR) return place;
  if (layout != CHANNELS_LAST || place == rank - 1) return rank - 1 - place;
  return place == 0 ? 1 : rank - place;
}

FritTensorDesc desc_of(const Twin *twin, Layout layout) {
  FritTensorDesc desc = {.size = sizeof desc, .type = twin->type, .rank = twin->shape.rank};
  desc.alignment = layout == MISALIGNED ? bytes_of(twin->type) : FRIT_DEFAULT_ALIGNMENT;
  int64_t stride = layout == SPREAD ? 2 : 1;
  for (int place = 0; place < desc.rank; place++) {
    const int axis = axis_in_place(layout, desc.rank, place);
    desc.extents[axis] = twin->shape.at[axis];
    desc.strides[axis] = twin->count > 0 ? stride : 0;
    stride = stride * desc.extents[axis] + (layout == GAPPED && place == 0 ? ROW_GAP : 0);
  }
  return desc;
}

static size_t offset_of(const Image *image, int64_t position) {
  const Sizes point = point_at(&image->twin->shape, position);
  int64_t offset = 0;
  for (int axis = 0; axis < point.rank; axis++)
    offset += point.at[axis] * image->desc.strides[axis];
  return image->guard + (size_t)offset * bytes_of(image->desc.type);
}

Image image_of(const Twin *twin, const FritTensorDesc *desc, size_t guard, bool has_elements) {
  Image image = {.twin = twin, .desc = *desc, .guard = guard};
  const size_t end =
      twin->count ? offset_of(&image, twin->count - 1) + bytes_of(twin->type) : guard;
  image.size = end + guard;
  image.bytes = case_allocate(twin->owner, (int64_t)image.size, 1);
  for (size_t i = 0; i < image.size; i++) image.bytes[i] = POISON[i % sizeof POISON];
  for (int64_t i = 0; has_elements && i < twin->count; i++) {
    number_write(twin->type, image.bytes + offset_of(&image, i), twin->elements[i].low);
  }
  return image;
}

static bool is_right(FritType type, const unsigned char *element, Interval allowed) {
  if (is_real(type) && memcmp(element, POISON, bytes_of(type)) == 0) return false;
  const Number given = number_read(type, element);
  if (is_unknown(allowed) || (is_nan(allowed) && isnan(given))) return true;
  return allowed.low <= given && given <= allowed.high;
}

static const char *wrong_elements(const Image *image) {
  const Twin *twin = image->twin;
  const char *report = "";
  int64_t wrong = 0;
  for (int64_t i = 0; i < twin->count; i++) {
    const unsigned char *element = image->bytes + offset_of(image, i);
    const Interval allowed = rounded(twin->type, twin->elements[i]);
    if (is_right(twin->type, element, allowed) || wrong++ >= REPORTED_ELEMENTS) continue;
    const Sizes point = point_at(&twin->shape, i);
    const bool is_poison = memcmp(element, POISON, bytes_of(twin->type)) == 0;
    report = case_format(twin->owner, "%s\n  at %s: %.10Lg%s, not %.10Lg to %.10Lg", report,
                         ints_text(twin, ints_of(&point)), number_read(twin->type, element),
                         is_poison ? " (poison)" : "", allowed.low, allowed.high);
  }
  if (wrong == 0) return NULL;
  return case_format(twin->owner, "%lld of the %lld elements of v%u are wrong:%s", (long long)wrong,
                     (long long)twin->count, twin->value, report);
}

static const char *stray_write(const Image *image) {
  const Twin *twin = image->twin;
  const Image blank = image_of(twin, &image->desc, image->guard, false);
  for (int64_t i = 0; i < twin->count; i++) {
    const size_t offset = offset_of(image, i);
    memcpy(blank.bytes + offset, image->bytes + offset, bytes_of(twin->type));
  }
  for (size_t i = 0; i < image->size; i++) {
    if (image->bytes[i] == blank.bytes[i]) continue;
    return case_format(twin->owner,
                       "byte %lld from the start of v%u is no element's, and was written",
                       (long long)i - (long long)image->guard, twin->value);
  }
  return NULL;
}

const char *image_fault(const Image *image) {
  const char *fault = wrong_elements(image);
  return fault ? fault : stray_write(image);
}
