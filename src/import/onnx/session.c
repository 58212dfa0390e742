/* A session: the instances of one model on one context, the latest first. */
#include "frit/session.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/sized.h"
#include "core/base/status.h"
#include "frit/tuner.h"
#include "import/file.h"
#include "import/onnx/feed.h"
#include "import/onnx/instance.h"

enum { DEFAULT_MAX_WORKLOADS = 8 };

struct FritSession {
  FritContext *context;
  const FritOnnxModel *model;
  size_t input_count; /* With the optional ones, if it takes them. */
  FritBuildOptions build;
  FritTuning *tuning;
  size_t max_workloads;
  pthread_mutex_t lock; /* For what follows. */
  Instance *latest;
  FritTensor *scratch; /* The largest that an instance has needed. */
};

static FritStatus check_inputs(const FritSession *session, const FritSessionInput *inputs) {
  if (!session) return frit_fail(FRIT_ERROR_INVALID, "the session is NULL");
  for (size_t i = 0; i < session->input_count; i++) {
    if (inputs && inputs[i].tensor) continue;
    const bool is_optional = i >= frit_onnx_input_count(session->model);
    if (inputs && is_optional && !inputs[i].desc && !inputs[i].data) continue;
    if (inputs && inputs[i].desc && (inputs[i].data || !frit_desc_bytes(inputs[i].desc))) continue;
    return frit_fail(FRIT_ERROR_INVALID, "input \"%s\" is missing",
                     input_port(session->model, i)->name);
  }
  return FRIT_OK;
}

/* The caller destroys both results, even after a failure. */
static FritStatus plan(const FritSession *session, const FritSessionInput *inputs,
                       Instance **instance, FritWorkload **workload) {
  FritOperatorGraph *graph = NULL;
  FritStatus status =
      instance_import(session->model, inputs, session->input_count, instance, &graph);
  if (status == FRIT_OK) {
    status = frit_tuning_build(session->tuning, frit_context_device(session->context), graph,
                               &session->build, workload);
  }
  frit_graph_destroy(graph);
  return status;
}

static FritStatus reserve_scratch(FritSession *session, uint64_t bytes) {
  if (session->scratch && frit_desc_bytes(frit_tensor_desc(session->scratch)) >= bytes) {
    return FRIT_OK;
  }
  frit_tensor_destroy(session->scratch);
  FritTensorDesc desc = FRIT_DESC(FRIT_U8, (int64_t)bytes);
  desc.alignment = FRIT_REGION_ALIGNMENT;
  return frit_tensor_create(session->context, &desc, &session->scratch);
}

static FritStatus create_operator(FritSession *session, const FritWorkload *workload,
                                  FritCompositeOperator **op) {
  TRY(reserve_scratch(session, frit_workload_region_bytes(workload, FRIT_REGION_SCRATCH)));
  FritCompositeOperator *lender = session->latest ? session->latest->op : NULL;
  return frit_operator_create_with(
      session->context, workload,
      FRIT_OPERATOR_OPTIONS(.scratch = session->scratch, .constants_from = lender), op);
}

/* The workload goes before `prepare`, so that each weight leaves the host as it is uploaded. */
static FritStatus create_instance(FritSession *session, const FritSessionInput *inputs,
                                  Instance **instance) {
  FritWorkload *workload = NULL;
  FritStatus status = plan(session, inputs, instance, &workload);
  if (status == FRIT_OK) status = create_operator(session, workload, &(*instance)->op);
  frit_workload_destroy(workload);
  if (status == FRIT_OK) status = frit_operator_prepare((*instance)->op, NULL);
  if (status != FRIT_OK) instance_destroy(*instance);
  return status;
}

/* Makes the instance for these inputs the latest. */
static FritStatus select_instance(FritSession *session, const FritSessionInput *inputs) {
  Instance **link = &session->latest;
  while (*link && !instance_serves(*link, inputs)) link = &(*link)->older;
  Instance *instance = *link;
  if (instance) {
    *link = instance->older;
  } else {
    TRY(create_instance(session, inputs, &instance));
  }
  instance->older = session->latest;
  session->latest = instance;

  for (size_t kept = 1; kept < session->max_workloads && instance->older; kept++) {
    instance = instance->older;
  }
  instance_destroy(instance->older);
  instance->older = NULL;
  return FRIT_OK;
}

static FritStatus import_tuning(Arena *arena, const FritSession *session, const char *path) {
  size_t size = 0;
  TRY(file_size(path, &size));
  char *text = ARENA_NEW(arena, char, size + 1);
  TRY(file_read(path, 0, size, text));
  size_t skipped = 0;
  const FritStatus status = frit_tuning_import(session->tuning, text, &skipped);
  if (status != FRIT_OK) return frit_fail(status, "\"%s\": %s", path, frit_last_error());
  if (skipped) {
    frit_context_log(
        session->context, FRIT_LOG_WARNING,
        arena_format(arena, "\"%s\": %s (%zu in all)", path, frit_last_error(), skipped));
  }
  return FRIT_OK;
}

static FritStatus load_tuning(Arena *arena, FritSession *session, const char *path) {
  TRY(frit_tuning_create(&session->tuning));
  if (path) return import_tuning(arena, session, path);
  const char *folder = frit_context_cache_dir(session->context);
  if (!folder) return FRIT_OK;
  /* A file that nobody asked for must not stop the session. */
  path = arena_format(arena, "%s/tuning.txt", folder);
  if (access(path, F_OK) == 0 && import_tuning(arena, session, path) != FRIT_OK) {
    frit_context_log(session->context, FRIT_LOG_WARNING,
                     arena_format(arena, "going on untuned: %s", frit_last_error()));
  }
  return FRIT_OK;
}

/* What is unsupported without the inputs' values may not be so with them. */
static FritStatus build_if_fixed(Arena *arena, FritSession *session) {
  const size_t count = frit_onnx_input_count(session->model);
  FritSessionInput *inputs = ARENA_NEW(arena, FritSessionInput, session->input_count);
  Feed *feeds = ARENA_NEW(arena, Feed, count);
  bool may_need_values = false;
  for (size_t i = 0; i < count; i++) {
    feeds[i].desc = port_desc(frit_onnx_input(session->model, i));
    inputs[i].desc = &feeds[i].desc;
    if (frit_desc_check(inputs[i].desc) != FRIT_OK) return FRIT_OK;
    may_need_values |= feed_may_decide_shapes(&feeds[i]);
  }
  const FritStatus status = select_instance(session, inputs);
  return status == FRIT_ERROR_UNSUPPORTED && may_need_values ? FRIT_OK : status;
}

static FritStatus start(Arena *arena, FritSession *session, const FritSessionOptions *given) {
  FritSessionOptions options;
  TRY(sized_struct_read(given, "the session's options", sizeof(options), &options));
  session->input_count = frit_onnx_input_count(session->model);
  if (options.takes_optional_inputs)
    session->input_count += frit_onnx_optional_input_count(session->model);
  session->build = *FRIT_BUILD_OPTIONS(.precision = options.precision);
  session->max_workloads = options.max_workloads ? options.max_workloads : DEFAULT_MAX_WORKLOADS;
  if (setjmp(arena->escape)) return arena->status;
  TRY(load_tuning(arena, session, options.tuning_path));
  return build_if_fixed(arena, session);
}

FritStatus frit_session_create(FritContext *context, const FritOnnxModel *model,
                               const FritSessionOptions *options, FritSession **session) {
  if (session) *session = NULL;
  if (!context || !model || !session) {
    return frit_fail(FRIT_ERROR_INVALID, "the context, the model or the session is NULL");
  }
  FritSession *created = malloc(sizeof(*created));
  if (!created) return frit_fail(FRIT_ERROR_OUT_OF_MEMORY, "no host memory for a session");
  *created = (FritSession){.context = context, .model = model, .lock = PTHREAD_MUTEX_INITIALIZER};
  Arena arena = {0};
  const FritStatus status = start(&arena, created, options);
  arena_release(&arena);
  if (status == FRIT_OK) {
    *session = created;
  } else {
    frit_session_destroy(created);
  }
  return status;
}

void frit_session_destroy(FritSession *session) {
  if (!session) return;
  instance_destroy(session->latest);
  frit_tensor_destroy(session->scratch);
  frit_tuning_destroy(session->tuning);
  pthread_mutex_destroy(&session->lock);
  free(session);
}

FritStatus frit_session_run(FritSession *session, const FritSessionInput *inputs,
                            const FritSessionOutput *outputs) {
  TRY(check_inputs(session, inputs));
  if (!outputs) return frit_fail(FRIT_ERROR_INVALID, "the outputs are NULL");
  pthread_mutex_lock(&session->lock);
  FritStatus status = select_instance(session, inputs);
  if (status == FRIT_OK) status = instance_run(session->latest, session->context, inputs, outputs);
  pthread_mutex_unlock(&session->lock);
  return status;
}

static FritStatus describe(FritSession *session, const FritSessionInput *inputs,
                           FritTensorDescPack **outputs) {
  TRY(select_instance(session, inputs));
  TRY(frit_desc_pack_create(outputs));
  const Instance *instance = session->latest;
  for (size_t i = 0; i < instance->output_count; i++) {
    TRY(frit_desc_pack_add(*outputs, (FritTensorId)i + 1, FRIT_DESTINATION,
                           &instance->slots[instance->input_count + i].desc));
  }
  return FRIT_OK;
}

FritStatus frit_session_describe(FritSession *session, const FritSessionInput *inputs,
                                 FritTensorDescPack **outputs) {
  if (!outputs) return frit_fail(FRIT_ERROR_INVALID, "the place for the outputs is NULL");
  *outputs = NULL;
  TRY(check_inputs(session, inputs));
  pthread_mutex_lock(&session->lock);
  const FritStatus status = describe(session, inputs, outputs);
  pthread_mutex_unlock(&session->lock);
  if (status == FRIT_OK) return FRIT_OK;
  frit_desc_pack_destroy(*outputs);
  *outputs = NULL;
  return status;
}

FritStatus frit_session_build(FritSession *session, const FritSessionInput *inputs,
                              FritWorkload **workload) {
  if (!workload) return frit_fail(FRIT_ERROR_INVALID, "the place for the workload is NULL");
  *workload = NULL;
  TRY(check_inputs(session, inputs));
  Instance *instance = NULL;
  pthread_mutex_lock(&session->lock);
  const FritStatus status = plan(session, inputs, &instance, workload);
  pthread_mutex_unlock(&session->lock);
  instance_destroy(instance);
  return status;
}

size_t frit_session_workload_count(FritSession *session) {
  if (!session) return 0;
  size_t count = 0;
  pthread_mutex_lock(&session->lock);
  for (const Instance *instance = session->latest; instance; instance = instance->older) count++;
  pthread_mutex_unlock(&session->lock);
  return count;
}
