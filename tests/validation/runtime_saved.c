/* Saved workloads: the same after loading, and refused after any damage. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/workload/workload.h"
#include "runtime/context.h"
#include "runtime_fixture.h"

enum { MAX_FILE_BYTES = 1 << 20, WORD = sizeof(uint64_t) };

typedef struct Saved {
  char path[sizeof("/tmp/frit-saved-XXXXXX")];
  char *bytes;
  size_t size;
} Saved;

/* With binaries, unless `context` is NULL. */
static Saved save_for(const FritWorkload *workload, FritContext *context) {
  Saved saved = {.path = "/tmp/frit-saved-XXXXXX", .bytes = malloc(MAX_FILE_BYTES)};
  ck_assert_int_eq(close(mkstemp(saved.path)), 0);
  ASSERT_OK(context ? frit_workload_save_compiled(workload, context, saved.path)
                    : frit_workload_save(workload, saved.path));
  FILE *file = fopen(saved.path, "rb");
  saved.size = fread(saved.bytes, 1, MAX_FILE_BYTES, file);
  ck_assert(feof(file));
  (void)fclose(file);
  return saved;
}

static Saved save(const FritWorkload *workload) { return save_for(workload, NULL); }

static void saved_destroy(Saved *saved) {
  (void)remove(saved->path);
  free(saved->bytes);
}

/* Loads the first `size` of the saved bytes, as they now are. */
static FritStatus load_bytes(const Saved *saved, size_t size) {
  FILE *file = fopen(saved->path, "r+b");
  ck_assert(fwrite(saved->bytes, 1, size, file) == size && fclose(file) == 0);
  ck_assert_int_eq(truncate(saved->path, (off_t)size), 0);
  FritWorkload *workload = NULL;
  const FritStatus status = frit_workload_load(saved->path, &workload);
  ck_assert((status == FRIT_OK) == (workload != NULL));
  frit_workload_destroy(workload);
  return status;
}

/* It has both stages, scratch, constants with data and without, and strided and empty tensors. */
static FritWorkload *build_network(const char *preset) {
  enum { CHANNELS = 8 };
  float weights[CHANNELS * CHANNELS * 3 * 3];
  for (int i = 0; i < LENGTH(weights); i++) weights[i] = (float)i;
  FritTensorDesc image = FRIT_DESC(FRIT_F32, 1, CHANNELS, 5, 5);
  frit_desc_set_channels_last(&image);
  FritOperatorGraph *g = frit_graph_create();
  const FritValue w =
      frit_constant(g, "w", &FRIT_DESC(FRIT_F32, CHANNELS, CHANNELS, 3, 3), weights);
  const FritValue bias = frit_constant(g, "bias", &FRIT_DESC(FRIT_F32, CHANNELS), NULL);
  const FritValue conv = frit_conv(g, frit_input(g, "x", &image), frit_exp(g, w), bias, NULL);
  frit_output(g, "y", frit_softmax(g, conv, -1));
  frit_output(g, "none", frit_input(g, "empty", &FRIT_DESC(FRIT_I8, 0)));
  FritWorkload *workload = NULL;
  ASSERT_OK(frit_workload_build(g, frit_target_preset(preset), NULL, &workload));
  frit_graph_destroy(g);
  return workload;
}

static void assert_same_kernel(const FritKernelInfo *a, const FritKernelInfo *b) {
  ck_assert(!strcmp(a->name, b->name) && !strcmp(a->component, b->component));
  ck_assert(!strcmp(a->tile, b->tile) && !strcmp(a->cut, b->cut));
  ck_assert(a->features == b->features && a->group_size == b->group_size);
  ck_assert(a->grid[0] == b->grid[0] && a->grid[1] == b->grid[1]);
  ck_assert(a->flops == b->flops && a->bytes == b->bytes && a->is_split == b->is_split);
  ck_assert(a->dependency_count == b->dependency_count && a->operator_count == b->operator_count);
  for (size_t i = 0; i < a->dependency_count; i++) {
    ck_assert_uint_eq(a->dependencies[i], b->dependencies[i]);
  }
  for (size_t i = 0; i < a->operator_count; i++) ck_assert_str_eq(a->operators[i], b->operators[i]);
}

TEST(a_loaded_workload_equals_the_saved_one, ON_HOST) {
  for (size_t preset = 0; frit_target_preset_name(preset); preset++) {
    FritWorkload *built = build_network(frit_target_preset_name(preset));
    Saved first = save(built);
    FritWorkload *loaded = NULL;
    ASSERT_OK(frit_workload_load(first.path, &loaded));
    ck_assert(frit_workload_equal(built, loaded));
    ck_assert_mem_eq(frit_workload_target(built), frit_workload_target(loaded),
                     offsetof(FritTarget, is_cpu) + sizeof(bool));
    for (FritStage stage = FRIT_STAGE_RUN; stage <= FRIT_STAGE_PREPARE; stage++) {
      ck_assert_uint_gt(frit_workload_kernel_count(built, stage), 0);
      for (size_t i = 0; i < frit_workload_kernel_count(built, stage); i++) {
        assert_same_kernel(frit_workload_kernel(built, stage, i),
                           frit_workload_kernel(loaded, stage, i));
      }
    }
    Saved second = save(loaded);
    ck_assert(first.size == second.size && !memcmp(first.bytes, second.bytes, first.size));
    saved_destroy(&first);
    saved_destroy(&second);
    frit_workload_destroy(built);
    frit_workload_destroy(loaded);
  }
}

TEST(damage_and_bad_paths_are_refused, ON_HOST) {
  FritWorkload *workload = build_network("vulkan");
  Saved saved = save(workload);
  for (size_t at = 0; at < saved.size; at += 1 + at / 16) {
    ASSERT_STATUS(load_bytes(&saved, at), FRIT_ERROR_INVALID);
    saved.bytes[at] ^= 1;
    ASSERT_STATUS(load_bytes(&saved, saved.size), FRIT_ERROR_INVALID);
    saved.bytes[at] ^= 1;
  }
  saved.bytes[saved.size] = 0;
  ASSERT_REFUSED(load_bytes(&saved, saved.size + 1), FRIT_ERROR_INVALID, "checksum");
  ASSERT_OK(load_bytes(&saved, saved.size));

  FritWorkload *loaded = NULL;
  ASSERT_REFUSED(frit_workload_load("/no/such/file", &loaded), FRIT_ERROR_INVALID, "/no/such/file");
  ASSERT_REFUSED(frit_workload_load("/", &loaded), FRIT_ERROR_INVALID, "not a saved workload");
  ASSERT_REFUSED(frit_workload_save(workload, "/no/such/file"), FRIT_ERROR_INVALID, "cannot write");
  ASSERT_STATUS(frit_workload_save(NULL, saved.path), FRIT_ERROR_INVALID);
  ASSERT_STATUS(frit_workload_load(NULL, &loaded), FRIT_ERROR_INVALID);
  saved_destroy(&saved);
  frit_workload_destroy(workload);
}

/* As a faulty writer would leave it: wrong, under a right checksum. */
static FritStatus load_with_word(Saved *saved, size_t at, uint64_t word) {
  char kept[WORD];
  memcpy(kept, saved->bytes + at, WORD);
  memcpy(saved->bytes + at, &word, WORD);
  const uint64_t checksum = XXH3_64bits(saved->bytes, saved->size - WORD);
  memcpy(saved->bytes + saved->size - WORD, &checksum, WORD);
  const FritStatus status = load_bytes(saved, saved->size);
  memcpy(saved->bytes + at, kept, WORD);
  return status;
}

TEST(a_checksum_alone_is_not_trusted, ON_HOST) {
  enum { VERSION_AT = WORD, SCRATCH_BYTES_AT = 17 * WORD };
  FritWorkload *workload = build_network("opencl");
  Saved saved = save(workload);
  ASSERT_REFUSED(load_with_word(&saved, VERSION_AT, 99), FRIT_ERROR_UNSUPPORTED, "format is 99");
  ASSERT_REFUSED(load_with_word(&saved, SCRATCH_BYTES_AT, 1), FRIT_ERROR_INVALID, "its region");

  /* Every small number in turn, which takes in each id, count and length. */
  int tried = 0;
  int refused = 0;
  for (size_t at = VERSION_AT + WORD; at < saved.size - WORD; at += WORD) {
    uint64_t word = 0;
    memcpy(&word, saved.bytes + at, WORD);
    if (word > UINT16_MAX) continue;
    (void)load_with_word(&saved, at, word + 1);
    (void)load_with_word(&saved, at, 0);
    refused += load_with_word(&saved, at, UINT64_MAX) != FRIT_OK;
    tried++;
  }
  ck_assert_int_gt(refused, tried * 3 / 4);
  saved_destroy(&saved);
  frit_workload_destroy(workload);
}

typedef enum Change { NO_BINARIES, NO_CHANGE, NEW_DRIVER, REFUSED_BINARY, CHANGE_COUNT } Change;

/* As if the driver had changed under the same name. Neither API takes zeros for a program. */
static void blank_first_binary(FritWorkload *workload) {
  const SavedBinary *binary = &workload->binaries.items[0];
  memset((void *)binary->bytes, 0, binary->size);
}

TEST_LOOP(a_loaded_workload_runs_from_its_binaries_or_else_its_sources, ON_DEVICES, CHANGE_COUNT) {
  static const int COMPILED[] = {
      [NO_BINARIES] = FIXTURE_KERNELS, [NEW_DRIVER] = FIXTURE_KERNELS, [REFUSED_BINARY] = 1};
  Fixture f = fixture_create(test_context());
  Saved saved = save_for(f.workload, _i == NO_BINARIES ? NULL : f.context);
  fixture_destroy(&f);
  ASSERT_OK(frit_workload_load(saved.path, &f.workload));
  Saved again = save(f.workload);
  ck_assert(again.size == saved.size && !memcmp(again.bytes, saved.bytes, saved.size));
  saved_destroy(&again);
  saved_destroy(&saved);

  Diary diary;
  f.context = logging_context(FRIT_CONTEXT_OPTIONS(.no_cache = true), &diary);
  if (_i == NEW_DRIVER) f.context->programs.device_key.low++;
  if (_i == REFUSED_BINARY) blank_first_binary(f.workload);
  ASSERT_OK(frit_operator_create(f.context, f.workload, &f.op));
  ck_assert_int_eq(diary_count(&diary, "compiled in"), COMPILED[_i]);
  ck_assert_int_eq(diary_count(&diary, "loaded from the saved"), FIXTURE_KERNELS - COMPILED[_i]);
  ck_assert_int_eq(diary_count(&diary, "warning: "), _i >= NEW_DRIVER);

  ASSERT_OK(frit_operator_prepare(f.op, NULL));
  FritTensorPack *pack = fixture_pack(&f, 6);
  ASSERT_OK(frit_operator_run(f.op, pack, NULL, NULL));
  ck_assert(fixture_is_right(&f, pack, 6, 0));
  frit_tensor_pack_destroy(pack);
  fixture_destroy(&f);
  frit_context_destroy(f.context);
}
