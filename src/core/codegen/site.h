/* A site: one point of a group's domain, as a hook reaches it. It writes the terms needed there. */
#ifndef FRIT_CORE_CODEGEN_SITE_H
#define FRIT_CORE_CODEGEN_SITE_H

#include "core/codegen/access.h"

typedef struct Site {
  Hook *hook;
  const Index **values; /* Of the domain's axes, which start as 0, and then of its lookups. */
  const Index *guard;   /* Nothing is read where it fails. */
  Operand *terms;       /* By id, once written. */
} Site;

Site *site_create(Hook *hook);

/* Sets some axes from their row-major position. */
void site_place(Site *site, const AxisList *axes, const Index *position);

/* The same from the hook's parameter `name`, which with `is_chunked` counts chunks. */
void site_take(Site *site, const AxisList *axes, const char *name, bool is_chunked);

/* Says that a term's value is at hand as `text`, which may use `lane`. */
void site_provide(Site *site, const Term *term, const char *text);

/* The same for the result of an anchor. */
void site_provide_result(Site *site, Value anchor, Operand result);

Operand site_value(Site *site, const Term *term);

/* An expression of the group's variables, in the hook's. */
const Index *site_index(Site *site, const Index *index);

/* Where a TERM_LOAD reads. */
Access site_access(Site *site, const Term *load);

void site_store(Site *site, const Store *store);
void site_store_all(Site *site);

#endif
