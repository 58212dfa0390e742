/* The reading of a caller's descriptor. */
#ifndef FRIT_CORE_GRAPH_DESCRIPTOR_H
#define FRIT_CORE_GRAPH_DESCRIPTOR_H

#include "frit/descriptor.h"

/* Extents, strides and element counts stay below this, so that bytes and sums of a few fit. */
#define MAX_ELEMENTS (INT64_C(1) << 56)

/* Checks `given` and copies it, with its strides and alignment filled in and nothing past its
 * rank. */
FritStatus desc_read(const FritTensorDesc *given, FritTensorDesc *desc);

/* False if two elements of a descriptor from `desc_read` may share a place. */
bool desc_is_writable(const FritTensorDesc *desc);

#endif
