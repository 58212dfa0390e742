/* A workload: the kernels that a graph becomes on a target, their order and their memory.
 *
 * Building one needs no device. It is immutable, may outlive its graph, and may be shared among
 * threads. Whatever its functions return lives as long as it does. */
#ifndef FRIT_WORKLOAD_H
#define FRIT_WORKLOAD_H

#include "frit/descriptor.h"
#include "frit/graph.h"
#include "frit/target.h"

typedef struct FritWorkload FritWorkload;

typedef enum FritPrecision {
  FRIT_PRECISION_EXACT = 0, /* Every tensor keeps the type that the graph gave it. */
  /* An f32 graph's contraction operands, and the results that follow from contractions, are stored
   * as f16. Inputs, outputs, scalars, masks and all arithmetic stay f32. */
  FRIT_PRECISION_F16 = 1,
} FritPrecision;

/* From text as users write it: "f32" for FRIT_PRECISION_EXACT, or "f16". */
FRIT_API FritStatus frit_precision_parse(const char *text, FritPrecision *precision);

typedef struct FritBuildOptions {
  size_t size; /* sizeof(FritBuildOptions) */
  FritPrecision precision;
  bool no_fusion; /* No kernel holds more than one operator. */
  bool no_splits; /* A long sum stays in one kernel, even if that leaves the device idle. */
  /* For the first `candidate_count` kernels of a run, the rank of the tile candidate to use. Rank 0
   * is the component's best guess, and a rank past the last means the last. */
  const uint32_t *candidates;
  size_t candidate_count;
  /* Into how many parts long sums are cut, unless `no_splits` is set. Rank 0 is the planner's
   * estimate, the others take more or fewer, and a rank past the last means the last. */
  uint32_t split_rank;
} FritBuildOptions;

#define FRIT_BUILD_OPTIONS(...) (&(FritBuildOptions){.size = sizeof(FritBuildOptions), __VA_ARGS__})

/* Plans `graph` for `target`. Reports the graph's first error, if it has one. `options` may be
 * NULL. One build of Frit always makes equal workloads of one graph, target and options. */
FRIT_API FritStatus frit_workload_build(const FritOperatorGraph *graph, const FritTarget *target,
                                        const FritBuildOptions *options, FritWorkload **workload);

/* Operators made from the workload stay usable. */
FRIT_API void frit_workload_destroy(FritWorkload *workload);

/* Writes all of the workload, its constants' data included, to a file. A failure leaves any older
 * file as it was. */
FRIT_API FritStatus frit_workload_save(const FritWorkload *workload, const char *path);

/* Reads an equal workload back, with no need of the graph. A damaged file is FRIT_ERROR_INVALID,
 * and one in another version of the format FRIT_ERROR_UNSUPPORTED. The file holds kernels, which
 * an operator runs: trust it as you would a program. */
FRIT_API FritStatus frit_workload_load(const char *path, FritWorkload **workload);

/* True when both have the same kernels, tensors and constant data. */
FRIT_API bool frit_workload_equal(const FritWorkload *a, const FritWorkload *b);

/* The target that it was built for, with defaults filled in. */
FRIT_API const FritTarget *frit_workload_target(const FritWorkload *workload);

/* What a run binds: the graph's inputs as sources and its outputs as destinations, in order. */
FRIT_API const FritTensorDescPack *frit_workload_interface(const FritWorkload *workload);

/* Where a tensor lives. Each region but the first belongs to the operator. */
typedef enum FritRegion {
  FRIT_REGION_EXTERNAL = 0, /* Bound by the host, by id. */
  FRIT_REGION_SCRATCH = 1,  /* Between the kernels of a run. */
  FRIT_REGION_CONSTANT = 2, /* Written by `prepare`, read by runs. */
  FRIT_REGION_STAGING = 3,  /* Needed only during `prepare`, and not all at once. */
} FritRegion;

/* Of a region in its buffer, and of each tensor in a region: the most that Vulkan may ask for. */
#define FRIT_REGION_ALIGNMENT 256

FRIT_API uint64_t frit_workload_region_bytes(const FritWorkload *workload, FritRegion region);

typedef struct FritTensorInfo {
  FritTensorId id; /* The graph's id for an input, output or constant; otherwise a new one. */
  const char *name;
  const FritTensorDesc *desc;
  FritRegion region;
  uint64_t offset;  /* In bytes, with the region laid out as one buffer. */
  bool is_constant; /* One of the graph's constants, which `prepare` uploads. */
  const void *data; /* Its bytes, perhaps unaligned, or NULL if they come by id at `prepare`. */
} FritTensorInfo;

/* Every tensor in memory, in order of id. Both look-ups give NULL if there is none. */
FRIT_API size_t frit_workload_tensor_count(const FritWorkload *workload);
FRIT_API const FritTensorInfo *frit_workload_tensor(const FritWorkload *workload, size_t index);
FRIT_API const FritTensorInfo *frit_workload_find_tensor(const FritWorkload *workload,
                                                         FritTensorId id);

typedef enum FritStage {
  FRIT_STAGE_RUN = 0,
  FRIT_STAGE_PREPARE = 1, /* Work that depends on constants alone. */
} FritStage;

typedef struct FritKernelInfo {
  const char *name;         /* An identifier, unique in the workload. */
  const char *component;    /* Such as "pointwise", "row", "contraction" or "custom". */
  const char *tile;         /* The component's choices, for people. */
  uint32_t candidate_count; /* The tiles that it chose among. */
  const char *cut;          /* Why it is not part of an earlier kernel, for people. */
  bool is_split;            /* It finishes a sum that the planner split. */

  /* A whole program. Its entry point is `main` in GLSL, with binding N of set 0 for slot N, and
   * `entry` in OpenCL C, with a buffer and a `ulong` byte offset as arguments 2N and 2N + 1.
   * Kernels that do the same work have the same source. */
  const char *source;
  uint32_t features;   /* The FritFeature bits that the source uses. */
  uint32_t group_size; /* Threads in a work-group, along the first axis. */
  uint32_t grid[2];    /* Work-groups along two axes. */

  /* What it reads and writes, none of them empty. The sources take the first slots, in order, and
   * the destinations the rest. */
  const FritTensorDescPack *bindings;

  /* In GLSL, bit N says that slot N is too large for a binding. The device addresses of those slots
   * are the push constants, in order. */
  uint64_t addressed_slots;

  /* The earlier kernels of its stage that must finish first, as rising indices. */
  const uint32_t *dependencies;
  size_t dependency_count;

  /* The names of the graph's operators that it holds, in the graph's order. */
  const char *const *operators;
  size_t operator_count;

  uint64_t flops; /* Arithmetic operations, a multiply-add being two. */
  uint64_t bytes; /* The size of its bindings: the least that it can move. */
} FritKernelInfo;

/* A stage's kernels, in an order that respects their dependencies. NULL past the last. */
FRIT_API size_t frit_workload_kernel_count(const FritWorkload *workload, FritStage stage);
FRIT_API const FritKernelInfo *frit_workload_kernel(const FritWorkload *workload, FritStage stage,
                                                    size_t index);

#endif
