/* Looks for a program in memory, then on disk, and only then compiles it. */
#include "runtime/programs.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/base/arithmetic.h"
#include "core/base/status.h"
#include "core/base/table.h"
#include "runtime/disk_cache.h"

enum {
  MAX_THREADS = 32,
  COMPILER_STACK_BYTES = 8 << 20, /* Compilers recurse deeply, and some C libraries give little. */
};

typedef struct Entry {
  struct Entry *next;
  CacheKey key;
  pthread_mutex_t lock; /* Held while the program is built. */
  Program *program;
} Entry;

struct Programs {
  const Backend *backend;
  Device *device;
  CacheKey device_key;
  DiskCache disk;

  pthread_mutex_t lock; /* Guards the rest. */
  Arena arena;
  Table table;
  Entry *entries;
};

static CacheKey add_text(CacheKey key, const char *text) {
  return cache_key_add(key, text, strlen(text));
}

static CacheKey device_key(const Candidate *candidate) {
  CacheKey key = add_text((CacheKey){0}, FRIT_VERSION);
  key = add_text(key, frit_api_name(candidate->info.api));
  key = add_text(key, candidate->description.name);
  key = add_text(key, candidate->description.driver);
  return add_text(key, candidate->description.compiler);
}

static CacheKey kernel_key(const Programs *programs, const FritKernelInfo *kernel) {
  const uint32_t options[] = {kernel->features, kernel->group_size,
                              pack_slot_count(kernel->bindings)};
  return add_text(cache_key_add(programs->device_key, options, sizeof(options)), kernel->source);
}

FritStatus programs_create(const Candidate *candidate, Device *device,
                           const FritContextOptions *options, Programs **programs) {
  Programs *made = calloc(1, sizeof(*made));
  if (!made) return no_host_memory();
  made->backend = candidate->backend;
  made->device = device;
  made->device_key = device_key(candidate);
  disk_cache_open(&made->disk, options);
  (void)pthread_mutex_init(&made->lock, NULL);
  *programs = made;
  return FRIT_OK;
}

void programs_destroy(Programs *programs) {
  if (!programs) return;
  for (Entry *entry = programs->entries; entry; entry = entry->next) {
    if (entry->program) programs->backend->program_destroy(programs->device, entry->program);
    (void)pthread_mutex_destroy(&entry->lock);
  }
  (void)pthread_mutex_destroy(&programs->lock);
  arena_release(&programs->arena);
  free(programs);
}

const char *programs_cache_dir(const Programs *programs) {
  return disk_cache_is_on(&programs->disk) ? programs->disk.folder : NULL;
}

/* NULL when out of memory. The caller holds the lock. */
static Entry *intern_entry(Programs *programs, CacheKey key) {
  if (setjmp(programs->arena.escape)) return NULL;
  const void **slot = table_slot(&programs->arena, &programs->table, &key, sizeof(key));
  if (!*slot) {
    Entry *entry = ARENA_NEW(&programs->arena, Entry, 1);
    *entry = (Entry){.next = programs->entries, .key = key};
    (void)pthread_mutex_init(&entry->lock, NULL);
    *slot = programs->entries = entry;
  }
  return (Entry *)*slot;
}

static Entry *find_entry(Programs *programs, const FritKernelInfo *kernel) {
  const CacheKey key = kernel_key(programs, kernel);
  (void)pthread_mutex_lock(&programs->lock);
  Entry *entry = intern_entry(programs, key);
  (void)pthread_mutex_unlock(&programs->lock);
  return entry;
}

static bool load_from_disk(Programs *programs, const FritKernelInfo *kernel, Entry *entry) {
  Binary binary = {0};
  if (!disk_cache_read(&programs->disk, entry->key, &binary)) return false;
  const FritStatus status =
      programs->backend->program_load(programs->device, kernel, binary, &entry->program);
  free(binary.bytes);
  return status == FRIT_OK;
}

/* The caller holds the entry's lock. */
static FritStatus build_entry(Programs *programs, const FritKernelInfo *kernel, Entry *entry) {
  if (entry->program || load_from_disk(programs, kernel, entry)) return FRIT_OK;
  Binary binary = {0};
  const FritStatus status = programs->backend->program_compile(
      programs->device, kernel, disk_cache_is_on(&programs->disk) ? &binary : NULL,
      &entry->program);
  if (status == FRIT_OK && binary.size) disk_cache_write(&programs->disk, entry->key, binary);
  free(binary.bytes);
  if (status == FRIT_OK) return FRIT_OK;
  return frit_fail(status, "kernel \"%s\": %s", kernel->name, frit_last_error());
}

FritStatus programs_get(Programs *programs, const FritKernelInfo *kernel, const Program **program) {
  Entry *entry = find_entry(programs, kernel);
  if (!entry) return no_host_memory();
  (void)pthread_mutex_lock(&entry->lock);
  const FritStatus status = build_entry(programs, kernel, entry);
  *program = entry->program;
  (void)pthread_mutex_unlock(&entry->lock);
  return status;
}

/* The kernels of a workload, which threads take one at a time. */
typedef struct Batch {
  Programs *programs;
  const FritWorkload *workload;
  atomic_size_t next;
  atomic_bool has_failed;
} Batch;

/* NULL past the last of both stages. */
static const FritKernelInfo *batch_kernel(const Batch *batch, size_t index) {
  const size_t run_count = frit_workload_kernel_count(batch->workload, FRIT_STAGE_RUN);
  if (index < run_count) return frit_workload_kernel(batch->workload, FRIT_STAGE_RUN, index);
  return frit_workload_kernel(batch->workload, FRIT_STAGE_PREPARE, index - run_count);
}

/* Passes over a source that another thread is on: a network repeats its kernels in a row, and
 * waiting for each would leave one thread compiling. */
static void *build_ahead(void *argument) {
  Batch *batch = argument;
  while (!atomic_load(&batch->has_failed)) {
    const FritKernelInfo *kernel = batch_kernel(batch, atomic_fetch_add(&batch->next, 1));
    Entry *entry = kernel ? find_entry(batch->programs, kernel) : NULL;
    if (!entry) break;
    if (pthread_mutex_trylock(&entry->lock) != 0) continue;
    const FritStatus status = build_entry(batch->programs, kernel, entry);
    (void)pthread_mutex_unlock(&entry->lock);
    if (status != FRIT_OK) atomic_store(&batch->has_failed, true);
  }
  return NULL;
}

static void build_in_parallel(Batch *batch, size_t kernel_count) {
  const int64_t cores = smaller(sysconf(_SC_NPROCESSORS_ONLN), MAX_THREADS);
  const int64_t helper_count = smaller(cores, (int64_t)kernel_count) - 1;
  pthread_attr_t attributes;
  (void)pthread_attr_init(&attributes);
  (void)pthread_attr_setstacksize(&attributes, COMPILER_STACK_BYTES);
  pthread_t helpers[MAX_THREADS];
  int64_t started = 0;
  while (started < helper_count &&
         pthread_create(&helpers[started], &attributes, build_ahead, batch) == 0) {
    started++;
  }
  (void)pthread_attr_destroy(&attributes);
  (void)build_ahead(batch);
  while (started > 0) (void)pthread_join(helpers[--started], NULL);
}

FritStatus programs_compile(Programs *programs, const FritWorkload *workload) {
  const size_t count = frit_workload_kernel_count(workload, FRIT_STAGE_RUN) +
                       frit_workload_kernel_count(workload, FRIT_STAGE_PREPARE);
  Batch batch = {.programs = programs, .workload = workload};
  build_in_parallel(&batch, count);
  disk_cache_trim(&programs->disk);

  /* A kernel that failed fails again here, so the first of them leaves this thread's message. */
  for (size_t i = 0; i < count; i++) {
    const Program *program = NULL;
    TRY(programs_get(programs, batch_kernel(&batch, i), &program));
  }
  return FRIT_OK;
}
