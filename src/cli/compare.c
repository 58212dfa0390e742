/* Holds results against expected ones. */
#include "cli/compare.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static bool element_matches(const Array *actual, const Array *expected, int64_t index,
                            Tolerance tolerance) {
  if (!frit_type_is_float(expected->desc.type)) {
    /* By their bytes, since a double cannot tell all 64-bit integers apart. */
    const size_t size = frit_type_size(expected->desc.type);
    const size_t offset = (size_t)index * size;
    return memcmp((char *)actual->data + offset, (char *)expected->data + offset, size) == 0;
  }
  const double found = array_get(actual, index);
  const double wanted = array_get(expected, index);
  if (isnan(wanted)) return isnan(found);
  if (isinf(wanted)) return found == wanted;
  return fabs(found - wanted) <= tolerance.absolute + tolerance.relative * fabs(wanted);
}

bool arrays_match(const char *name, const Array *actual, const Array *expected,
                  Tolerance tolerance) {
  if (!frit_desc_equal(&actual->desc, &expected->desc)) {
    char found[FRIT_DESC_TEXT_SIZE];
    char wanted[FRIT_DESC_TEXT_SIZE];
    frit_fail(FRIT_ERROR_INVALID, "output \"%s\" is %s, but %s is expected", name,
              frit_desc_format(&actual->desc, found), frit_desc_format(&expected->desc, wanted));
    return false;
  }
  const int64_t count = frit_desc_elements(&expected->desc);
  int64_t wrong = 0;
  int64_t first = 0;
  for (int64_t i = 0; i < count; i++) {
    if (!element_matches(actual, expected, i, tolerance) && wrong++ == 0) first = i;
  }
  if (wrong == 0) return true;
  frit_fail(FRIT_ERROR_INVALID,
            "output \"%s\" differs in %" PRId64 " of %" PRId64 " elements; element %" PRId64
            " is %.9g, but %.9g is expected",
            name, wrong, count, first, array_get(actual, first), array_get(expected, first));
  return false;
}
