/* Custom components: operators whose kernel code the user writes, once for both dialects.
 * docs/custom-components.md describes that code's language and names.
 *
 * A component is plain data for one use of an operator. The function that fills it in has the
 * target, its own attributes and, from `frit_value_desc`, the shapes, and may go by any of them.
 *
 * Every name here is a letter and then letters, digits or underscores. */
#ifndef FRIT_CUSTOM_H
#define FRIT_CUSTOM_H

#include "frit/graph.h"

/* Of a component's inputs, objects and run-time parameters in all; and of its outputs. */
#define FRIT_CUSTOM_MAX_TENSORS 16

typedef enum FritCustomAccess {
  /* The code has one element, in a variable of the tensor's name. All automatic outputs have one
   * shape, to which the automatic inputs broadcast. */
  FRIT_CUSTOM_AUTOMATIC = 0,
  /* The code calls `read_NAME(i, j, …)` or `write_NAME(i, j, …, value)`. It must write every
   * element of an output, each from one thread. */
  FRIT_CUSTOM_DEFINITIONS_ONLY = 1,
} FritCustomAccess;

typedef struct FritCustomInput {
  const char *name;
  FritValue value;
  FritCustomAccess access;
} FritCustomInput;

typedef struct FritCustomOutput {
  const char *name;
  /* Its type and shape. With NULL it has the first input's type, and the shape that the automatic
   * inputs broadcast to or, if there are none, the first input's. */
  const FritTensorDesc *desc;
  FritCustomAccess access;
} FritCustomOutput;

/* A number that the code has by name. */
typedef struct FritCustomParameter {
  const char *name;
  FritType type;
  double number; /* Built into the kernel, as a macro. */
  /* In place of that, a value of one element, which each run reads. Make it an input of the graph,
   * or a part of one, to set it at run time. */
  FritValue value;
} FritCustomParameter;

/* Read-only data that belongs to the component, such as a table. The code calls `read_NAME`. */
typedef struct FritCustomObject {
  const char *name;
  FritType type;
  FritInts extents;
  const void *data; /* Dense. */
} FritCustomObject;

/* An array that the threads of a work-group share. */
typedef struct FritCustomShared {
  const char *name;
  FritType type; /* Of 32 or 64 bits. */
  uint32_t count;
} FritCustomShared;

/* A component has a kernel of its own if it has a definitions-only output, a shared variable, a
 * grid or a group size, or uses subgroups. Any other is elementwise, and fuses as such operators
 * do. */
typedef struct FritCustomComponent {
  size_t size;             /* sizeof(FritCustomComponent) */
  const char *name;        /* For compile errors, and for the operator. */
  const char *source;      /* The statements that each thread runs. */
  const char *definitions; /* Functions, structs and macros for those, or NULL. */

  const FritCustomInput *inputs;
  size_t input_count;
  const FritCustomOutput *outputs;
  size_t output_count;
  const FritCustomParameter *parameters;
  size_t parameter_count;
  const FritCustomObject *objects;
  size_t object_count;
  const FritCustomShared *shared;
  size_t shared_count;

  /* Work-groups, and the threads of each, along up to three axes. By default there is one axis,
   * and a thread for each element of the automatic tensors or, with none, of the first output. */
  uint32_t grid[3];
  uint32_t group_size[3];

  /* FritFeature bits that the code needs beyond its tensors' types: INT64, FLOAT64, SUBGROUPS. */
  uint32_t features;

  /* Roughly its instructions for one element, by default 16. The planner weighs this when it could
   * compute an element again instead of storing it. */
  uint32_t cost;
} FritCustomComponent;

/* A component written in place, and its lists. C only.
 *
 *   FRIT_CUSTOM_COMPONENT(.name = "square", .source = "y = x * x;",
 *                         FRIT_CUSTOM_INPUTS({"x", x}), FRIT_CUSTOM_OUTPUTS({"y"})) */
#define FRIT_CUSTOM_COMPONENT(...) \
  (&(FritCustomComponent){.size = sizeof(FritCustomComponent), __VA_ARGS__})
#define FRIT_CUSTOM_LIST(Type, items, count, ...) \
  .items = (const Type[]){__VA_ARGS__}, .count = sizeof((const Type[]){__VA_ARGS__}) / sizeof(Type)
#define FRIT_CUSTOM_INPUTS(...) FRIT_CUSTOM_LIST(FritCustomInput, inputs, input_count, __VA_ARGS__)
#define FRIT_CUSTOM_OUTPUTS(...) \
  FRIT_CUSTOM_LIST(FritCustomOutput, outputs, output_count, __VA_ARGS__)
#define FRIT_CUSTOM_PARAMETERS(...) \
  FRIT_CUSTOM_LIST(FritCustomParameter, parameters, parameter_count, __VA_ARGS__)
#define FRIT_CUSTOM_OBJECTS(...) \
  FRIT_CUSTOM_LIST(FritCustomObject, objects, object_count, __VA_ARGS__)
#define FRIT_CUSTOM_SHARED(...) \
  FRIT_CUSTOM_LIST(FritCustomShared, shared, shared_count, __VA_ARGS__)

/* Adds the component, all of which it copies, and returns its first output. `outputs` receives them
 * all, unless it is NULL.
 *
 * `frit_workload_build` refuses a component that is beyond its target. `frit_operator_create`
 * compiles the code, and an error's message has "NAME:LINE" for a line of `source` and
 * "NAME.definitions:LINE" for one of `definitions`. */
FRIT_API FritValue frit_custom(FritOperatorGraph *graph, const FritCustomComponent *component,
                               FritValue *outputs);

#endif
