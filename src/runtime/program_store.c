/* One list, since a search of it is nothing beside compiling what it holds. */
#include "runtime/program_store.h"

#include <stdlib.h>

enum { MAX_UNUSED = 256 };

void program_store_open(ProgramStore *store, const Backend *backend, Device *device) {
  *store = (ProgramStore){.backend = backend, .device = device, .max_unused = MAX_UNUSED};
  (void)pthread_mutex_init(&store->lock, NULL);
}

static void destroy_entry(const ProgramStore *store, ProgramEntry **link) {
  ProgramEntry *entry = *link;
  *link = entry->next;
  if (entry->program) store->backend->program_destroy(store->device, entry->program);
  (void)pthread_mutex_destroy(&entry->lock);
  free(entry);
}

void program_store_close(ProgramStore *store) {
  while (store->entries) destroy_entry(store, &store->entries);
  (void)pthread_mutex_destroy(&store->lock);
}

/* The caller holds the lock. It points to NULL if the key is absent. */
static ProgramEntry **link_to(ProgramStore *store, Digest key) {
  ProgramEntry **link = &store->entries;
  while (*link && !digest_equal((*link)->key, key)) link = &(*link)->next;
  return link;
}

static ProgramEntry *create_entry(Digest key) {
  ProgramEntry *entry = malloc(sizeof(*entry));
  if (!entry) return NULL;
  *entry = (ProgramEntry){.key = key};
  (void)pthread_mutex_init(&entry->lock, NULL);
  return entry;
}

ProgramEntry *program_store_acquire(ProgramStore *store, Digest key) {
  (void)pthread_mutex_lock(&store->lock);
  ProgramEntry **link = link_to(store, key);
  if (!*link) *link = create_entry(key);
  ProgramEntry *entry = *link;
  if (entry) entry->users++;
  (void)pthread_mutex_unlock(&store->lock);
  return entry;
}

static void destroy_oldest_unused(ProgramStore *store) {
  size_t unused = 0;
  for (ProgramEntry **link = &store->entries; *link;) {
    if ((*link)->users == 0 && ++unused > store->max_unused) {
      destroy_entry(store, link);
    } else {
      link = &(*link)->next;
    }
  }
}

void program_store_release(ProgramStore *store, ProgramEntry *entry) {
  (void)pthread_mutex_lock(&store->lock);
  entry->users--;
  *link_to(store, entry->key) = entry->next;
  entry->next = store->entries;
  store->entries = entry;
  destroy_oldest_unused(store);
  (void)pthread_mutex_unlock(&store->lock);
}

const Program *program_store_find(ProgramStore *store, Digest key) {
  (void)pthread_mutex_lock(&store->lock);
  const ProgramEntry *entry = *link_to(store, key);
  (void)pthread_mutex_unlock(&store->lock);
  return entry ? entry->program : NULL;
}
