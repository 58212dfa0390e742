/* Status codes, error messages and the library's version. */
#ifndef FRIT_STATUS_H
#define FRIT_STATUS_H

#ifdef __cplusplus
#define FRIT_API extern "C" __attribute__((visibility("default")))
#else
#define FRIT_API extern __attribute__((visibility("default")))
#endif

#define FRIT_VERSION "0.1.0"

/* What a call that can fail returns. Frit never aborts or prints. A failed call clears its output
 * parameters and leaves a message for `frit_last_error`. */
typedef enum FritStatus {
  FRIT_OK = 0,
  FRIT_ERROR_INVALID = 1,       /* A wrong argument, graph, binding or file. */
  FRIT_ERROR_UNSUPPORTED = 2,   /* Valid, but beyond Frit or beyond this device. */
  FRIT_ERROR_OUT_OF_MEMORY = 3, /* On the host or on the device. */
  FRIT_ERROR_COMPILE = 4,       /* The driver refused a kernel. */
  FRIT_ERROR_NO_DEVICE = 5,     /* No loader, no driver, or no device that matches. */
  FRIT_ERROR_DEVICE_LOST = 6,   /* The device or its driver failed. */
  FRIT_TIMEOUT = 7,             /* A wait ended before its work did. */
} FritStatus;

/* A few words for a status, such as "out of memory". */
FRIT_API const char *frit_status_name(FritStatus status);

/* The cause of this thread's latest failure. Valid until the thread's next call into Frit. */
FRIT_API const char *frit_last_error(void);

/* Sets this thread's message and returns `status`, so that a layer built on Frit, such as an
 * importer, reports as Frit does. An argument may be `frit_last_error()` itself. */
FRIT_API FritStatus frit_fail(FritStatus status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The version of the library that is loaded. FRIT_VERSION is that of the headers. */
FRIT_API const char *frit_version(void);

#endif
