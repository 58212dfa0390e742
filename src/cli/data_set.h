/* ONNX's test layout: a folder with model.onnx, and subfolders test_data_set_N that each hold
 * input_K.pb and output_K.pb in the model's order. A model.spv may stand in its place, with a
 * constant_ID.pb beside it for each graph constant. */
#ifndef FRIT_CLI_DATA_SET_H
#define FRIT_CLI_DATA_SET_H

#include "cli/model.h"

#define DATA_SET_PREFIX "test_data_set_"

typedef struct DataSet {
  Model model;     /* Imported for this set's inputs. */
  Array *expected; /* One for each output. */
} DataSet;

/* `name` is that of one of the folder's subfolders. */
FritStatus data_set_open(DataSet *set, const char *folder, const char *name);

void data_set_release(DataSet *set);

#endif
