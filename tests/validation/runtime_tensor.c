/* Tensors, sub-tensors and packs of them. */
#include <stdlib.h>

#include "runtime_fixture.h"

static FritTensorDesc bytes_desc(int64_t count) {
  FritTensorDesc desc = FRIT_DESC(FRIT_U8, count);
  desc.alignment = 1;
  return desc;
}

/* The last takes several trips through a staging buffer. */
static const int64_t SIZES[] = {0, 1, 7, 4096, (20 << 20) + 3};

TEST_LOOP(bytes_come_back_as_written, ON_DEVICES, LENGTH(SIZES)) {
  enum { PERIOD = 251 }; /* A prime, so that a piece in the wrong place shows. */
  const size_t size = (size_t)SIZES[_i];
  const FritTensorDesc desc = bytes_desc(SIZES[_i]);
  uint8_t *written = malloc(size + 1);
  uint8_t *read = calloc(size + 1, 1);
  for (size_t i = 0; i < size; i++) written[i] = (uint8_t)(1 + i % PERIOD);
  FritTensor *tensor = NULL;
  ASSERT_OK(frit_tensor_create(test_context(), &desc, &tensor));
  ck_assert(frit_desc_equal(frit_tensor_desc(tensor), &desc));
  ASSERT_OK(frit_tensor_write(tensor, written, size));
  ASSERT_OK(frit_tensor_read(tensor, read, size));
  ck_assert(!memcmp(written, read, size) && read[size] == 0);
  ASSERT_REFUSED(frit_tensor_write(tensor, written, size + 1), FRIT_ERROR_INVALID, "bytes");
  if (size) ASSERT_REFUSED(frit_tensor_read(tensor, NULL, size), FRIT_ERROR_INVALID, "NULL");
  frit_tensor_destroy(tensor);
  free(written);
  free(read);
}

TEST(a_sub_tensor_is_its_part_of_the_parent_and_outlives_it, ON_DEVICES) {
  const FritTensorDesc ten = bytes_desc(10);
  const FritTensorDesc six = bytes_desc(6);
  const FritTensorDesc two = bytes_desc(2);
  FritTensor *whole = NULL;
  FritTensor *middle = NULL;
  FritTensor *inner = NULL;
  ASSERT_OK(frit_tensor_create(test_context(), &ten, &whole));
  ASSERT_OK(frit_tensor_create_sub(whole, 3, &six, &middle));
  ASSERT_OK(frit_tensor_create_sub(middle, 2, &two, &inner));
  ASSERT_OK(frit_tensor_write(whole, "0123456789", 10));
  ASSERT_OK(frit_tensor_write(inner, "ab", 2));
  char text[10];
  ASSERT_OK(frit_tensor_read(whole, text, 10));
  ck_assert_mem_eq(text, "01234ab789", 10);

  frit_tensor_destroy(whole);
  frit_tensor_destroy(middle);
  ASSERT_OK(frit_tensor_read(inner, text, 2));
  ck_assert_mem_eq(text, "ab", 2);
  frit_tensor_destroy(inner);
}

TEST(impossible_tensors_are_refused, ON_DEVICES) {
  FritTensor *parent = ramp_tensor(test_context(), 0);
  FritTensor *made = NULL;
  const FritTensorDesc four = FRIT_DESC(FRIT_F32, 4);
  ASSERT_REFUSED(frit_tensor_create_sub(parent, FIXTURE_BYTES, &four, &made), FRIT_ERROR_INVALID,
                 "does not fit");
  ASSERT_REFUSED(frit_tensor_create_sub(parent, UINT64_MAX - 15, &four, &made), FRIT_ERROR_INVALID,
                 "does not fit");
  ASSERT_REFUSED(frit_tensor_create_sub(parent, 4, &four, &made), FRIT_ERROR_INVALID, "alignment");
  ASSERT_STATUS(frit_tensor_create(test_context(), NULL, &made), FRIT_ERROR_INVALID);
  ASSERT_REFUSED(frit_tensor_create(test_context(), &FRIT_DESC(FRIT_F32, INT64_C(1) << 50), &made),
                 FRIT_ERROR_OUT_OF_MEMORY, "cannot allocate");
  ck_assert_ptr_null(made);
  frit_tensor_destroy(parent);
}

TEST(copies_that_do_not_wait_keep_their_order_among_runs, ON_DEVICES) {
  enum { FRAMES = 3 };
  Fixture f = fixture_create(test_context());
  FritTensorPack *pack = fixture_pack(&f, 0);
  FritTensor *x = frit_tensor_pack_get(pack, f.x);
  FritTensor *y = frit_tensor_pack_get(pack, f.y);
  float given[FRAMES][FIXTURE_LENGTH];
  float results[FRAMES][FIXTURE_LENGTH] = {0};
  FritEvent *done = NULL;
  for (int frame = 0; frame < FRAMES; frame++) {
    for (int i = 0; i < FIXTURE_LENGTH; i++) given[frame][i] = (float)(frame + 1);
    ASSERT_OK(frit_tensor_write_async(x, given[frame], FIXTURE_BYTES, NULL));
    ASSERT_OK(frit_operator_run(f.op, pack, FRIT_RUN_OPTIONS(.defer = true), NULL));
    ASSERT_OK(frit_tensor_read_async(y, results[frame], FIXTURE_BYTES,
                                     frame == FRAMES - 1 ? &done : NULL));
  }
  ASSERT_REFUSED(frit_tensor_read_async(y, results, 1, NULL), FRIT_ERROR_INVALID, "bytes");
  frit_tensor_pack_destroy(pack);
  ASSERT_OK(frit_event_wait(done, FRIT_FOREVER));
  for (int frame = 0; frame < FRAMES; frame++) {
    for (int i = 0; i < FIXTURE_LENGTH; i++) {
      ck_assert(results[frame][i] == (float)((frame + 1) * (i + FIXTURE_LENGTH)));
    }
  }
  frit_event_destroy(done);
  fixture_destroy(&f);
}

TEST(a_mapped_tensor_is_the_hosts_until_unmapped, ON_DEVICES) {
  Fixture f = fixture_create(test_context());
  FritTensorPack *pack = fixture_pack(&f, 0);
  FritTensor *x = frit_tensor_pack_get(pack, f.x);
  ASSERT_OK(frit_operator_run(f.op, pack, NULL, NULL));
  void *data = NULL;
  ASSERT_REFUSED(frit_tensor_unmap(x), FRIT_ERROR_INVALID, "not mapped");
  ASSERT_OK(frit_tensor_map(x, &data));
  for (int i = 0; i < FIXTURE_LENGTH; i++) ((float *)data)[i] += 2;
  ASSERT_REFUSED(frit_operator_run(f.op, pack, NULL, NULL), FRIT_ERROR_INVALID, "mapped");
  ASSERT_REFUSED(frit_tensor_write(x, data, FIXTURE_BYTES), FRIT_ERROR_INVALID, "mapped");
  ASSERT_REFUSED(frit_tensor_map(x, &data), FRIT_ERROR_INVALID, "already");
  ASSERT_OK(frit_tensor_unmap(x));
  ASSERT_OK(frit_operator_run(f.op, pack, FRIT_RUN_OPTIONS(.defer = true), NULL));

  /* Mapping waits for the run, and destroying ends the mapping. */
  FritTensor *last = NULL;
  ASSERT_OK(frit_tensor_create_sub(frit_tensor_pack_get(pack, f.y),
                                   FIXTURE_BYTES - 4 * sizeof(float), &FRIT_DESC(FRIT_F32, 4),
                                   &last));
  ASSERT_OK(frit_tensor_map(last, &data));
  ck_assert(((float *)data)[3] == 65 * 63 + 64 * (2 + 65) / 2.0F);
  frit_tensor_destroy(last);
  ck_assert(fixture_is_right(&f, pack, 2, 0));
  frit_tensor_pack_destroy(pack);
  fixture_destroy(&f);
}

TEST(a_pack_adds_replaces_removes_and_compares, ON_DEVICES) {
  FritTensor *a = ramp_tensor(test_context(), 0);
  FritTensor *b = ramp_tensor(test_context(), 0);
  FritTensorPack *pack = NULL;
  FritTensorPack *other = NULL;
  ASSERT_OK(frit_tensor_pack_create(&pack));
  ASSERT_OK(frit_tensor_pack_create(&other));
  ASSERT_STATUS(frit_tensor_pack_add(pack, 0, FRIT_SOURCE, a), FRIT_ERROR_INVALID);
  ASSERT_STATUS(frit_tensor_pack_add(pack, 1, FRIT_SOURCE, NULL), FRIT_ERROR_INVALID);
  ASSERT_OK(frit_tensor_pack_add(pack, 9, FRIT_SOURCE, a));
  ASSERT_OK(frit_tensor_pack_add(pack, 4, FRIT_SOURCE, a));
  ASSERT_OK(frit_tensor_pack_add(pack, 5, FRIT_SOURCE, a));
  ASSERT_OK(frit_tensor_pack_add(pack, 5, FRIT_DESTINATION, b));
  ck_assert_uint_eq(frit_tensor_pack_count(pack, FRIT_SOURCE), 2);
  ck_assert_uint_eq(frit_tensor_pack_id(pack, FRIT_SOURCE, 1), 4);
  ck_assert_uint_eq(frit_tensor_pack_id(pack, FRIT_SOURCE, 2), 0);
  ck_assert_uint_eq(frit_tensor_pack_id(pack, FRIT_DESTINATION, 0), 5);
  ck_assert_ptr_eq(frit_tensor_pack_get(pack, 5), b);

  ck_assert(frit_tensor_pack_remove(pack, 9) && !frit_tensor_pack_remove(pack, 9));
  ck_assert_ptr_null(frit_tensor_pack_get(pack, 9));
  ASSERT_OK(frit_tensor_pack_add(other, 5, FRIT_DESTINATION, b));
  ASSERT_OK(frit_tensor_pack_add(other, 4, FRIT_SOURCE, b));
  ck_assert(!frit_tensor_pack_equal(pack, other));
  ASSERT_OK(frit_tensor_pack_add(other, 4, FRIT_SOURCE, a));
  ck_assert(frit_tensor_pack_equal(pack, other));

  /* A pack is enough to keep a tensor, even as it replaces that tensor with itself. */
  frit_tensor_destroy(a);
  frit_tensor_destroy(b);
  frit_tensor_pack_destroy(other);
  ASSERT_OK(frit_tensor_pack_add(pack, 4, FRIT_SOURCE, frit_tensor_pack_get(pack, 4)));
  float numbers[FIXTURE_LENGTH];
  ASSERT_OK(frit_tensor_read(frit_tensor_pack_get(pack, 4), numbers, sizeof(numbers)));
  ck_assert(numbers[FIXTURE_LENGTH - 1] == FIXTURE_LENGTH - 1);
  frit_tensor_pack_destroy(pack);
}
