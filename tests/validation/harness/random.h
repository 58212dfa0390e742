/* Seeded pseudo-random numbers, the same on every machine. */
#ifndef FRIT_TESTS_RANDOM_H
#define FRIT_TESTS_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

/* Any state is a good seed. */
typedef struct Random {
  uint64_t state;
} Random;

/* The SplitMix64 generator. */
static inline uint64_t random_bits(Random *random) {
  uint64_t bits = random->state += UINT64_C(0x9e3779b97f4a7c15);
  bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
  return bits ^ bits >> 31;
}

/* Both ends are inclusive. */
static inline int random_integer(Random *random, int low, int high) {
  return low + (int)((random_bits(random) >> 32) * (uint64_t)(high - low + 1) >> 32);
}

static inline double random_real(Random *random, double low, double high) {
  return low + (high - low) * (double)(random_bits(random) >> 11) * 0x1p-53;
}

static inline bool random_one_in(Random *random, int count) {
  return random_integer(random, 1, count) == 1;
}

#define RANDOM_ITEM(random, array) \
  (array)[random_integer(random, 0, (int)(sizeof(array) / sizeof((array)[0])) - 1)]

#endif
