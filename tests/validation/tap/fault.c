/* Counts down to the call that is to fail. */
#include <stdatomic.h>
#include <stddef.h>

#include "tap/tap.h"

static _Atomic Fault armed = FAULT_COUNT;
static atomic_long calls_left;
static _Atomic(const char *) failed_call;

void tap_arm(Fault fault, long skipped) {
  calls_left = skipped;
  failed_call = NULL;
  armed = fault;
}

const char *tap_disarm(void) {
  armed = FAULT_COUNT;
  return failed_call;
}

bool tap_fails(Fault fault, const char *call) {
  if (fault != armed) return false;
  const long left = atomic_fetch_sub(&calls_left, 1);
  if (left == 0) failed_call = call;
  return fault == FAULT_LOSS ? left <= 0 : left == 0;
}
