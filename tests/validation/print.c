/* The primitive graph as text. */
#include "core/ir/print.h"

#include "core/graph/graph.h"
#include "frit/operators.h"
#include "harness/runner.h"

TEST(a_lowering_reads_as_its_definition, ON_HOST) {
  FritOperatorGraph *graph = frit_graph_create();
  const FritValue x = frit_input(graph, "x", &FRIT_DESC(FRIT_F32, 3));
  const FritValue padded = frit_pad(graph, x, FRIT_INTS(1, 0), FRIT_PAD_CONSTANT, FRIT_NONE);
  frit_output(graph, "y", frit_reduce(graph, FRIT_REDUCE_MAX, padded, FRIT_INTS(0), true));
  const Program *program;
  ASSERT_OK(graph_program(graph, &program));
  Arena arena = {0};
  Text text = {.arena = &arena};
  program_print(&text, program);
  ck_assert_str_eq(text_string(&text),
                   "%0 f32[3] = input \"x\"\n"
                   "%1 f32[] = 0  # pad_1\n"
                   "%2 f32[4] = 0  # pad_1\n"
                   "%3 f32[4] = view %0[i0 - 1] if i0 - 1 >= 0 else %2  # pad_1\n"
                   "%4 f32[1] = reduce max %3 over i0  # reduce_2\n"
                   "output \"y\" = %4\n");
  arena_release(&arena);
  frit_graph_destroy(graph);
}
