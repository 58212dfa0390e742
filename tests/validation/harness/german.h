/* A locale whose decimal point is a comma. */
#ifndef FRIT_TESTS_GERMAN_H
#define FRIT_TESTS_GERMAN_H

void enter_german_locale(void);
void leave_german_locale(void);

#endif
