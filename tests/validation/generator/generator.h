/* Random graphs of every kind of operator and type, with shared values and several outputs. */
#ifndef FRIT_TESTS_GENERATOR_H
#define FRIT_TESTS_GENERATOR_H

#include "harness/case.h"

enum { MAX_STEPS = 14 };

/* What a graph may be spared, to make it simpler. */
typedef enum Twist {
  TWIST_LAYOUTS = 1 << 0,
  TWIST_CONSTANTS = 1 << 1,
  TWIST_NON_FINITE = 1 << 2,
  TWIST_OUTPUTS = 1 << 3, /* Of values that are also read. */
  TWIST_NARROWING = 1 << 4,
  TWIST_NO_FUSION = 1 << 5,
  TWIST_VARIANT = 1 << 6,
  TWIST_TILES = 1 << 7,
  TWIST_COMPONENTS = 1 << 8,
  LAST_TWIST = TWIST_COMPONENTS,
} Twist;

#define ANY_TYPE ((FritType)TYPE_COUNT)

/* Any recipe gives a valid graph, and the same one each time. */
typedef struct Recipe {
  uint64_t seed;
  FritType type; /* Of the first value, or ANY_TYPE. */
  bool is_planned;
  /* The rest are zero but in a recipe that was shrunk. */
  uint32_t skipped_steps;
  uint32_t spared_twists;
  int max_extent;
} Recipe;

/* Also chooses how to run the case. */
Case *generate_case(Recipe recipe, Run *run);

/* Simplifies a recipe of which `fails` holds, for as long as it still does. */
Recipe shrink_recipe(Recipe recipe, bool (*fails)(Recipe));

#endif
