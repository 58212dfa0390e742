/* A context's compiled programs. Each distinct source is compiled once, and lasts as long as the
 * context. Several threads may ask at once. */
#ifndef FRIT_RUNTIME_PROGRAMS_H
#define FRIT_RUNTIME_PROGRAMS_H

#include "runtime/survey.h"

typedef struct Programs Programs;

FritStatus programs_create(const Candidate *candidate, Device *device,
                           const FritContextOptions *options, Programs **programs);
void programs_destroy(Programs *programs);

/* NULL if nothing is kept on disk. */
const char *programs_cache_dir(const Programs *programs);

/* Compiles what is new in both stages of the workload, on all the host's cores. */
FritStatus programs_compile(Programs *programs, const FritWorkload *workload);

/* The program of a kernel, compiled now if it is new. */
FritStatus programs_get(Programs *programs, const FritKernelInfo *kernel, const Program **program);

#endif
