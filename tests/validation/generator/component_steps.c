/* A step through a custom component. */
#include "frit/custom.h"
#include "generator/steps.h"

static const char *copying_source(const Twin *x, bool reads, bool writes) {
  Case *test = x->owner;
  const char *place = "";
  for (int axis = 0; axis < x->shape.rank; axis++) {
    place = case_format(test, "%s%sposition[%d]", place, axis ? ", " : "", axis);
  }
  const char *element = reads ? case_format(test, "read_x(%s)", place) : "x";
  if (!writes) return case_format(test, "y = %s;", element);
  return case_format(test, "if (inside) write_y(%s%s%s);", place, *place ? ", " : "", element);
}

Twin *copy_by_component(Generator *generator, Twin *x) {
  const bool reads = one_in(generator, 2);
  const bool writes = one_in(generator, 3);
  const uint32_t height = one_in(generator, 4) ? 4 : 0;
  if (case_is_evaluated(generator->test)) return x; /* The host runs no component. */
  const char *source = copying_source(x, reads, writes);
  const FritValue value = frit_custom(
      graph_of(x),
      FRIT_CUSTOM_COMPONENT(.name = "copy", .source = source,
                            FRIT_CUSTOM_INPUTS({"x", x->value, (FritCustomAccess)reads}),
                            FRIT_CUSTOM_OUTPUTS({"y", NULL, (FritCustomAccess)writes}),
                            .group_size = {2 * height, height}),
      NULL);
  const char *call = case_format(x->owner, "custom(%s in groups of height %u)", source, height);
  return plain_finish(plain_reshape(x, x->shape), x->type, value, call, OPERANDS(x));
}
