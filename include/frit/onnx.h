/* ONNX models, as operator graphs.
 *
 * A model is immutable, and threads may share it. Each import makes a graph for one set of input
 * shapes, which shares the weights that the model holds, and may outlive it. */
#ifndef FRIT_ONNX_H
#define FRIT_ONNX_H

#include "frit/descriptor.h"
#include "frit/graph.h"
#include "frit/target.h"

typedef struct FritOnnxModel FritOnnxModel;

/* Reads a model. Weights in external files are read at each import, and must lie inside the model's
 * folder. A damaged file is FRIT_ERROR_INVALID. A model with an input or output that no descriptor
 * can describe, such as a string or a sequence, is FRIT_ERROR_UNSUPPORTED. */
FRIT_API FritStatus frit_onnx_load(const char *path, FritOnnxModel **model);

/* The same from memory, which is not kept. Such a model can have no external weights. */
FRIT_API FritStatus frit_onnx_parse(const void *bytes, size_t size, FritOnnxModel **model);

/* Stands for a file of external weights. */
typedef struct FritOnnxFile {
  const char *location; /* As the model names it. */
  const void *data;
  size_t size;
} FritOnnxFile;

/* The same with its external weights in memory too. `files` and all that they point to are not
 * copied, and must last as long as the model. */
FRIT_API FritStatus frit_onnx_parse_with_files(const void *bytes, size_t size,
                                               const FritOnnxFile *files, size_t file_count,
                                               FritOnnxModel **model);

FRIT_API void frit_onnx_destroy(FritOnnxModel *model);

/* A rank or an extent that the model leaves open. */
#define FRIT_ONNX_UNKNOWN (-1)

/* An input or output, as the model declares it. It lives as long as the model.
 *
 * An element of a type that Frit lacks, with 8 bits or fewer, takes a byte: an integer's value as
 * FRIT_I8 or FRIT_U8, or a float's bits as FRIT_U8. */
typedef struct FritOnnxPort {
  const char *name;
  FritType type;
  int32_t rank;                          /* Or FRIT_ONNX_UNKNOWN. */
  int64_t extents[FRIT_MAX_RANK];        /* Each may be FRIT_ONNX_UNKNOWN. */
  const char *dimensions[FRIT_MAX_RANK]; /* An unknown extent's name, such as "batch", or NULL. */
  int32_t data_type;                     /* ONNX's `DataType` number. */
} FritOnnxPort;

/* In the model's order, and NULL past the last. An input that has an initializer is not among
 * these. */
FRIT_API size_t frit_onnx_input_count(const FritOnnxModel *model);
FRIT_API const FritOnnxPort *frit_onnx_input(const FritOnnxModel *model, size_t index);
FRIT_API size_t frit_onnx_output_count(const FritOnnxModel *model);
FRIT_API const FritOnnxPort *frit_onnx_output(const FritOnnxModel *model, size_t index);

/* The inputs that have an initializer, likewise. Each is that constant unless the caller gives it.
 * Before IR version 4 every initializer was listed as an input, so such a model has none. */
FRIT_API size_t frit_onnx_optional_input_count(const FritOnnxModel *model);
FRIT_API const FritOnnxPort *frit_onnx_optional_input(const FritOnnxModel *model, size_t index);

/* What the caller knows of one input, which may be an optional one. */
typedef struct FritOnnxInput {
  const char *name;
  const FritTensorDesc *desc; /* Must agree with the port. Its shape binds the port's dimensions. */
  const void *data;           /* Optional: the input becomes a constant if this decides a shape. */
} FritOnnxInput;

typedef struct FritOnnxDimension {
  const char *name;
  int64_t extent;
} FritOnnxDimension;

/* Together these must settle every extent of every input. */
typedef struct FritOnnxOptions {
  size_t size; /* sizeof(FritOnnxOptions) */
  const FritOnnxInput *inputs;
  size_t input_count;
  const FritOnnxDimension *dimensions;
  size_t dimension_count;
  int64_t default_extent;  /* For what neither settles. Zero makes that an error. */
  FritTensorId *given_ids; /* If set, it gets an id for each of `inputs`, as `input_ids` does. */
} FritOnnxOptions;

#define FRIT_ONNX_OPTIONS(...) (&(FritOnnxOptions){.size = sizeof(FritOnnxOptions), __VA_ARGS__})

/* Makes a graph, which the caller destroys. `options` may be NULL.
 *
 * `input_ids` and `output_ids` get an id for each port, in the model's order; either may be NULL.
 * An input that became a constant gets 0: the graph is then right for that value alone.
 *
 * FRIT_ERROR_UNSUPPORTED comes with one message that lists all that Frit cannot run. */
FRIT_API FritStatus frit_onnx_import(const FritOnnxModel *model, const FritOnnxOptions *options,
                                     FritOperatorGraph **graph, FritTensorId *input_ids,
                                     FritTensorId *output_ids);

/* `node` is a position in the model's graph. `reason` is valid during the call. */
typedef void FritOnnxRefusalFunction(size_t node, const char *reason, void *user_data);

/* For a host that runs the other nodes itself: tells it of each node that Frit cannot run on
 * `target`. No inputs are needed. Open extents are guessed, and after a refused node the survey
 * goes on with the types and shapes that the model declares for that node's outputs. A node is also
 * refused if an input of more than 16 elements would have to become a constant for it. */
FRIT_API FritStatus frit_onnx_survey(const FritOnnxModel *model, const FritTarget *target,
                                     FritOnnxRefusalFunction *on_refusal, void *user_data);

/* The type for one of ONNX's `DataType` numbers, or FRIT_ERROR_UNSUPPORTED if Frit lacks it. */
FRIT_API FritStatus frit_onnx_type(int32_t data_type, FritType *type);

/* A dense tensor on the host, from a TensorProto file such as a test folder's `input_0.pb`.
 * Narrow elements are bytes, as a port's are. */
typedef struct FritOnnxTensor FritOnnxTensor;

FRIT_API FritStatus frit_onnx_tensor_load(const char *path, FritOnnxTensor **tensor);
FRIT_API void frit_onnx_tensor_destroy(FritOnnxTensor *tensor);

/* These live as long as the tensor. */
FRIT_API const FritTensorDesc *frit_onnx_tensor_desc(const FritOnnxTensor *tensor);
FRIT_API const void *frit_onnx_tensor_data(const FritOnnxTensor *tensor);

#endif
