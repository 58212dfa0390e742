/* The inside of a context, for the objects that belong to one. */
#ifndef FRIT_RUNTIME_CONTEXT_H
#define FRIT_RUNTIME_CONTEXT_H

#include <stdatomic.h>

#include "runtime/programs.h"
#include "runtime/survey.h"
#include "runtime/timeline.h"

struct FritContext {
  atomic_size_t owners; /* The user, and each tensor, operator and event. */
  Survey survey;
  const Candidate *chosen;
  const Backend *backend;
  Device *device;
  Log log;
  Programs programs;
  Recorder recorder;
  atomic_uint_least64_t last_serial;

  pthread_mutex_t lenders_lock;
  struct Constants *lenders; /* Those of its operators that have been prepared. */
};

/* `frit_context_destroy` releases. */
FritContext *context_retain(FritContext *context);

/* A number above zero that the context has never given before. */
uint64_t context_new_serial(FritContext *context);

/* A context on the one device of a host's driver, which it takes over even if it fails. */
FritStatus context_adopt(const Backend *backend, Driver *driver, const FritContextOptions *options,
                         FritContext **context);

/* Refuses NULL, and a context of the other API. */
FritStatus context_check_api(const FritContext *context, FritApi api);

#endif
