/* The reading of a caller's descriptor. */
#ifndef FRIT_CORE_GRAPH_DESCRIPTOR_H
#define FRIT_CORE_GRAPH_DESCRIPTOR_H

#include "frit/descriptor.h"

/* Checks `given` and copies it, with its strides and alignment filled in and nothing past its
 * rank. */
FritStatus desc_read(const FritTensorDesc *given, FritTensorDesc *desc);

/* False if two elements of a descriptor from `desc_read` may share a place. */
bool desc_is_writable(const FritTensorDesc *desc);

#endif
