/* Stands between the library and what it calls, to count what it holds and to make a call fail.
 * The library has no hooks for this: the linker diverts the calls that `host.c` names, and with
 * them the loading of each driver's functions. */
#ifndef FRIT_TESTS_TAP_H
#define FRIT_TESTS_TAP_H

#include <stdbool.h>
#include <stdint.h>

typedef enum Fault {
  FAULT_HOST,   /* An allocation, a mapping or a thread is refused. */
  FAULT_ARENA,  /* An arena needs a block just here, and is refused it. */
  FAULT_DRIVER, /* A driver's call has no memory. */
  FAULT_LOSS,   /* The device is lost, for this call and all after it. */
  FAULT_COUNT,
} Fault;

/* Has the call fail that follows `skipped` others which could, on any thread. */
void tap_arm(Fault fault, long skipped);

/* Also brings a lost device back. Gives the name of the call that failed, or NULL. */
const char *tap_disarm(void);

/* Only a context that is made while this is on has its driver tapped. All such contexts must be of
 * one device. */
void tap_drivers(bool is_on);

/* Has the library hash this text where it would hash its version. NULL ends that. */
void tap_version(const char *version);

typedef struct Holdings {
  int64_t blocks; /* Of the host's memory. */
  int64_t bytes;
  int64_t handles; /* Of tapped drivers. */
} Holdings;

Holdings tap_holdings(void);

/* How often tapped drivers have had calls whose names match a pattern. */
long tap_call_count(const char *pattern);

/* The rest is for the tap's own files. */
bool tap_fails(Fault fault, const char *call);
int64_t tap_handle_count(void);
void *tap_driver_function(const char *name, void *real);

#endif
