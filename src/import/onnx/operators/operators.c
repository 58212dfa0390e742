/* The families of operators, and those operators that cannot be compiled ahead of their data. */
#include "import/onnx/operators/operators.h"

static const char RANDOM[] = "random numbers";
static const char STRINGS[] = "strings";
static const char DATA_SHAPE[] = "a shape that depends on data";

static const Operator REFUSED_OPERATORS[] = {
    {"Bernoulli", .refusal = RANDOM},         {"Multinomial", .refusal = RANDOM},
    {"RandomNormal", .refusal = RANDOM},      {"RandomNormalLike", .refusal = RANDOM},
    {"RandomUniform", .refusal = RANDOM},     {"RandomUniformLike", .refusal = RANDOM},
    {"RegexFullMatch", .refusal = STRINGS},   {"StringConcat", .refusal = STRINGS},
    {"StringNormalizer", .refusal = STRINGS}, {"StringSplit", .refusal = STRINGS},
    {"ImageDecoder", .refusal = DATA_SHAPE},  {"NonMaxSuppression", .refusal = DATA_SHAPE},
    {"Unique", .refusal = DATA_SHAPE},        {0},
};

static const Operator *const FAMILIES[] = {
    ATTENTION_OPERATORS, CAST_OPERATORS,        COLUMN_OPERATORS,       CONSTANT_OPERATORS,
    CONTROL_OPERATORS,   ELEMENTWISE_OPERATORS, FEATURE_OPERATORS,      FUSED_ATTENTION_OPERATORS,
    FUSED_OPERATORS,     INDEXING_OPERATORS,    MOVEMENT_OPERATORS,     NORMALIZATION_OPERATORS,
    PRODUCT_OPERATORS,   QLINEAR_OPERATORS,     QUANTIZATION_OPERATORS, RECURRENT_OPERATORS,
    REDUCTION_OPERATORS, REFUSED_OPERATORS,     RESIZE_OPERATORS,       SAMPLING_OPERATORS,
    SEQUENCE_OPERATORS,  SIGNAL_OPERATORS,      WEIGHT_OPERATORS,       WINDOW_OPERATORS,
};

void operators_list(Arena *arena, Table *table) {
  for (size_t i = 0; i < COUNT_OF(FAMILIES); i++) {
    for (const Operator *row = FAMILIES[i]; row->name; row++) {
      *name_slot(arena, table, row->name) = row;
    }
  }
}
