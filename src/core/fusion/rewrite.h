/* The passes that rewrite a program before it is grouped, and the loop that they share. */
#ifndef FRIT_CORE_FUSION_REWRITE_H
#define FRIT_CORE_FUSION_REWRITE_H

#include "core/fusion/values.h"
#include "frit/workload.h"

/* Gives what replaces `old`. `draft` is a copy of it that reads the replaced operands, so a rule
 * with nothing to change returns `program_add(program, draft)`. */
typedef Value RewriteRule(Program *program, Value old, Primitive *draft, void *context);

/* Makes `to` of the primitives that the outputs of `from` need. The two may be one program.
 * The rule meets all that is constant before anything that is not. */
void rewrite(const Program *from, Program *to, RewriteRule *rule, void *context);

/* Copies a graph's program, folding literals and empty tensors and merging repeated work. */
void simplify(const Program *from, Program *to);

/* Applies FRIT_PRECISION_F16. */
void narrow_precision(Program *program);

/* Moves a literal factor of an operand behind its contraction, so that the operand stays direct. */
void hoist_factors(Program *program);

/* Finds softmaxes between two contractions, and leaves them to one kernel. */
void fuse_attention(Program *program, const FritTarget *target);

/* Multiplies quantized operands as integers, and keeps quantized weights packed. */
void use_integers(Program *program, const FritTarget *target);

/* Makes one contraction of several that have one left operand and weights as their right ones. */
void merge_siblings(Program *program, const FritTarget *target);

/* Gives each contraction the form that runs best: a reduction if it is thin, else aligned and
 * packed operands. */
void shape_products(Program *program, const FritTarget *target);

/* Rewrites long sums with few results into many partial sums and a reduction of those. */
void split_sums(Program *program, const FritTarget *target, uint32_t rank);

#endif
