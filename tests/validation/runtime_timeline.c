/* Timelines: what is on one, in which order and at what times. */
#include "core/base/clock.h"
#include "runtime_fixture.h"

static uint64_t end_of(const FritSlice *slice) { return slice->start_ns + slice->duration_ns; }

/* The slice of a kind that has `skipped` others before it, or NULL. */
static const FritSlice *find_slice(const FritTimeline *timeline, FritSliceKind kind, int skipped) {
  for (size_t i = 0; i < frit_timeline_count(timeline); i++) {
    const FritSlice *slice = frit_timeline_get(timeline, i);
    if (slice->kind == kind && skipped-- == 0) return slice;
  }
  return NULL;
}

static int count_slices(const FritTimeline *timeline, FritSliceKind kind) {
  int count = 0;
  while (find_slice(timeline, kind, count)) count++;
  return count;
}

static void assert_start_up(const FritTimeline *timeline, uint64_t start_ns) {
  ck_assert_int_eq(count_slices(timeline, FRIT_SLICE_BUILD), 1);
  ck_assert_int_eq(count_slices(timeline, FRIT_SLICE_COMPILE), 1 + FIXTURE_KERNELS);
  ck_assert_int_eq(count_slices(timeline, FRIT_SLICE_PREPARE), 1);
  const FritSlice *build = find_slice(timeline, FRIT_SLICE_BUILD, 0);
  const FritSlice *compile = find_slice(timeline, FRIT_SLICE_COMPILE, 0);
  ck_assert(start_ns <= build->start_ns && end_of(build) <= compile->start_ns);
  ck_assert(build->thread > 0 && compile->thread == build->thread && !compile->kernel);
  for (int i = 1; i <= FIXTURE_KERNELS; i++) {
    const FritSlice *program = find_slice(timeline, FRIT_SLICE_COMPILE, i);
    ck_assert_str_eq(program->name, program->kernel->name);
    ck_assert_uint_le(end_of(program), end_of(compile));
  }
  ck_assert_uint_le(end_of(compile), find_slice(timeline, FRIT_SLICE_PREPARE, 0)->start_ns);
}

static void assert_runs(const FritTimeline *timeline, int runs, uint64_t stop_ns) {
  ck_assert_int_eq(count_slices(timeline, FRIT_SLICE_RUN), runs);
  ck_assert_int_eq(count_slices(timeline, FRIT_SLICE_KERNEL), (intmax_t)runs * FIXTURE_KERNELS);
  uint64_t busy_until_ns = 0;
  for (int i = 0; i < runs * FIXTURE_KERNELS; i++) {
    const FritSlice *slice = find_slice(timeline, FRIT_SLICE_KERNEL, i);
    ck_assert(slice->thread == 0 && slice->duration_ns > 0);
    ck_assert_ptr_eq(slice->kernel,
                     frit_workload_kernel(slice->workload, FRIT_STAGE_RUN, i % FIXTURE_KERNELS));
    ck_assert(slice->kernel->operator_count == 1 && slice->kernel->source[0]);
    ck_assert_uint_ge(slice->start_ns,
                      find_slice(timeline, FRIT_SLICE_RUN, i / FIXTURE_KERNELS)->start_ns);
    ck_assert_uint_ge(slice->start_ns, busy_until_ns);
    busy_until_ns = end_of(slice);
  }
  ck_assert_uint_le(busy_until_ns, stop_ns);
}

TEST(a_timeline_has_each_step_and_kernel_and_outlives_them, ON_DEVICES) {
  enum { RUNS = 4 };
  FritContext *context = second_context(FRIT_CONTEXT_OPTIONS(.no_cache = true));
  const uint64_t start_ns = clock_ns();
  ASSERT_OK(frit_timeline_start(context));
  Fixture f = fixture_create(context);
  FritTensorPack *pack = fixture_pack(&f, 2);
  for (int i = 0; i < RUNS; i++) {
    ASSERT_OK(frit_operator_run(f.op, pack, FRIT_RUN_OPTIONS(.defer = i % 2), NULL));
  }
  fixture_destroy(&f);
  ck_assert(fixture_is_right(&f, pack, 2, 0));
  FritTimeline *timeline = NULL;
  ASSERT_OK(frit_timeline_stop(context, &timeline));
  const uint64_t stop_ns = clock_ns();
  frit_tensor_pack_destroy(pack);
  frit_context_destroy(context);

  assert_start_up(timeline, start_ns);
  assert_runs(timeline, RUNS, stop_ns);
  ck_assert_ptr_null(frit_timeline_get(timeline, frit_timeline_count(timeline)));
  frit_timeline_destroy(timeline);
}

TEST(only_what_comes_between_start_and_stop_is_recorded, ON_DEVICES) {
  Fixture f = fixture_create(second_context(FRIT_CONTEXT_OPTIONS()));
  FritTensorPack *pack = fixture_pack(&f, 1);
  FritTimeline *timeline = NULL;
  ASSERT_REFUSED(frit_timeline_stop(f.context, &timeline), FRIT_ERROR_INVALID, "not recording");
  for (int runs = 0; runs <= 1; runs++) {
    ASSERT_OK(frit_operator_run(f.op, pack, FRIT_RUN_OPTIONS(.defer = true), NULL));
    ASSERT_OK(frit_timeline_start(f.context));
    ASSERT_REFUSED(frit_timeline_start(f.context), FRIT_ERROR_INVALID, "already");
    if (runs) ASSERT_OK(frit_operator_run(f.op, pack, NULL, NULL));
    ASSERT_OK(frit_timeline_stop(f.context, &timeline));
    ck_assert_uint_eq(frit_timeline_count(timeline), (size_t)runs * (1 + FIXTURE_KERNELS));
    frit_timeline_destroy(timeline);
  }

  /* A context may go while it records. */
  ASSERT_OK(frit_timeline_start(f.context));
  ASSERT_OK(frit_operator_run(f.op, pack, NULL, NULL));
  frit_tensor_pack_destroy(pack);
  fixture_destroy(&f);
  frit_context_destroy(f.context);
}
