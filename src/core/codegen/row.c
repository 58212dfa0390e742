/* The row component: what it keeps of a row, and its hooks. */
#include "core/codegen/row.h"
#include "core/codegen/components.h"
#include "core/codegen/site.h"
#include "core/codegen/spelling.h"
#include "kernel_files.h"

enum {
  MAX_PACKED_WIDTH = 32,
  MAX_FACTOR_DEPTH = 4, /* Of the products that `list_factors` takes apart. */
};

static bool is_element_store(const Group *group, const Store *store) {
  return shape_elements(&store->tensor->value->shape) == shape_elements(&group->domain);
}

static void find_kept(Emitter *emitter, Row *row) {
  const Group *group = emitter->group;
  bool *needed = ARENA_NEW(emitter->arena, bool, group->terms.count);
  for (size_t i = 0; i < group->operands.count; i++) needed[group->operands.items[i]->id] = true;
  for (size_t id = group->terms.count; id-- > 0;) {
    const Term *term = group->terms.items[id];
    if (!needed[id] || term->kind == TERM_LITERAL || term->kind == TERM_INDEX) continue;
    if (!term->needs_result) VECTOR_PUSH(emitter->arena, &row->kept, term);
    for (int i = 0; term->needs_result && i < MAX_OPERANDS && term->operands[i]; i++) {
      needed[term->operands[i]->id] = true;
    }
  }
}

/* Whether it widens packed weights, and every row of those meets the same vector. */
static bool is_packed_product(Emitter *emitter) {
  const Group *group = emitter->group;
  bool widens = false;
  bool has_vector = false;
  for (size_t i = 0; i < group->terms.count; i++) {
    const Term *term = group->terms.items[i];
    if (term->kind != TERM_LOAD) continue;
    widens |= term->value->is_constant && !frit_type_is_float(term->type);
    const uint64_t variables = tensor_offset(emitter->pool, term->tensor, &term->point)->variables;
    has_vector |= variables && !(variables & ~(uint64_t)group->summed);
  }
  return widens && has_vector;
}

/* Enough lanes that the largest tensor moves in the widest accesses, even if it is packed. */
static int width_for_matrix(const Group *group, int64_t extent) {
  uint64_t most = 1;
  for (size_t i = 0; i < group->reads.count; i++) {
    if (group->reads.items[i]->bytes > most) most = group->reads.items[i]->bytes;
  }
  const int64_t lanes = VECTOR_BYTES * shape_elements(&group->domain) / (int64_t)most;
  const int64_t wanted = power_of_two_below(smaller(larger(lanes, 1), MAX_PACKED_WIDTH));
  return (int)larger(greatest_common_divisor(extent, wanted), chunk_width(extent));
}

static Row describe_row(Emitter *emitter) {
  const Group *group = emitter->group;
  Row row = {.rows = axes_among(&group->order, ~group->summed),
             .columns = axes_among(&group->order, group->summed),
             .across = !axes_have(group->summed, fastest_of(&group->order))};
  row.row_count = axes_product(group, &row.rows);
  row.column_count = axes_product(group, &row.columns);
  for (size_t i = 0; i < group->anchors.count; i++) {
    row.has_long_words |= frit_type_size(group->anchors.items[i]->type) > sizeof(uint32_t);
  }
  for (size_t i = 0; i < group->stores.count; i++) {
    row.stores_elements |= is_element_store(group, &group->stores.items[i]);
  }
  row.reads_again = group->anchors.count > 1 || row.stores_elements;
  row.is_packed = !row.across && !row.reads_again && is_packed_product(emitter);
  int64_t *chunked = row.across ? &row.row_count : &row.column_count;
  row.width = row.is_packed ? width_for_matrix(group, *chunked) : chunk_width(*chunked);
  *chunked /= row.width;
  Value anchor = group->anchors.items[0];
  row.sums_chunks =
      row.width > USUAL_WIDTH && anchor->op == FRIT_OP_ADD && anchor->type == FRIT_F32;
  find_kept(emitter, &row);
  return row;
}

static const char *to_word(Emitter *emitter, const Row *row, FritType type, const char *number) {
  const char *bits = arena_format(emitter->arena, "encode_%s(%s)", register_format(type), number);
  const bool pads = row->has_long_words && frit_type_size(type) <= sizeof(uint32_t);
  return pads ? arena_format(emitter->arena, "make_uint2(%s, 0u)", bits) : bits;
}

static const char *from_word(Emitter *emitter, const Row *row, FritType type, const char *word) {
  const bool pads = row->has_long_words && frit_type_size(type) <= sizeof(uint32_t);
  return arena_format(emitter->arena, "decode_%s(%s%s)", register_format(type), word,
                      pads ? ".x" : "");
}

/* Writes `identity` and `combine`, each with a line for each pass. */
static void emit_folds(Emitter *emitter, const Row *row) {
  const Group *group = emitter->group;
  Text identities = {.arena = emitter->arena};
  Text combinations = identities;
  for (size_t pass = 0; pass < group->anchors.count; pass++) {
    Value anchor = group->anchors.items[pass];
    const FritType type = anchor->type;
    const bool is_last = pass + 1 == group->anchors.count;
    const char *test = is_last ? "" : arena_format(emitter->arena, "if (pass == %zu) ", pass);
    const char *identity = spell_literal(emitter->arena, type, scalar_identity(anchor->op, type));
    const char *operands[] = {from_word(emitter, row, type, "a"),
                              from_word(emitter, row, type, "b")};
    const char *combined = spell_operation(emitter->arena, anchor->op, type, operands);
    text_append(&identities, "  %sreturn %s;\n", test, to_word(emitter, row, type, identity));
    text_append(&combinations, "  %sreturn %s;\n", test, to_word(emitter, row, type, combined));
  }
  text_append(&emitter->hooks,
              "\nINLINE Word identity(uint pass) {\n%s}\n\nINLINE Word combine(uint pass, Word a, "
              "Word b) {\n%s}\n",
              text_string(&identities), text_string(&combinations));
}

static int terms_in_chunk(const Row *row) { return row->sums_chunks ? 1 : row->width; }

/* Whether a hook is called once for a row, or for each of its chunks. */
typedef enum Reach { REACH_ROW, REACH_ELEMENT } Reach;

static Site *open_site(Emitter *emitter, const Row *row, Reach reach, int width,
                       const char *opening) {
  Hook *hook = hook_open(emitter, row->across || reach == REACH_ELEMENT ? width : 1, opening);
  Site *site = site_create(hook);
  site_take(site, &row->rows, "row", row->across);
  if (reach == REACH_ELEMENT) site_take(site, &row->columns, "column", !row->across);
  return site;
}

/* Opens a site that has the totals and, at an element, the chunk. */
static Site *open_later_site(Emitter *emitter, const Row *row, Reach reach, const char *opening) {
  const Group *group = emitter->group;
  Site *site = open_site(emitter, row, reach, terms_in_chunk(row), opening);
  for (size_t pass = 0; pass < group->anchors.count; pass++) {
    Value anchor = group->anchors.items[pass];
    const char *word =
        arena_format(emitter->arena, "totals.of[%zu][%s]", pass, row->across ? "lane" : "0");
    site_provide_result(site, anchor,
                        (Operand){from_word(emitter, row, anchor->type, word), row->across});
  }
  for (size_t i = 0; reach == REACH_ELEMENT && i < row->kept.count; i++) {
    site_provide(site, row->kept.items[i], arena_format(emitter->arena, "chunk.kept%zu[lane]", i));
  }
  return site;
}

/* Sorts a product's factors into the constants that all lanes share, and the others. */
static void list_factors(Site *site, const Term *term, int depth, Text *shared, Text *own) {
  if (depth < MAX_FACTOR_DEPTH && is_map_term(term, FRIT_OP_MUL)) {
    for (int i = 0; i < 2; i++) list_factors(site, term->operands[i], depth + 1, shared, own);
    return;
  }
  const Operand factor = site_value(site, term);
  text_append(!factor.varies && term->value->is_constant ? shared : own, " * %s", factor.text);
}

/* The scale of a block of packed weights is applied once, to their sum. */
static void sum_chunk(Site *site, const Term *term) {
  Text shared = {.arena = site->hook->emitter->arena};
  Text own = shared;
  list_factors(site, term, 0, &shared, &own);
  hook_line(site->hook, false, "float sum = 0.0f;");
  hook_line(site->hook, true, "sum += 1.0f%s;", text_string(&own));
  text_append(&site->hook->after, "  chunk.kept0[0] = sum%s;\n", text_string(&shared));
}

static void emit_load(Emitter *emitter, const Row *row) {
  Site *site = open_site(emitter, row, REACH_ELEMENT, row->width,
                         "INLINE Chunk load(Io io, uint row, uint column)");
  hook_line(site->hook, false, "Chunk chunk;");
  text_append(&emitter->declarations, "\nSTRUCT(Chunk) {\n%s",
              row->kept.count ? "" : "  uint unused;\n");
  for (size_t i = 0; i < row->kept.count; i++) {
    const Term *term = row->kept.items[i];
    text_append(&emitter->declarations, "  %s kept%zu[TERMS];\n", register_name(term->type), i);
    if (row->sums_chunks) {
      sum_chunk(site, term);
    } else {
      hook_line(site->hook, true, "chunk.kept%zu[lane] = %s;", i, site_value(site, term).text);
    }
  }
  text_append(&emitter->declarations, "};\n");
  hook_close(site->hook, "return chunk;");
}

static void emit_terms(Emitter *emitter, const Row *row) {
  static const char *const parameters =
      "uint row, uint column, Chunk chunk, Totals totals, INOUT Word terms[TERMS]";
  const Group *group = emitter->group;
  Text calls = {.arena = emitter->arena};
  for (size_t pass = 0; pass < group->anchors.count; pass++) {
    const Term *term = group->operands.items[pass];
    Site *site = open_later_site(
        emitter, row, REACH_ELEMENT,
        arena_format(emitter->arena, "INLINE void find_terms%zu(Io io, %s)", pass, parameters));
    hook_line(site->hook, true, "terms[lane] = %s;",
              to_word(emitter, row, term->type, site_value(site, term).text));
    hook_close(site->hook, NULL);
    text_append(&calls,
                "  if (pass == %zu) find_terms%zu(io, row, column, chunk, totals, terms);\n", pass,
                pass);
  }
  text_append(&emitter->hooks, "\nINLINE void find_terms(Io io, uint pass, %s) {\n%s}\n",
              parameters, text_string(&calls));
}

static void emit_stores(Emitter *emitter, const Row *row, Reach reach, const char *opening) {
  const Group *group = emitter->group;
  Site *site = open_later_site(emitter, row, reach, opening);
  for (size_t i = 0; i < group->stores.count; i++) {
    const Store *store = &group->stores.items[i];
    if (is_element_store(group, store) == (reach == REACH_ELEMENT)) site_store(site, store);
  }
  hook_close(site->hook, NULL);
}

static void emit_tile(Emitter *emitter, const Row *row, RowTile tile) {
  const FritTarget *target = emitter->target;
  const bool shuffles = target->features & FRIT_FEATURE_SUBGROUPS && tile.team > 1 &&
                        !row->has_long_words && tile.threads % target->subgroup_size == 0;
  if (shuffles) emitter->kernel.features |= FRIT_FEATURE_SUBGROUPS;
  const char *rows =
      tile.bundle > 1 ? arena_format(emitter->arena, "%d rows", tile.bundle) : "a row";
  emitter->kernel.tile =
      arena_format(emitter->arena, "%d threads, %d to %s, %d %s, %s", tile.threads, tile.team, rows,
                   row->width, row->across ? "across" : "along", tile.keeps ? "kept" : "streamed");
  emit_constant(emitter, "ROWS", row->row_count);
  emit_constant(emitter, "COLUMNS", row->column_count);
  emit_constant(emitter, "WIDTH", row->width);
  emit_constant(emitter, "ACROSS", row->across);
  emit_constant(emitter, "PASSES", (int64_t)emitter->group->anchors.count);
  emit_constant(emitter, "KEPT", tile.keeps);
  emit_constant(emitter, "RUN", tile.run);
  emit_constant(emitter, "TEAM", tile.team);
  emit_constant(emitter, "TERMS", terms_in_chunk(row));
  emit_constant(emitter, "BUNDLE", tile.bundle);
  emit_constant(emitter, "STORES_ELEMENTS", row->stores_elements);
  emit_constant(emitter, "SUBGROUP", shuffles ? target->subgroup_size : 1);
  emit_macro(emitter, "Word", row->has_long_words ? "uint2" : "uint");
  emit_grid(emitter, tile.threads,
            ceil_divide(row->row_count, (int64_t)tile.threads / tile.team * tile.bundle));
}

bool emit_row(Emitter *emitter) {
  if (emitter->group->kind != GROUP_REDUCTION) return false;
  const Row row = describe_row(emitter);
  emit_tile(emitter, &row, choose_row_tile(emitter, &row));
  emit_template(emitter, kernel_common_row);
  emit_folds(emitter, &row);
  emit_load(emitter, &row);
  emit_terms(emitter, &row);
  emit_stores(emitter, &row, REACH_ROW, "INLINE void store_totals(Io io, uint row, Totals totals)");
  emit_stores(
      emitter, &row, REACH_ELEMENT,
      "INLINE void store_elements(Io io, uint row, uint column, Chunk chunk, Totals totals)");
  return true;
}
