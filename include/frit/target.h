/* What the planner knows of a device. A target is plain data: take a context's, copy it and cut it
 * down, or start from a preset and plan with no device at all. */
#ifndef FRIT_TARGET_H
#define FRIT_TARGET_H

#include "frit/types.h"

typedef enum FritDialect {
  FRIT_DIALECT_OPENCL_C = 0,
  FRIT_DIALECT_GLSL = 1,
} FritDialect;

/* What a device has beyond OpenCL 1.2 or Vulkan 1.1. Any of them may be switched off. */
typedef enum FritFeature {
  FRIT_FEATURE_NARROW_STORAGE = 1 << 0,     /* Stores of single 8-bit and 16-bit elements. */
  FRIT_FEATURE_FLOAT16 = 1 << 1,            /* Native conversion to f16, to nearest even. */
  FRIT_FEATURE_FLOAT_CONTROLS = 1 << 2,     /* A Vulkan mode that preserves NaN and infinity. */
  FRIT_FEATURE_INT64 = 1 << 3,              /* 64-bit integers. */
  FRIT_FEATURE_FLOAT64 = 1 << 4,            /* 64-bit floats. */
  FRIT_FEATURE_SUBGROUPS = 1 << 5,          /* Shuffles in full subgroups of `subgroup_size`. */
  FRIT_FEATURE_COOPERATIVE_MATRIX = 1 << 6, /* Vulkan's KHR matrices, f16 into f32. */
  FRIT_FEATURE_PTX_MMA = 1 << 7,            /* NVIDIA's mma.sync and cp.async, from OpenCL. */
  FRIT_FEATURE_PTX_WGMMA = 1 << 8,          /* NVIDIA's warpgroup products, from OpenCL. */
  FRIT_FEATURE_BUFFER_ADDRESSES = 1 << 9,   /* Vulkan tensors that are larger than a binding. */
  FRIT_FEATURE_INTEGER_DOT = 1 << 10,       /* Vulkan's dot products of four i8. */
  FRIT_FEATURE_INTEGER_MATRIX = 1 << 11,    /* Cooperative matrices also take i8 into i32. */
  FRIT_FEATURE_MATRIX_REDUCTIONS = 1 << 12, /* They can be reduced, mapped and converted. */
} FritFeature;

/* A limit that is zero is the least that the dialect's specification allows. */
typedef struct FritTarget {
  size_t size; /* sizeof(FritTarget) */
  FritDialect dialect;
  uint32_t features;             /* FritFeature bits. */
  uint32_t unit_count;           /* Multiprocessors or cores. */
  uint32_t max_group_size;       /* Threads in a work-group. */
  uint32_t max_shared_bytes;     /* Shared memory of a work-group. */
  uint32_t max_bindings;         /* Buffers of a kernel. */
  uint64_t max_binding_bytes;    /* The size of one of them. */
  uint32_t subgroup_size;        /* Needed by subgroups and by every kind of matrix unit. */
  uint32_t matrix_rows;          /* The cooperative matrix shape: M, */
  uint32_t matrix_columns;       /* N */
  uint32_t matrix_depth;         /* and K. */
  uint32_t integer_matrix_depth; /* K for i8, with the same M and N. */
  bool is_cpu;                   /* Tiles stay small, since such drivers compile slowly. */
  uint32_t unit_shared_bytes; /* Of a unit, if more than one work-group's. Only speed needs it. */
  uint32_t reserved[15];      /* Zero. Later fields go here, so that a copy is whole. */
} FritTarget;

/* A name such as "cooperative-matrix" for one feature bit, or NULL past the last. */
FRIT_API const char *frit_feature_name(FritFeature feature);

/* The presets' names, then NULL: "opencl" and "vulkan" are ordinary GPUs with no matrix units,
 * "opencl-minimum" and "vulkan-minimum" have only what the specifications promise, and
 * "opencl-h100" and "vulkan-h100" are that card. */
FRIT_API const char *frit_target_preset_name(size_t index);

/* NULL, with a message, for an unknown name. */
FRIT_API const FritTarget *frit_target_preset(const char *name);

#endif
