/* ONNX Runtime first asks which nodes Frit takes, and then has each piece of them compiled. */
#include "provider.h"

#include "core/base/status.h"
#include "options.h"
#include "partition.h"
#include "piece.h"

typedef struct Provider {
  OrtEp base;
  const OrtApi *api;
  const OrtLogger *logger;
  OrtKeyValuePairs *entries; /* The session's options, which hold the strings of ours. */
  Options options;
  FritContext *context;
} Provider;

static const char *get_name(const OrtEp *ep) {
  (void)ep;
  return PROVIDER_NAME;
}

static FritStatus claim(Call *call, const Provider *provider, const OrtGraph *graph,
                        OrtEpGraphSupportInfo *claims) {
  if (setjmp(call->arena.escape)) return call->arena.status;
  partition_claim(call, graph, frit_context_target(provider->context), provider->logger, claims);
  return FRIT_OK;
}

static OrtStatus *get_capability(OrtEp *ep, const OrtGraph *graph, OrtEpGraphSupportInfo *claims) {
  const Provider *provider = (const Provider *)ep;
  Call call = {.api = provider->api};
  return call_finish(&call, claim(&call, provider, graph, claims));
}

static void release_pieces(OrtEp *ep, OrtNodeComputeInfo **pieces, size_t count) {
  (void)ep;
  for (size_t i = 0; i < count; i++) {
    piece_destroy(pieces[i]);
    pieces[i] = NULL;
  }
}

static OrtStatus *compile(OrtEp *ep, const OrtGraph **graphs, const OrtNode **fused, size_t count,
                          OrtNodeComputeInfo **pieces, OrtNode **context_nodes) {
  (void)context_nodes;
  const Provider *provider = (const Provider *)ep;
  for (size_t i = 0; i < count; i++) {
    OrtStatus *status = piece_create(provider->api, graphs[i], fused[i], provider->context,
                                     &provider->options.session, &pieces[i]);
    if (!status) continue;
    release_pieces(ep, pieces, i + 1);
    return status;
  }
  return NULL;
}

static void log_warning(FritLogLevel level, const char *message, void *user_data) {
  (void)level;
  const Provider *provider = user_data;
  provider->api->ReleaseStatus(provider->api->Logger_LogMessage(
      provider->logger, ORT_LOGGING_LEVEL_WARNING, message, PROVIDER_NAME, 0, "Frit"));
}

static FritStatus start(Call *call, Provider *provider, const OrtSessionOptions *options) {
  if (setjmp(call->arena.escape)) return call->arena.status;
  ORT(call, GetSessionOptionsConfigEntries, options, &provider->entries);
  TRY(options_read(call->api, provider->entries, &provider->options));
  FritContextOptions *context_options = &provider->options.context;
  context_options->log = log_warning;
  context_options->log_user_data = provider;
  context_options->logs_only_warnings = true;
  TRY(frit_context_create(context_options, &provider->context));
  const FritDeviceInfo *device = frit_context_device(provider->context);
  call_log(call, provider->logger, ORT_LOGGING_LEVEL_INFO,
           arena_format(&call->arena, "device %s:%u, %s", frit_api_name(device->api), device->index,
                        device->name));
  return FRIT_OK;
}

OrtStatus *provider_create(const OrtApi *api, const OrtSessionOptions *options,
                           const OrtLogger *logger, OrtEp **ep) {
  *ep = NULL;
  Provider *provider = malloc(sizeof(*provider));
  if (!provider) return api->CreateStatus(ORT_EP_FAIL, "Frit: no host memory for a provider");
  *provider = (Provider){.base = {.ort_version_supported = ORT_API_VERSION,
                                  .GetName = get_name,
                                  .GetCapability = get_capability,
                                  .Compile = compile,
                                  .ReleaseNodeComputeInfos = release_pieces},
                         .api = api,
                         .logger = logger};
  Call call = {.api = api};
  OrtStatus *status = call_finish(&call, start(&call, provider, options));
  if (status) {
    provider_destroy(&provider->base);
  } else {
    *ep = &provider->base;
  }
  return status;
}

void provider_destroy(OrtEp *ep) {
  Provider *provider = (Provider *)ep;
  frit_context_destroy(provider->context);
  provider->api->ReleaseKeyValuePairs(provider->entries);
  free(provider);
}
