/* The table of ONNX's operators. Each family has its part in a file of its own. */
#ifndef FRIT_IMPORT_ONNX_OPERATORS_OPERATORS_H
#define FRIT_IMPORT_ONNX_OPERATORS_OPERATORS_H

#include "import/onnx/attribute.h"

typedef struct Operator {
  const char *name;
  /* Returns the first output, or FRIT_NONE if it has set that itself. */
  FritValue (*import)(Node *node);
  int variant;         /* For a function that several operators share. */
  const char *refusal; /* In place of a function: why there can be none. */
} Operator;

/* Each ends with a row that has no name. */
extern const Operator ATTENTION_OPERATORS[];
extern const Operator CAST_OPERATORS[];
extern const Operator COLUMN_OPERATORS[];
extern const Operator CONSTANT_OPERATORS[];
extern const Operator CONTROL_OPERATORS[];
extern const Operator ELEMENTWISE_OPERATORS[];
extern const Operator FEATURE_OPERATORS[];
extern const Operator FUSED_ATTENTION_OPERATORS[];
extern const Operator FUSED_OPERATORS[];
extern const Operator INDEXING_OPERATORS[];
extern const Operator MOVEMENT_OPERATORS[];
extern const Operator NORMALIZATION_OPERATORS[];
extern const Operator PRODUCT_OPERATORS[];
extern const Operator QLINEAR_OPERATORS[];
extern const Operator QUANTIZATION_OPERATORS[];
extern const Operator RECURRENT_OPERATORS[];
extern const Operator REDUCTION_OPERATORS[];
extern const Operator RESIZE_OPERATORS[];
extern const Operator SAMPLING_OPERATORS[];
extern const Operator SEQUENCE_OPERATORS[];
extern const Operator SIGNAL_OPERATORS[];
extern const Operator WEIGHT_OPERATORS[];
extern const Operator WINDOW_OPERATORS[];

/* The domain of onnxruntime's own operators. */
#define MICROSOFT "com.microsoft."

#define OPERATOR(onnx_name, function, its_variant) \
  { .name = (onnx_name), .import = (function), .variant = (its_variant) }

/* Enters every row under its name. */
void operators_list(Arena *arena, Table *table);

#endif
