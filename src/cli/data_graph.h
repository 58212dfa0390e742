/* The part of a model that is particular to SPIR-V data graphs. */
#ifndef FRIT_CLI_DATA_GRAPH_H
#define FRIT_CLI_DATA_GRAPH_H

#include "cli/model.h"

FritStatus data_graph_open(Model *model, const char *path, const char *entry_point);

/* Every constant needs its data. An input with none has the shape that the module declares. */
FritStatus data_graph_import(Model *model);

#endif
