/* What the generator's steps are made of. A step applies operators to a value that has axes, or
 * declines with NULL if the value does not suit it. */
#ifndef FRIT_TESTS_STEPS_H
#define FRIT_TESTS_STEPS_H

#include "generator/generator.h"
#include "reference/plain.h"

enum { MAX_ELEMENTS = 12000, MAX_RANK = 5 };

typedef struct Generator {
  Recipe recipe;
  Case *test;
  Random random; /* Each step starts its own, so that skipping one does not change the others. */
  bool has_empties;
  bool has_non_finite;
  bool has_components;
  bool prefers_vectors; /* Most extents are multiples of 8, as the fast paths need. */
  Twin *values[MAX_STEPS + 1];
  bool is_read[MAX_STEPS + 1];
  int count;
} Generator;

typedef Twin *Step(Generator *generator, Twin *x);

/* Each list ends with NULL. A step that is listed more often is taken more often. */
extern Step *const ELEMENTWISE_STEPS[];
extern Step *const ENCODING_STEPS[];
extern Step *const MOVEMENT_STEPS[];
extern Step *const INDEXING_STEPS[];
extern Step *const REDUCTION_STEPS[];
extern Step *const PRODUCT_STEPS[];
extern Step *const WINDOW_STEPS[];

Step slice_step, reduce_step, copy_by_component;

/* Both ends are inclusive. */
int pick(Generator *generator, int64_t low, int64_t high);
bool one_in(Generator *generator, int count);
#define PICK_FROM(generator, array) RANDOM_ITEM(&(generator)->random, array)

/* As `one_in`, unless the recipe spares the twist. */
bool twists(Generator *generator, Twist twist, int count);

int pick_axis(Generator *generator, const Twin *x);
int64_t pick_extent(Generator *generator);
FritType pick_type(Generator *generator);
FritType pick_index_type(Generator *generator);
Layout pick_layout(Generator *generator);

/* The elements that a shape would have if none of its axes were empty. */
int64_t bulk_of(const Sizes *shape);

/* Whether both back ends have exp, log and the like for its type. */
static inline bool is_smooth(const Twin *x) { return arithmetic_of(x->type) == FRIT_F32; }

/* Finite, from any source. */
Twin *new_parameter(Generator *generator, FritType type, Sizes shape, Domain domain);

/* As that, in multiples of COARSE_STEP, so that places which are computed from it are exact. */
Twin *new_coordinates(Generator *generator, FritType type, Sizes shape, Domain domain);

/* Floats of the order of 1, from integers of 8 bits or fewer. The shape has axes, none empty. */
Twin *new_quantized(Generator *generator, FritType type, Sizes shape);

Twin *new_leaf(Generator *generator, FritType type, Sizes shape);

/* Often one that the graph has already, since sharing is what tries a planner. */
Twin *value_shaped(Generator *generator, FritType type, Sizes shape);

/* A value that broadcasts against x, and may enlarge it. */
Twin *partner_of(Generator *generator, const Twin *x);

/* x with its first axes merged, or with more before them. */
Twin *with_rank(Twin *x, int rank);

/* x, cut to at most so many elements along an axis. */
Twin *at_most(Twin *x, int axis, int64_t extent);

/* Makes x an output, one time in `count`. */
Twin *perhaps_output(Generator *generator, Twin *x, int count);

#endif
