/* The programs that a context has in memory: those that operators use, and the few that were used
 * last, so that ever new shapes do not make it grow. Several threads may use a store. */
#ifndef FRIT_RUNTIME_PROGRAM_STORE_H
#define FRIT_RUNTIME_PROGRAM_STORE_H

#include <pthread.h>

#include "core/base/digest.h"
#include "runtime/backend.h"

typedef struct ProgramEntry {
  struct ProgramEntry *next;
  Digest key;
  size_t users;
  pthread_mutex_t lock; /* A user holds it to read or set the program. */
  Program *program;     /* NULL until it is built. */
} ProgramEntry;

typedef struct ProgramStore {
  const Backend *backend;
  Device *device;
  size_t max_unused;
  pthread_mutex_t lock;  /* Guards the list, and each entry's users. */
  ProgramEntry *entries; /* The last to be released first. */
} ProgramStore;

void program_store_open(ProgramStore *store, const Backend *backend, Device *device);
void program_store_close(ProgramStore *store);

/* Adds a user to the key's entry, which may be new. NULL when out of memory. */
ProgramEntry *program_store_acquire(ProgramStore *store, Digest key);
void program_store_release(ProgramStore *store, ProgramEntry *entry);

/* NULL for a key with no entry. The caller uses any that there is, and has seen it built. */
const Program *program_store_find(ProgramStore *store, Digest key);

#endif
