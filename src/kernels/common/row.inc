// The row component: a team of threads reduces a row PASSES times, each pass seeing the totals of
// those before it, and then stores what follows from them. A row that fits is read once and KEPT in
// registers; a longer one is read again by each pass.
//
// A chunk is WIDTH neighbours in memory. They lie along the row or, with ACROSS, in WIDTH rows that
// go together. ROWS and COLUMNS count chunks along that axis.
//
// A team takes a BUNDLE of rows at once, so that what they have in common is read once for all.
//
// Constants: ROWS, COLUMNS, WIDTH, ACROSS, PASSES, KEPT, RUN, BUNDLE; THREADS and TEAM, powers of
// two; TERMS, those of a chunk, which is 1 if `load` sums them; STORES_ELEMENTS; SUBGROUP, the
// threads that can shuffle, or 1. Types: Word, the bits of any total; Chunk, what the passes need
// of WIDTH neighbours.

#define TOTAL_LANES (ACROSS != 0 ? WIDTH : 1)
#define TEAMS (THREADS / TEAM)
#define CHUNKS divide_up(COLUMNS, TEAM)

// Neighbouring threads take neighbouring chunks, so this is how far apart a team's members are.
#define SPACING (ACROSS != 0 ? TEAMS : 1)

// How many threads' values one round through shared memory combines.
#define RADIX 16

STRUCT(Totals) { Word of[PASSES][TOTAL_LANES]; };
STRUCT(Shared) { Word partial[TOTAL_LANES][THREADS]; };
DECLARE_IO

INLINE Chunk load(Io io, uint row, uint column);
INLINE Word identity(uint pass);
INLINE Word combine(uint pass, Word a, Word b);
INLINE void find_terms(Io io, uint pass, uint row, uint column, Chunk chunk, Totals totals,
                       INOUT Word terms[TERMS]);
INLINE void store_elements(Io io, uint row, uint column, Chunk chunk, Totals totals);
INLINE void store_totals(Io io, uint row, Totals totals);

// Gives each member the combination of the whole team's values, always in the same order.
INLINE void reduce_team(Io io, uint pass, INOUT Word values[TERMS]) {
  UNROLL for (uint lane = TOTAL_LANES; lane < TERMS; lane++) {
    values[0] = combine(pass, values[0], values[lane]);
  }
#if SUBGROUP > 1
  UNROLL for (uint span = SPACING; span < minimum(SPACING * TEAM, SUBGROUP); span *= 2) {
    UNROLL for (uint lane = 0; lane < TOTAL_LANES; lane++) {
      values[lane] = combine(pass, values[lane], shuffle_xor(values[lane], span));
    }
  }
#endif
  UNROLL for (uint span = maximum(SPACING, SUBGROUP); span < SPACING * TEAM; span *= RADIX) {
    const uint count = minimum(RADIX, SPACING * TEAM / span);
    const uint first = THREAD - THREAD / span % count * span;
    UNROLL for (uint lane = 0; lane < TOTAL_LANES; lane++) {
      SHARED.partial[lane][THREAD] = values[lane];
    }
    sync_group();
    UNROLL for (uint lane = 0; lane < TOTAL_LANES; lane++) {
      values[lane] = SHARED.partial[lane][first];
      for (uint i = 1; i < count; i++) {
        values[lane] = combine(pass, values[lane], SHARED.partial[lane][first + i * span]);
      }
    }
    sync_group();  // The next round overwrites them.
  }
}

#define FOR_EACH_ROW UNROLL for (uint in_bundle = 0; in_bundle < BUNDLE; in_bundle++)
#define HAS_ROW (ROWS % BUNDLE == 0 || bundle * BUNDLE + in_bundle < ROWS)
#define ROW (HAS_ROW ? bundle * BUNDLE + in_bundle : ROWS - 1)
#define COLUMN (CHUNK_AT * TEAM + member)
#if KEPT
#define CHUNK chunks[in_bundle][CHUNK_AT]
#else
#define CHUNK load(io, ROW, COLUMN)
#endif

// Goes through the thread's chunks in unrolled runs, whose loads are in flight together. A kept row
// is one run.
#define FOR_EACH_CHUNK \
  for (uint run = 0; run < CHUNKS; run += RUN) UNROLL for (uint in_run = 0; in_run < RUN; in_run++)
#define CHUNK_AT (KEPT != 0 ? in_run : run + in_run)
#define HAS_CHUNK ((CHUNK_AT + 1) * TEAM <= COLUMNS || COLUMN < COLUMNS)

KERNEL {
  // A team past the last row repeats that row and stores nothing, so that all meet each barrier.
  const uint member = THREAD / SPACING % TEAM;
  const uint own_bundle = GROUP * TEAMS + (ACROSS != 0 ? THREAD % TEAMS : THREAD / TEAM);
  const uint bundle = minimum(own_bundle, uint((ROWS - 1) / BUNDLE));

#if KEPT
  Chunk chunks[BUNDLE][CHUNKS];
  FOR_EACH_CHUNK FOR_EACH_ROW {
    if (HAS_CHUNK) CHUNK = load(io, ROW, COLUMN);
  }
#endif

  Totals totals[BUNDLE];
  UNROLL for (uint pass = 0; pass < PASSES; pass++) {
    Word values[BUNDLE][TERMS];
    FOR_EACH_ROW {
      UNROLL for (uint lane = 0; lane < TERMS; lane++) values[in_bundle][lane] = identity(pass);
    }
    FOR_EACH_CHUNK {
      if (!HAS_CHUNK) continue;
      FOR_EACH_ROW {
        Word terms[TERMS];
        find_terms(io, pass, ROW, COLUMN, CHUNK, totals[in_bundle], terms);
        UNROLL for (uint lane = 0; lane < TERMS; lane++) {
          values[in_bundle][lane] = combine(pass, values[in_bundle][lane], terms[lane]);
        }
      }
    }
    FOR_EACH_ROW {
      reduce_team(io, pass, values[in_bundle]);
      UNROLL for (uint lane = 0; lane < TOTAL_LANES; lane++) {
        totals[in_bundle].of[pass][lane] = values[in_bundle][lane];
      }
    }
  }

  FOR_EACH_ROW {
    if (own_bundle != bundle || !HAS_ROW) continue;
    if (member == 0) store_totals(io, ROW, totals[in_bundle]);
#if STORES_ELEMENTS
    FOR_EACH_CHUNK {
      if (HAS_CHUNK) store_elements(io, ROW, COLUMN, CHUNK, totals[in_bundle]);
    }
#endif
  }
}
