/* Catching the failure of one piece of work on an arena that is armed for a larger one. */
#ifndef FRIT_IMPORT_ONNX_ATTEMPT_H
#define FRIT_IMPORT_ONNX_ATTEMPT_H

#include "core/base/arena.h"

FritStatus attempt(Arena *arena, void (*work)(void *context), void *context);

#endif
