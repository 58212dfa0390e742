/* The row component: its tile choices and its hooks. */
#include "core/base/arithmetic.h"
#include "core/codegen/site.h"
#include "core/codegen/spelling.h"
#include "core/fusion/cost.h"
#include "kernel_files.h"

enum {
  MIN_THREADS = 32,
  MAX_THREADS = 1024,
  WANTED_THREADS = 128,
  BUSY_THREADS = 512,   /* On each unit. */
  WANTED_ELEMENTS = 32, /* Of each thread. */
  MAX_KEPT_NUMBERS = 64,
  MAX_KEPT_CHUNKS = 16,
  MAX_STREAMING_TEAM = 128,
  COALESCED_CHUNKS = 4, /* So many neighbouring threads should read neighbouring chunks. */
  RUN_CHUNKS = 4,       /* In flight together; twice as many in a row that is read once. */
  MAX_BUNDLE = 4,
  MAX_PACKED_WIDTH = 32,
  USUAL_WIDTH = 8,
  MAX_FACTOR_DEPTH = 4,
  MAX_CPU_TURNS = 4096, /* Mesa 22's lavapipe ends a thread's loops after 65,535 turns in all. */
  OPERATION_TURNS = 32,
};

typedef struct Row {
  AxisList rows;
  AxisList columns;
  bool across;
  int width;
  int64_t row_count; /* Both count chunks along the axis that has the lanes. */
  int64_t column_count;
  bool has_long_words;
  bool stores_elements;
  bool is_packed;
  bool sums_chunks;          /* `load` adds up its lanes, and keeps only that. */
  VECTOR(const Term *) kept; /* What the passes need that depends on no total. */
} Row;

typedef struct Tile {
  double cost;
  int threads;
  int team;
  int bundle;
} Tile;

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

static bool reads_again(const Emitter *emitter, const Row *row) {
  return emitter->group->anchors.count > 1 || row->stores_elements;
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
             .across = !axes_have(group->summed, group->order.axes[group->order.count - 1])};
  row.row_count = axes_product(group, &row.rows);
  row.column_count = axes_product(group, &row.columns);
  for (size_t i = 0; i < group->anchors.count; i++) {
    row.has_long_words |= frit_type_size(group->anchors.items[i]->type) > sizeof(uint32_t);
  }
  for (size_t i = 0; i < group->stores.count; i++) {
    row.stores_elements |= is_element_store(group, &group->stores.items[i]);
  }
  row.is_packed = !row.across && !reads_again(emitter, &row) && is_packed_product(emitter);
  int64_t *chunked = row.across ? &row.row_count : &row.column_count;
  row.width = row.is_packed ? width_for_matrix(group, *chunked) : chunk_width(*chunked);
  *chunked /= row.width;
  Value anchor = group->anchors.items[0];
  row.sums_chunks =
      row.width > USUAL_WIDTH && anchor->op == FRIT_OP_ADD && anchor->type == FRIT_F32;
  find_kept(emitter, &row);
  return row;
}

/* Powers and remainders are loops, whose turns depend on the numbers. */
static int64_t turns_of_chunk(const Group *group) {
  int64_t turns = 1;
  for (size_t i = 0; i < group->terms.count; i++) {
    const Term *term = group->terms.items[i];
    const FritOp op = term->kind == TERM_MAP ? term->value->op : FRIT_OP_IDENTITY;
    if (op == FRIT_OP_POW || op == FRIT_OP_FMOD || op == FRIT_OP_MODULO) turns += OPERATION_TURNS;
  }
  return turns * ((int64_t)group->anchors.count + 1);
}

/* Enough threads for a few chunks each, and more while the device would otherwise be idle. */
static int64_t wanted_team(const Emitter *emitter, const Row *row) {
  if (emitter->target->is_cpu) {
    const int64_t turns = row->column_count * turns_of_chunk(emitter->group);
    return power_of_two_above(ceil_divide(turns, MAX_CPU_TURNS));
  }
  const int64_t chunks = smaller(WANTED_ELEMENTS / row->width, MAX_KEPT_CHUNKS);
  int64_t team = power_of_two_above(ceil_divide(row->column_count, chunks));
  if (!reads_again(emitter, row)) team = row->across ? 1 : smaller(team, MAX_STREAMING_TEAM);
  if (!row->across) team = larger(team, COALESCED_CHUNKS);
  while (row->row_count * team < (int64_t)emitter->target->unit_count * BUSY_THREADS) team *= 2;
  return smaller(team, power_of_two_above(row->column_count));
}

/* So many rows that their packed weights outweigh the vector, if that leaves the device busy. */
static int64_t wanted_bundle(const Emitter *emitter, const Row *row) {
  const int64_t threads = row->row_count * wanted_team(emitter, row);
  const int64_t spare = threads / ((int64_t)emitter->target->unit_count * 2 * BUSY_THREADS);
  return emitter->target->is_cpu
             ? 1
             : power_of_two_below(larger(smaller(spare, row->width / USUAL_WIDTH), 1));
}

static Tile choose_tile(Emitter *emitter, const Row *row) {
  const FritTarget *target = emitter->target;
  const int64_t wanted = wanted_team(emitter, row);
  const int64_t thread_bytes = (row->across ? row->width : 1) * (row->has_long_words ? 8L : 4L);
  const int64_t most = smaller(target->max_group_size, target->max_shared_bytes / thread_bytes);
  const int64_t least_teams = row->across ? smaller(row->row_count, COALESCED_CHUNKS) : 1;
  const int64_t best_bundle = wanted_bundle(emitter, row);
  VECTOR(Tile) tiles = {0};
  for (int threads =
           (int)smaller(larger(MIN_THREADS, target->subgroup_size), power_of_two_below(most));
       threads <= smaller(most, MAX_THREADS); threads *= 2) {
    for (int team = 1; team == 1 || (team * least_teams <= threads && team < 2 * row->column_count);
         team *= 2) {
      const double cost = doublings(team, wanted) + doublings(threads, WANTED_THREADS) / 4;
      for (int bundle = 1; bundle <= (row->is_packed ? MAX_BUNDLE : 1); bundle *= 2) {
        VECTOR_PUSH(emitter->arena, &tiles,
                    {cost + doublings(bundle, best_bundle) / 2, threads, team, bundle});
      }
    }
  }
  return *(const Tile *)choose_candidate(emitter, tiles.items, tiles.count, sizeof(Tile));
}

static const char *to_word(Emitter *emitter, const Row *row, FritType type, const char *number) {
  const char *bits =
      arena_format(emitter->arena, "encode_%s(%s)", frit_type_name(register_type(type)), number);
  const bool pads = row->has_long_words && frit_type_size(type) <= sizeof(uint32_t);
  return pads ? arena_format(emitter->arena, "make_uint2(%s, 0u)", bits) : bits;
}

static const char *from_word(Emitter *emitter, const Row *row, FritType type, const char *word) {
  const bool pads = row->has_long_words && frit_type_size(type) <= sizeof(uint32_t);
  return arena_format(emitter->arena, "decode_%s(%s%s)", frit_type_name(register_type(type)), word,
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

typedef enum Reach { REACH_ROW, REACH_ELEMENT } Reach;

static Site *open_site(Emitter *emitter, const Row *row, Reach reach, int width,
                       const char *opening) {
  const Group *group = emitter->group;
  Hook *hook = hook_open(emitter, row->across || reach == REACH_ELEMENT ? width : 1, opening);
  Site *site = site_create(hook);
  site_place(site, &row->rows,
             hook_coordinate(hook, "row", axes_product(group, &row->rows), row->across));
  if (reach == REACH_ELEMENT) {
    site_place(site, &row->columns,
               hook_coordinate(hook, "column", axes_product(group, &row->columns), !row->across));
  }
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
  const FritOp op = term->kind == TERM_MAP ? term->value->op : FRIT_OP_ADD;
  if (depth < MAX_FACTOR_DEPTH && (op == FRIT_OP_MUL || op == FRIT_OP_IDENTITY)) {
    for (int i = 0; term->operands[i]; i++)
      list_factors(site, term->operands[i], depth + 1, shared, own);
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

static void emit_tile(Emitter *emitter, const Row *row, Tile tile) {
  const FritTarget *target = emitter->target;
  const int64_t chunks = ceil_divide(row->column_count, tile.team);
  const bool keeps = reads_again(emitter, row) && chunks <= MAX_KEPT_CHUNKS &&
                     chunks * row->width * (int64_t)row->kept.count <= MAX_KEPT_NUMBERS;
  const bool shuffles = target->features & FRIT_FEATURE_SUBGROUPS && tile.team > 1 &&
                        !row->has_long_words && tile.threads % target->subgroup_size == 0;
  if (shuffles) emitter->kernel.features |= FRIT_FEATURE_SUBGROUPS;
  const char *rows =
      tile.bundle > 1 ? arena_format(emitter->arena, "%d rows", tile.bundle) : "a row";
  emitter->kernel.tile =
      arena_format(emitter->arena, "%d threads, %d to %s, %d %s, %s", tile.threads, tile.team, rows,
                   row->width, row->across ? "across" : "along", keeps ? "kept" : "streamed");
  emit_constant(emitter, "ROWS", row->row_count);
  emit_constant(emitter, "COLUMNS", row->column_count);
  emit_constant(emitter, "WIDTH", row->width);
  emit_constant(emitter, "ACROSS", row->across);
  emit_constant(emitter, "PASSES", (int64_t)emitter->group->anchors.count);
  emit_constant(emitter, "KEPT", keeps);
  const int run = reads_again(emitter, row) ? RUN_CHUNKS : 2 * RUN_CHUNKS / tile.bundle;
  emit_constant(emitter, "RUN", keeps ? chunks : smaller(chunks, target->is_cpu ? 1 : run));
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
  emit_tile(emitter, &row, choose_tile(emitter, &row));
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
