/* Looks for a program in memory, in the workload's file and in the disk cache, and only then
 * compiles it. */
#include "runtime/programs.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/clock.h"
#include "core/base/parallel.h"
#include "core/base/status.h"
#include "core/base/table.h"
#include "core/codegen/custom_log.h"
#include "core/workload/workload.h"
#include "frit/operator.h"
#include "runtime/context.h"
#include "runtime/coverage.h"

typedef struct Job {
  const FritKernelInfo *kernel;
  Digest key;
  ProgramEntry *entry;
  const SavedBinary *saved; /* Or NULL. */
  Binary binary;            /* Left here if the batch wants it. */
  bool is_done;
} Job;

/* Jobs, which threads take one at a time. */
struct Batch {
  FritContext *context;
  const FritWorkload *traced; /* The operator's, if the jobs are to be on a timeline. */
  bool wants_binaries;
  Arena arena;
  VECTOR(Job) jobs;
  atomic_bool has_failed;
};

void programs_open(FritContext *context, const FritContextOptions *options) {
  Programs *programs = &context->programs;
  const Description *device = &context->chosen->description;
  const char *const parts[] = {FRIT_VERSION, frit_api_name(context->backend->api), device->name,
                               device->driver, device->compiler};
  for (size_t i = 0; i < COUNT_OF(parts); i++) {
    programs->device_key = digest_add_text(programs->device_key, parts[i]);
  }
  disk_cache_open(&programs->disk, options);
  programs->stores_binaries = disk_cache_is_on(&programs->disk) &&
                              !(device->target.is_cpu && context->backend->has_own_cache_on_cpus);
  program_store_open(&programs->store, context->backend, context->device);
}

static Job job_for(const FritContext *context, const FritKernelInfo *kernel) {
  const uint32_t options[] = {kernel->features, kernel->group_size,
                              pack_slot_count(kernel->bindings)};
  const Digest key = digest_add(context->programs.device_key, options, sizeof(options));
  return (Job){.kernel = kernel, .key = digest_add_text(key, kernel->source)};
}

static bool load(FritContext *context, const Job *job, Binary binary, const char *origin,
                 Program **program) {
  const char *name = job->kernel->name;
  if (context->backend->program_load(context->device, job->kernel, binary, program) == FRIT_OK) {
    log_write(context->log, FRIT_LOG_DEBUG, "kernel \"%s\": loaded from %s", name, origin);
    return true;
  }
  log_write(context->log, FRIT_LOG_WARNING, "kernel \"%s\": its binary from %s is refused: %s",
            name, origin, frit_last_error());
  return false;
}

static void drop_binary(Job *job) {
  free(job->binary.bytes);
  job->binary = (Binary){0};
}

static FritStatus compile(const Batch *batch, Job *job, Program **program) {
  FritContext *context = batch->context;
  Programs *programs = &context->programs;
  const char *name = job->kernel->name;
  const uint64_t start_ns = clock_ns();
  Binary *binary = programs->stores_binaries || batch->wants_binaries ? &job->binary : NULL;
  const FritStatus status =
      context->backend->program_compile(context->device, job->kernel, binary, program);
  if (status != FRIT_OK) {
    return fail_in_users_lines(frit_fail(status, "kernel \"%s\": %s", name, frit_last_error()),
                               job->kernel->source);
  }
  log_write(context->log, FRIT_LOG_DEBUG, "kernel \"%s\": compiled in %u ms", name,
            (unsigned)((clock_ns() - start_ns) / NANOSECONDS_PER_MS));
  if (programs->stores_binaries && job->binary.size) {
    disk_cache_write(&programs->disk, job->key, job->binary);
  }
  return FRIT_OK;
}

static FritStatus obtain(const Batch *batch, Job *job, Program **program) {
  FritContext *context = batch->context;
  if (job->saved) {
    const Binary saved = {.bytes = (char *)job->saved->bytes, .size = job->saved->size};
    if (load(context, job, saved, "the saved workload", program)) return FRIT_OK;
  }
  if (disk_cache_read(&context->programs.disk, job->key, &job->binary)) {
    if (load(context, job, job->binary, "the cache", program)) return FRIT_OK;
    drop_binary(job);
  }
  return compile(batch, job, program);
}

/* The caller holds the entry's lock. A program does not keep its binary, so wanting that means
 * making the program again. */
static FritStatus fill_entry(const Batch *batch, Job *job, ProgramEntry *entry) {
  if (entry->program && !batch->wants_binaries) return FRIT_OK;
  FritContext *context = batch->context;
  const uint64_t start_ns = batch->traced ? timeline_now(context) : 0;
  Program *program = NULL;
  const FritStatus status = obtain(batch, job, &program);
  if (status != FRIT_OK || !batch->wants_binaries) drop_binary(job);
  TRY(status);
  if (entry->program) {
    context->backend->program_destroy(context->device, program);
  } else {
    entry->program = program;
  }
  timeline_note(context, (FritSlice){.kind = FRIT_SLICE_COMPILE,
                                     .start_ns = start_ns,
                                     .workload = batch->traced,
                                     .kernel = job->kernel});
  return FRIT_OK;
}

static FritStatus do_job(const Batch *batch, Job *job) {
  if (!job->entry) job->entry = program_store_acquire(&batch->context->programs.store, job->key);
  if (!job->entry) return no_host_memory();
  (void)pthread_mutex_lock(&job->entry->lock);
  const FritStatus status = fill_entry(batch, job, job->entry);
  (void)pthread_mutex_unlock(&job->entry->lock);
  job->is_done = status == FRIT_OK;
  return status;
}

const Program *programs_find(FritContext *context, const FritKernelInfo *kernel) {
  return program_store_find(&context->programs.store, job_for(context, kernel).key);
}

/* `loaded` may be NULL. */
static FritStatus list_jobs(Batch *batch, const FritWorkload *workload,
                            const FritWorkload *loaded) {
  Arena *arena = &batch->arena;
  if (setjmp(arena->escape)) return arena->status;
  Table saved = {0};
  for (size_t i = 0; loaded && i < loaded->binaries.count; i++) {
    const SavedBinary *binary = &loaded->binaries.items[i];
    *table_slot(arena, &saved, &binary->key, sizeof(Digest)) = binary;
  }
  Table listed = {0};
  for (FritStage stage = FRIT_STAGE_RUN; stage <= FRIT_STAGE_PREPARE; stage++) {
    for (size_t i = 0; i < frit_workload_kernel_count(workload, stage); i++) {
      Job job = job_for(batch->context, frit_workload_kernel(workload, stage, i));
      const void **first = table_slot(arena, &listed, &job.key, sizeof(Digest));
      if (*first) continue;
      *first = job.kernel;
      job.saved = *table_slot(arena, &saved, &job.key, sizeof(Digest));
      VECTOR_PUSH(arena, &batch->jobs, job);
    }
  }
  return FRIT_OK;
}

static void take_job(void *context, size_t index) {
  Batch *batch = context;
  if (batch->has_failed) return;
  if (do_job(batch, &batch->jobs.items[index]) != FRIT_OK) batch->has_failed = true;
}

static FritStatus do_in_parallel(Batch *batch) {
  const uint32_t most = batch->context->chosen->description.max_compilers;
  parallel_for(batch->jobs.count, most ? most : SIZE_MAX, take_job, batch);

  /* A job that failed fails again here, so the first of them leaves this thread's message. */
  for (size_t i = 0; i < batch->jobs.count; i++) {
    if (!batch->jobs.items[i].is_done) TRY(do_job(batch, &batch->jobs.items[i]));
  }
  disk_cache_trim(&batch->context->programs.disk);
  return FRIT_OK;
}

static FritStatus create_batch(FritContext *context, Batch **batch) {
  *batch = calloc(1, sizeof(Batch));
  if (!*batch) return no_host_memory();
  (*batch)->context = context;
  return FRIT_OK;
}

void programs_destroy_batch(Batch *batch) {
  if (!batch) return;
  for (size_t i = 0; i < batch->jobs.count; i++) {
    Job *job = &batch->jobs.items[i];
    drop_binary(job);
    if (job->entry) program_store_release(&batch->context->programs.store, job->entry);
  }
  arena_release(&batch->arena);
  free(batch);
}

static bool has_saved_binary(const Batch *batch) {
  for (size_t i = 0; i < batch->jobs.count; i++) {
    if (batch->jobs.items[i].saved) return true;
  }
  return false;
}

FritStatus programs_compile(FritContext *context, const FritWorkload *workload,
                            const FritWorkload *loaded, Batch **batch) {
  const uint64_t start_ns = timeline_now(context);
  TRY(create_batch(context, batch));
  (*batch)->traced = workload;
  TRY(list_jobs(*batch, workload, loaded));
  if (loaded->binaries.count && !has_saved_binary(*batch)) {
    log_write(context->log, FRIT_LOG_WARNING,
              "the saved workload's binaries are for another device, driver or version of Frit, "
              "so its sources are used");
  }
  TRY(do_in_parallel(*batch));
  timeline_note(
      context, (FritSlice){.kind = FRIT_SLICE_COMPILE, .start_ns = start_ns, .workload = workload});
  return FRIT_OK;
}

static FritStatus save_with_binaries(Batch *batch, const FritWorkload *workload, const char *path) {
  batch->wants_binaries = true;
  TRY(list_jobs(batch, workload, NULL));
  TRY(do_in_parallel(batch));
  if (setjmp(batch->arena.escape)) return batch->arena.status;
  SavedBinaries binaries = {0};
  for (size_t i = 0; i < batch->jobs.count; i++) {
    const Job *job = &batch->jobs.items[i];
    if (!job->binary.size) continue;
    VECTOR_PUSH(&batch->arena, &binaries, {job->key, job->binary.bytes, job->binary.size});
  }
  return workload_save(workload, binaries, path);
}

FritStatus frit_workload_save_compiled(const FritWorkload *workload, FritContext *context,
                                       const char *path) {
  if (!workload || !context || !path) {
    return frit_fail(FRIT_ERROR_INVALID, "frit_workload_save_compiled: an argument is NULL");
  }
  TRY(check_coverage(frit_context_device(context), frit_workload_target(workload)));
  Batch *batch = NULL;
  TRY(create_batch(context, &batch));
  const FritStatus status = save_with_binaries(batch, workload, path);
  programs_destroy_batch(batch);
  return status;
}
