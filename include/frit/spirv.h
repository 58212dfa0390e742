/* SPIR-V data graphs (SPV_ARM_graph, with the TOSA.001000.1 instructions), as operator graphs.
 *
 * A module is immutable, and threads may share it. Each import makes a graph for one set of shapes,
 * which may outlive the module. */
#ifndef FRIT_SPIRV_H
#define FRIT_SPIRV_H

#include "frit/graph.h"

/* One graph entry point of a module, with its specialization constants settled. */
typedef struct FritSpirvModule FritSpirvModule;

typedef struct FritSpirvSpecialization {
  uint32_t id;   /* A SpecId. One that the module lacks is ignored. */
  uint64_t bits; /* The value, in the low bits. */
} FritSpirvSpecialization;

typedef struct FritSpirvOptions {
  size_t size;             /* sizeof(FritSpirvOptions) */
  const char *entry_point; /* By default the first. */
  const FritSpirvSpecialization *specializations;
  size_t specialization_count;
} FritSpirvOptions;

#define FRIT_SPIRV_OPTIONS(...) (&(FritSpirvOptions){.size = sizeof(FritSpirvOptions), __VA_ARGS__})

/* Read a module from a file, or from memory that is not kept. `options` may be NULL. A fault's
 * message gives the position of its instruction, in words from the start. */
FRIT_API FritStatus frit_spirv_load(const char *path, const FritSpirvOptions *options,
                                    FritSpirvModule **module);
FRIT_API FritStatus frit_spirv_parse(const void *bytes, size_t size,
                                     const FritSpirvOptions *options, FritSpirvModule **module);

FRIT_API void frit_spirv_destroy(FritSpirvModule *module);

typedef enum FritSpirvRole {
  FRIT_SPIRV_INPUT = 0,
  FRIT_SPIRV_CONSTANT = 1, /* An OpGraphConstantARM that the graph uses. */
  FRIT_SPIRV_OUTPUT = 2,
} FritSpirvRole;

/* A rank or an extent that the module leaves open. */
#define FRIT_SPIRV_UNKNOWN (-1)

/* A tensor of the graph's interface, as the module declares it. It lives as long as the module. */
typedef struct FritSpirvPort {
  const char *name; /* "input_0" and "output_0" by position, "constant_7" by `constant_id`. */
  FritType type;    /* SPIR-V's integers have no sign here, and are given as signed. */
  int32_t rank;     /* Or FRIT_SPIRV_UNKNOWN. */
  int64_t extents[FRIT_MAX_RANK]; /* Each may be FRIT_SPIRV_UNKNOWN. */
  uint32_t set;                   /* Of an input or output. */
  uint32_t binding;
  uint32_t array_element; /* In that binding. Each tensor of an array is a port. */
  uint32_t constant_id;   /* Of a constant. */
  size_t position;        /* Of the instruction that declares it, in words. */
} FritSpirvPort;

/* NULL past the last. */
FRIT_API size_t frit_spirv_port_count(const FritSpirvModule *module, FritSpirvRole role);
FRIT_API const FritSpirvPort *frit_spirv_port(const FritSpirvModule *module, FritSpirvRole role,
                                              size_t index);

/* What the caller gives for one port, and gets. */
typedef struct FritSpirvTensor {
  /* It agrees with the port, but may have strides and either sign. NULL means dense, and needs an
   * input's or constant's shape to be declared. An output is then unsigned if RESCALE says so. */
  const FritTensorDesc *desc;
  const void *data; /* A constant's. If NULL, it must be given by id to `frit_operator_prepare`. */
  FritTensorId id;  /* Set by the import. */
} FritSpirvTensor;

/* Makes a graph, which the caller destroys. Each array has an item for each port of its role, and
 * may be NULL if there is none. */
FRIT_API FritStatus frit_spirv_import(const FritSpirvModule *module, FritSpirvTensor *inputs,
                                      FritSpirvTensor *constants, FritSpirvTensor *outputs,
                                      FritOperatorGraph **graph);

#endif
