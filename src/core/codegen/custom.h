/* Users' components in a kernel. Component N of a group becomes the function `customN`, which
 * returns its automatic outputs, and the hooks `customN_readK` and `customN_writeK`. */
#ifndef FRIT_CORE_CODEGEN_CUSTOM_H
#define FRIT_CORE_CODEGEN_CUSTOM_H

#include "core/codegen/site.h"
#include "core/ir/custom.h"

/* Writes the call of an elementwise component, and gives the output that `term` stands for. */
Operand custom_value(Site *site, const Term *term);

/* Once the group's component is done, adds the users' code and the hooks that it calls. */
void emit_custom_functions(Emitter *emitter);

/* The rest is for the files that share this work. */

/* The name of a component's function, which all its other names start with. */
const char *custom_function(const Emitter *emitter, const Custom *custom);

/* Whether it has automatic outputs. Otherwise its function returns nothing. */
bool returns_outputs(const Custom *custom);

/* A site at which every accessor reads at `position`. */
Site *open_reading_site(Hook *hook, const Index *position);

/* The expression that calls the component at `point`, with `more` after the other arguments. */
Operand call_custom(Site *site, const Term *term, const Point *point, const char *more);

/* Names what a call returns, once for all the outputs that come from it. */
Operand keep_outputs(Hook *hook, const Custom *custom, Operand call);

/* Stores all that follows from some outputs of the group's call, which `numbers` has by place. */
void store_outputs(Hook *hook, int writer, const Index *position, const char *const *numbers);

/* Declares the component's function, and gives its definition around the user's text. */
const char *define_custom(Emitter *emitter, const Custom *custom);

/* Ends the kernel with such definitions. */
void append_users_code(Emitter *emitter, const char *code);

#endif
