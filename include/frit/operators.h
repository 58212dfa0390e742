/* Every operator, by topic.
 *
 * Unless a function says otherwise, its operands and its result have one type. Arithmetic on f16
 * and bf16 is in f32. A pointer to options may be NULL, and an option that is zero takes its
 * default. Any tensor may be empty. */
#ifndef FRIT_OPERATORS_H
#define FRIT_OPERATORS_H

#include "frit/elementwise.h"
#include "frit/operators/encoding.h"
#include "frit/operators/movement.h"
#include "frit/operators/network.h"
#include "frit/operators/ordering.h"
#include "frit/operators/product.h"
#include "frit/operators/quantization.h"
#include "frit/operators/reduction.h"
#include "frit/operators/sampling.h"
#include "frit/operators/window.h"

#endif
