/* The model, the device and the tuning that a command line asks for. */
#ifndef FRIT_CLI_SETUP_H
#define FRIT_CLI_SETUP_H

#include "cli/options.h"

/* Opens the model that is the first operand, and loads the inputs that are given. The device starts
 * to open meanwhile, unless there is a preset. */
FritStatus setup_open_model(const Options *options, Model *model, Device *device);

/* Opens the device with its tuning, and names it where that cannot spoil output for programs.
 * A saved workload decides the API unless a flag does. `model` may be NULL. */
FritStatus setup_open_device(const Options *options, const Model *model, Device *device);

/* Opens the model and gives it a workload: for the preset, or else for the device. */
FritStatus setup_plan_model(const Options *options, Model *model, Device *device);

/* The tuning file's path, which the caller frees, or NULL if there is no place for one. */
char *setup_tuning_path(const Options *options, const Device *device);

#endif
