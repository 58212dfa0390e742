/* The commands. Each has a file of its name. */
#ifndef FRIT_CLI_COMMANDS_H
#define FRIT_CLI_COMMANDS_H

#include "cli/setup.h"

ExitStatus command_devices(const Options *options);
ExitStatus command_run(const Options *options);
ExitStatus command_check(const Options *options);
ExitStatus command_explain(const Options *options);
ExitStatus command_bench(const Options *options);
ExitStatus command_tune(const Options *options);
ExitStatus command_compile(const Options *options);

#endif
