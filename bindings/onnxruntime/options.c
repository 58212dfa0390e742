/* The options have the names of the command's. docs/onnxruntime.md lists them. */
#include "options.h"

#include <ctype.h>
#include <strings.h>

static const char KEY_PREFIX[] = "ep." PROVIDER_NAME ".";

static FritStatus expected(const char *wanted, const char *text) {
  return frit_fail(FRIT_ERROR_INVALID, "expected %s, but got \"%s\"", wanted, text);
}

static FritStatus parse_flag(const char *text, bool *flag) {
  *flag = strcmp(text, "1") == 0;
  return *flag || strcmp(text, "0") == 0 ? FRIT_OK : expected("0 or 1", text);
}

static FritStatus parse_count(const char *text, uint32_t *count) {
  enum { DECIMAL = 10 };
  char *end = NULL;
  const unsigned long number = strtoul(text, &end, DECIMAL);
  *count = (uint32_t)number;
  const bool is_valid = isdigit((unsigned char)*text) && !*end && number > 0 && number == *count;
  return is_valid ? FRIT_OK : expected("a positive number", text);
}

static FritStatus set_option(Options *options, const char *name, const char *text) {
  if (strcmp(name, "device") == 0) return frit_device_parse(text, &options->context);
  if (strcmp(name, "precision") == 0)
    return frit_precision_parse(text, &options->session.precision);
  if (strcmp(name, "no_cache") == 0) return parse_flag(text, &options->context.no_cache);
  if (strcmp(name, "max_workloads") == 0) return parse_count(text, &options->session.max_workloads);
  if (strcmp(name, "cache_dir") == 0) {
    options->context.cache_dir = text;
  } else if (strcmp(name, "tuning") == 0) {
    options->session.tuning_path = text;
  } else {
    return expected("device, precision, cache_dir, no_cache, tuning or max_workloads", name);
  }
  return FRIT_OK;
}

FritStatus options_read(const OrtApi *api, const OrtKeyValuePairs *entries, Options *options) {
  *options = (Options){{.size = sizeof(options->context)}, {.size = sizeof(options->session)}};
  const char *const *keys = NULL;
  const char *const *texts = NULL;
  size_t count = 0;
  api->GetKeyValuePairs(entries, &keys, &texts, &count);
  for (size_t i = 0; i < count; i++) {
    if (strncasecmp(keys[i], KEY_PREFIX, strlen(KEY_PREFIX)) != 0) continue;
    const char *name = keys[i] + strlen(KEY_PREFIX);
    const FritStatus status = set_option(options, name, texts[i]);
    if (status != FRIT_OK) return frit_fail(status, "option \"%s\": %s", name, frit_last_error());
  }
  return FRIT_OK;
}
