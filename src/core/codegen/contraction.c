/* The contraction component: its sides and its constants. */
#include "core/codegen/contraction.h"
#include "core/codegen/components.h"
#include "core/codegen/wgmma.h"
#include "kernel_files.h"

enum { BAND_TILES = 8 }; /* Row tiles that work-groups go down before they go across. */

static ContractionProblem describe_contraction(Emitter *emitter) {
  const Group *group = emitter->group;
  Value anchor = group->anchors.items[0];
  ContractionProblem problem = {.size = product_size(anchor)};

  const ContractionAxes axes = contraction_axes(group);
  problem.staging =
      staging_create(emitter, product_type(emitter->target, anchor), problem.size.rows);
  staging_add_side(emitter, &problem.staging, "left", group->operands.items[0], axes.rows,
                   axes.depth);
  staging_add_side(emitter, &problem.staging, "right", group->operands.items[1], axes.columns,
                   axes.depth);
  problem.storing = describe_storing(emitter, &problem.staging);
  return problem;
}

static const char *describe_tile(Emitter *emitter, const Staging *staging,
                                 const ContractionTile *tile) {
  const SideTile *sides = tile->sides;
  return arena_format(
      emitter->arena, "%s, %d x %d x %d in teams of %d x %d, %s, %s, %s and %s operands",
      product_name(staging), sides[0].side, sides[1].side, sides[0].depth, sides[0].team_side,
      sides[1].team_side, count_words(emitter, tile->stages, "stage"),
      tile->is_interleaved ? "no slices"
                           : arena_format(emitter->arena, "slices of %d", tile->slice_columns),
      staging->sides[0].is_direct ? "direct" : "computed",
      staging->sides[1].is_direct ? "direct" : "computed");
}

bool emit_contraction(Emitter *emitter) {
  if (emitter->group->kind != GROUP_CONTRACTION) return false;
  const ContractionProblem problem = describe_contraction(emitter);
  const Staging *staging = &problem.staging;
  const ContractionTile tile = choose_contraction_tile(emitter, &problem);
  const int64_t row_tiles = ceil_divide(problem.size.rows, tile.sides[0].side);
  const int64_t column_tiles = ceil_divide(problem.size.columns, tile.sides[1].side);
  emitter->kernel.tile = describe_tile(emitter, staging, &tile);
  emit_grid(emitter, tile.threads, problem.size.batch * row_tiles * column_tiles);
  emit_constant(emitter, "STEPS", ceil_divide(problem.size.depth, tile.sides[0].depth));
  emit_constant(emitter, "STAGES", tile.stages);
  emit_constant(emitter, "AHEAD", tile.ahead);
  emit_constant(emitter, "LEFT_CHUNKS", tile.left_chunks);
  emit_constant(emitter, "STAGE_CHUNKS", tile.stage_chunks);
  emit_constant(emitter, "SHARED_CHUNKS", tile.shared_chunks);
  emit_constant(emitter, "INTERLEAVED", tile.is_interleaved);
  emit_constant(emitter, "BAND", smaller(BAND_TILES, row_tiles));
  emit_macro(emitter, "finish(sum, row, column)", "(sum)");
  if (staging->product == PRODUCT_WGMMA)
    emit_wgmma(emitter, staging, 1, tile.sides[1].team_side, false);

  emit_staging(emitter, staging, tile.sides);
  if (is_ptx(staging->product)) emit_template(emitter, kernel_cl_product_ptx);
  emit_template(emitter, kernel_common_contraction);
  emit_storing(emitter, staging, problem.storing, tile.sides, tile.slice_columns,
               tile.slice_stride);
  return true;
}
