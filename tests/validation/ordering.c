/* Scans, top-k and scatters. */
#include "harness/case.h"

static const struct {
  FritReduction kind;
  FritType type;
  Sizes shape;
  int axis;
} SCANS[] = {
    {FRIT_REDUCE_SUM, FRIT_F32, SIZES(3, 50), 1},
    {FRIT_REDUCE_SUM, FRIT_I64, SIZES(2, 700), -1},
    {FRIT_REDUCE_SUM, FRIT_F16, SIZES(70, 8), 0},
    {FRIT_REDUCE_PRODUCT, FRIT_F32, SIZES(2, 9, 3), 1},
    {FRIT_REDUCE_MAX, FRIT_F16, SIZES(4, 131), 1},
    {FRIT_REDUCE_MIN, FRIT_I8, SIZES(5, 1), 1},
};

TEST_LOOP(scans, ON_ALL | SAMPLED, 2 * LENGTH(SCANS)) {
  const int row = _i / 2;
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, SCANS[row].type, SCANS[row].shape);
  case_output(twin_scan(SCANS[row].kind, x, SCANS[row].axis,
                        FRIT_SCAN_OPTIONS(.exclusive = _i % 2, .reverse = (_i + row) % 2)));
  case_finish(test, (Run){0});
}

static const struct {
  FritType type;
  Sizes shape;
  int axis;
  int count;
} SELECTIONS[] = {
    {FRIT_F32, SIZES(3, 40), 1, 5},  {FRIT_F16, SIZES(2, 1000), -1, 3},
    {FRIT_I32, SIZES(12, 6), 0, 12}, {FRIT_F32, SIZES(2, 300), 1, 50},
    {FRIT_U8, SIZES(2, 9, 4), 1, 1},
};

/* Coarse data has many ties. */
TEST_LOOP(top_k, ON_ALL | SAMPLED, 2 * LENGTH(SELECTIONS)) {
  const int row = _i / 2;
  Case *test = case_open((Setup){0});
  Leaf leaf = {.type = SELECTIONS[row].type,
               .shape = SELECTIONS[row].shape,
               .is_coarse = true,
               VALUES(0, INFINITY, NAN, -INFINITY, NAN)};
  if (!is_real(leaf.type)) leaf.value_count = 0;
  Twin *x = case_leaf(test, leaf);
  Twin *places = twin_top_k(_i % 2 ? FRIT_REDUCE_MIN : FRIT_REDUCE_MAX, x, SELECTIONS[row].axis,
                            SELECTIONS[row].count, FRIT_I32);
  case_output(places);
  case_output(twin_gather_elements(x, places, SELECTIONS[row].axis));
  case_finish(test, (Run){0});
}

/* Indices repeat. Coarse data combines exactly in any order. */
TEST_LOOP(scatters, ON_ALL | SAMPLED, 6) {
  static const FritOp OPS[] = {FRIT_OP_IDENTITY, FRIT_OP_IDENTITY, FRIT_OP_ADD,
                               FRIT_OP_MUL,      FRIT_OP_MAX,      FRIT_OP_MIN};
  const Source source = _i == 0 ? FROM_CONSTANT : FROM_INPUT;
  const FritType type = _i % 2 ? FRIT_I32 : FRIT_F32;
  const int depth = 1 + _i % 2;
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, type, SIZES(5, 6, 8), .is_coarse = true);
  Twin *places = LEAF(test, source, FRIT_I64, SIZES(4, 6, 3), .domain = {-5, 4});
  Twin *updates = INPUT(test, type, places->shape, .is_coarse = true);
  case_output(twin_scatter_elements(OPS[_i], x, places, updates, _i % 3));
  Twin *points = LEAF(test, source, FRIT_I32, SIZES(2, 7, depth), .domain = {-5, 4});
  updates = INPUT(test, type, depth == 1 ? (Sizes)SIZES(2, 7, 6, 8) : (Sizes)SIZES(2, 7, 8),
                  .is_coarse = true);
  case_output(twin_scatter_nd(OPS[_i], x, points, updates));
  case_finish(test, (Run){0});
}

/* Added from the left they leave 1e-8, and from the right nothing. */
TEST(a_scatter_may_add_in_any_order, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, FRIT_F32, SIZES(3), VALUES(1, 2, 3));
  Twin *places = INPUT(test, FRIT_I32, SIZES(3), VALUES(0, 0, 2));
  Twin *updates = INPUT(test, FRIT_F32, SIZES(3), VALUES(-1, 1e-8, 4));
  EXPECT(twin_scatter_elements(FRIT_OP_ADD, x, places, updates, 0), 0, 2, 7);
  case_finish(test, (Run){0});
}
