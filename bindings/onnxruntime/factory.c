/* The plug-in's entry points, and the factory that offers Frit as one device.
 *
 * Tensors pass through the host's memory, so it has no allocator, transfer or stream of its own. */
#include "core/base/status.h"
#include "frit/context.h"
#include "provider.h"

/* The interface fixes each function's parameters, and most of them need few. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

typedef struct Factory {
  OrtEpFactory base;
  const OrtApi *api;
  const OrtLogger *logger;
} Factory;

static const char *get_name(const OrtEpFactory *factory) { return PROVIDER_NAME; }
static const char *get_vendor(const OrtEpFactory *factory) { return "Frit"; }
static uint32_t get_vendor_id(const OrtEpFactory *factory) { return 0; }
static const char *get_version(const OrtEpFactory *factory) { return frit_version(); }
static bool is_stream_aware(const OrtEpFactory *factory) { return false; }

/* Fills in the metadata with the best device, and gives its kind. */
static FritStatus describe_best_device(Call *call, FritDeviceKind *kind) {
  FritDeviceList *list = NULL;
  TRY(frit_device_list_create(&list));
  const FritDeviceInfo *best = frit_device_list_get(list, 0);
  if (best) {
    *kind = best->kind;
    call->api->CreateKeyValuePairs(&call->pairs);
    call->api->AddKeyValuePair(call->pairs, "api", frit_api_name(best->api));
    call->api->AddKeyValuePair(call->pairs, "name", best->name);
  }
  frit_device_list_destroy(list);
  return best ? FRIT_OK : FRIT_ERROR_NO_DEVICE;
}

/* ONNX Runtime finds hardware by its own means and may miss a GPU, but always has the CPU. */
static const OrtHardwareDevice *choose_hardware(const OrtApi *api, FritDeviceKind kind,
                                                const OrtHardwareDevice *const *hardware,
                                                size_t count) {
  const OrtHardwareDevice *cpu = NULL;
  for (size_t i = 0; i < count; i++) {
    const OrtHardwareDeviceType type = api->HardwareDevice_Type(hardware[i]);
    if (type == OrtHardwareDeviceType_GPU && kind != FRIT_DEVICE_CPU) return hardware[i];
    if (type == OrtHardwareDeviceType_CPU) cpu = hardware[i];
  }
  return cpu;
}

static FritStatus offer_device(Call *call, Factory *factory,
                               const OrtHardwareDevice *const *hardware, size_t count,
                               OrtEpDevice **device) {
  if (setjmp(call->arena.escape)) return call->arena.status;
  FritDeviceKind kind = FRIT_DEVICE_CPU;
  const FritStatus status = describe_best_device(call, &kind);
  if (status == FRIT_ERROR_NO_DEVICE) {
    call_log(call, factory->logger, ORT_LOGGING_LEVEL_WARNING, "no OpenCL or Vulkan device");
    return FRIT_OK;
  }
  TRY(status);
  ORT(call, GetEpApi()->CreateEpDevice, &factory->base,
      choose_hardware(call->api, kind, hardware, count), call->pairs, NULL, device);
  return FRIT_OK;
}

static OrtStatus *get_devices(OrtEpFactory *base, const OrtHardwareDevice *const *hardware,
                              size_t hardware_count, OrtEpDevice **devices, size_t capacity,
                              size_t *count) {
  Factory *factory = (Factory *)base;
  Call call = {.api = factory->api};
  *devices = NULL;
  const FritStatus status = offer_device(&call, factory, hardware, hardware_count, devices);
  *count = *devices != NULL;
  return call_finish(&call, status);
}

static OrtStatus *create_provider(OrtEpFactory *factory, const OrtHardwareDevice *const *hardware,
                                  const OrtKeyValuePairs *const *metadata, size_t count,
                                  const OrtSessionOptions *options, const OrtLogger *logger,
                                  OrtEp **ep) {
  return provider_create(((Factory *)factory)->api, options, logger, ep);
}

static void release_provider(OrtEpFactory *factory, OrtEp *ep) { provider_destroy(ep); }

static OrtStatus *create_transfer(OrtEpFactory *factory, OrtDataTransferImpl **transfer) {
  *transfer = NULL;
  return NULL;
}

/* It is never freed, so a session that outlives the registration can still release its provider. */
static Factory the_factory = {.base = {.ort_version_supported = ORT_API_VERSION,
                                       .GetName = get_name,
                                       .GetVendor = get_vendor,
                                       .GetVendorId = get_vendor_id,
                                       .GetVersion = get_version,
                                       .GetSupportedDevices = get_devices,
                                       .CreateEp = create_provider,
                                       .ReleaseEp = release_provider,
                                       .CreateDataTransfer = create_transfer,
                                       .IsStreamAware = is_stream_aware}};

FRIT_API OrtStatus *CreateEpFactories(const char *registered_name, const OrtApiBase *api_base,
                                      const OrtLogger *logger, OrtEpFactory **factories,
                                      size_t capacity, size_t *count);
FRIT_API OrtStatus *ReleaseEpFactory(OrtEpFactory *factory);

OrtStatus *CreateEpFactories(const char *registered_name, const OrtApiBase *api_base,
                             const OrtLogger *logger, OrtEpFactory **factories, size_t capacity,
                             size_t *count) {
  const OrtApi *api = api_base->GetApi(ORT_API_VERSION);
  if (!api) {
    frit_fail(FRIT_ERROR_UNSUPPORTED, "Frit needs ONNX Runtime 1.%d or later, and this is %s",
              ORT_API_VERSION, api_base->GetVersionString());
    return api_base->GetApi(1)->CreateStatus(ORT_NOT_IMPLEMENTED, frit_last_error());
  }
  the_factory.api = api;
  the_factory.logger = logger;
  factories[0] = &the_factory.base;
  *count = 1;
  return NULL;
}

OrtStatus *ReleaseEpFactory(OrtEpFactory *factory) { return NULL; }

// NOLINTEND(misc-unused-parameters)
