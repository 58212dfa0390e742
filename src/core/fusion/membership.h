/* Whether a value can be a member of a group, and what it does to the group's budget. */
#ifndef FRIT_CORE_FUSION_MEMBERSHIP_H
#define FRIT_CORE_FUSION_MEMBERSHIP_H

#include "core/fusion/survey.h"

static inline FritStage stage_of(Value value) {
  return value->is_constant ? FRIT_STAGE_PREPARE : FRIT_STAGE_RUN;
}

/* Whether a kernel would have to reach the value by its address. */
bool exceeds_binding(const Plan *plan, Value value);

/* Whether the surveyed work, with one store, is within a kernel's limits. */
bool fits_alone(const Grouping *grouping, const Survey *survey);

/* Starts a group with `value` as its first member, which must fit. */
void open_group(Grouping *grouping, Value value, const char *cut);

/* Makes an output of a user's kernel a member of that kernel's group. */
void join_call(Grouping *grouping, Value output);

/* Makes `value` a member of `group` and gives NULL, or gives the reason why not. */
const char *try_join(Grouping *grouping, Value value, Group *group);

/* Whether the group already loads something that the survey does. */
bool shares_a_read(const Group *group, const Survey *survey);

#endif
