/* A model as the command runs it: a graph or a workload, with host arrays for its inputs and
 * outputs. */
#ifndef FRIT_CLI_MODEL_H
#define FRIT_CLI_MODEL_H

#include "cli/array.h"

#define SAVED_SUFFIX ".frit"

typedef struct Port {
  char *name;
  FritTensorId id; /* 0 for an input that became a constant. */
  Array array;     /* An input's data, or an output's latest result. */
  FritType type;   /* As the model declares it. */
} Port;

typedef struct Model {
  FritOnnxModel *onnx; /* At most one of these two is set, and the first only until the import. */
  FritSpirvModule *spirv;
  FritOperatorGraph *graph;
  FritWorkload *workload; /* If it has been planned already, as a saved one has. */
  Port *inputs;
  size_t input_count;
  size_t optional_count; /* Of the inputs after those, which have initializers and are not given. */
  Port *outputs;
  size_t output_count;
  Port *constants; /* Those whose data a SPIR-V module leaves out. */
  size_t constant_count;
} Model;

/* Reads the file and names the ports. There is no graph until the inputs' shapes are known.
 * `entry_point` is a SPIR-V module's, or NULL. */
FritStatus model_open(Model *model, const char *path, const char *entry_point);

/* Gives the graph constant with this id the data of a .npy or .pb file. */
FritStatus model_load_constant(Model *model, const char *id, const char *path);

/* Gives an input the data of a .npy or .pb file. `pair` is NAME=FILE. */
FritStatus model_load_input(Model *model, const char *pair);

/* Fails, naming them, if any inputs have no data. */
FritStatus model_require_inputs(const Model *model);

/* Makes the graph. An extent that neither an input's data nor a dimension settles is 1. For a saved
 * workload, checks that the inputs fit. */
FritStatus model_import(Model *model, const FritOnnxDimension *dimensions, size_t dimension_count);

/* Gives random data to the graph's inputs that have none. */
void model_make_up_inputs(Model *model);

void model_print_inputs(const Model *model);

/* Destroys the graph or workload, and leaves the ports. */
void model_drop_weights(Model *model);

void model_release(Model *model);

#endif
