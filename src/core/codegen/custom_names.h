/* Finds the names that a piece of kernel text defines, to keep them from other text. */
#ifndef FRIT_CORE_CODEGEN_CUSTOM_NAMES_H
#define FRIT_CORE_CODEGEN_CUSTOM_NAMES_H

#include "core/base/text.h"

/* Undefines the macros of `text`, but for the two that the language's own names stand on. */
void undefine_macros(Text *out, const char *text);

/* Renames what `definitions` declares outside any braces: `TYPE name(` and `STRUCT(name)`. */
void rename_definitions(Text *out, const char *function, const char *definitions);

#endif
