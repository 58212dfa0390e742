/* Compiles the locale, since few machines have it installed. */
#include "harness/german.h"

#include <locale.h>
#include <stdlib.h>

#include "harness/runner.h"

void enter_german_locale(void) {
  char folder[] = "/tmp/frit-locale-XXXXXX";
  ck_assert_ptr_nonnull(mkdtemp(folder));
  ck_assert_int_eq(setenv("LOCPATH", folder, 1), 0);
  ck_assert_int_eq(system("localedef -i de_DE -f ISO-8859-1 \"$LOCPATH/de_DE\""), 0);
  const char *entered = setlocale(LC_NUMERIC, "de_DE");
  ck_assert_int_eq(system("rm -r \"$LOCPATH\""), 0);
  ck_assert_int_eq(unsetenv("LOCPATH"), 0);
  ck_assert_ptr_nonnull(entered);
  ck_assert_str_eq(localeconv()->decimal_point, ",");
}

void leave_german_locale(void) { (void)setlocale(LC_NUMERIC, "C"); }
