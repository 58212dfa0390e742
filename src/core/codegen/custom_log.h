/* Turns the places in a compiler's log into those of a user's code. `#line` would leave that to the
 * compiler, but NVIDIA's does not heed it. */
#ifndef FRIT_CORE_CODEGEN_CUSTOM_LOG_H
#define FRIT_CORE_CODEGEN_CUSTOM_LOG_H

#include "core/base/status.h"

/* In a kernel's source, the lines after this and a name are that text's, from its first. */
#define TEXT_MARK "// Lines of "

/* Fails with the last error, in which each FILE:LINE within such a text is NAME:LINE of that. */
FritStatus fail_in_users_lines(FritStatus status, const char *source);

#endif
