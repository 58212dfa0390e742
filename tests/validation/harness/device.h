/* The device that tests run on. */
#ifndef FRIT_TESTS_DEVICE_H
#define FRIT_TESTS_DEVICE_H

#include "frit/frit.h"
#include "harness/runner.h"

/* The running test's context, which lasts from test to test. With no device the test fails. */
FritContext *test_context(void);

/* Before the tests of another place. */
void test_context_close(void);

#endif
