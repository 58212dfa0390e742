/* Descriptors, their packs, and the conversion of elements on the host. */
#include "frit/descriptor.h"

#include <string.h>

#include "harness/random.h"
#include "harness/runner.h"
#include "reference/number.h"

TEST(sizes_follow_strides, ON_HOST) {
  FritTensorDesc desc = FRIT_DESC(FRIT_F16, 2, 3, 4, 5);
  char text[FRIT_DESC_TEXT_SIZE];
  ck_assert_int_eq(frit_desc_elements(&desc), 120);
  ck_assert_uint_eq(frit_desc_bytes(&desc), 240);
  ck_assert_int_eq(frit_desc_stride(&desc, 1), 20);
  ck_assert_str_eq(frit_desc_format(&desc, text), "f16[2,3,4,5]");
  frit_desc_set_channels_last(&desc);
  ck_assert_mem_eq(desc.strides, ((int64_t[]){60, 1, 15, 3}), sizeof(int64_t[4]));
  desc.strides[0] = 100;
  ck_assert_uint_eq(frit_desc_bytes(&desc), 320);
  desc.extents[2] = 0;
  ck_assert_uint_eq(frit_desc_bytes(&desc), 0);
}

TEST(equality_is_about_where_elements_lie, ON_HOST) {
  const FritTensorDesc dense = FRIT_DESC(FRIT_F32, 4, 1, 6);
  FritTensorDesc other = dense;
  memcpy(other.strides, (int64_t[]){6, 99, 1}, sizeof(int64_t[3]));
  ck_assert(frit_desc_equal(&dense, &other));
  other.strides[0] = 7;
  ck_assert(!frit_desc_equal(&dense, &other));
  ck_assert(!frit_desc_equal(&dense, &FRIT_DESC(FRIT_I32, 4, 1, 6)));
  ck_assert(!frit_desc_equal(&dense, &FRIT_DESC(FRIT_F32, 4, 6)));
  ck_assert(!frit_desc_equal(&dense, NULL));
}

static const FritTensorDesc MALFORMED[] = {
    {0},
    {sizeof(FritTensorDesc), .type = (FritType)99},
    {sizeof(FritTensorDesc), .rank = -1},
    {sizeof(FritTensorDesc), .rank = FRIT_MAX_RANK + 1},
    {sizeof(FritTensorDesc), .rank = 1, .extents = {-1}},
    {sizeof(FritTensorDesc), .rank = 2, .extents = {INT64_C(1) << 40, INT64_C(1) << 40}},
    {sizeof(FritTensorDesc), .rank = 1, .extents = {4}, .strides = {INT64_MAX / 2}},
    {sizeof(FritTensorDesc), .rank = 1, .extents = {4}, .strides = {-1}},
    {sizeof(FritTensorDesc), .alignment = 24},
    {sizeof(FritTensorDesc), .reserved = {[3] = 1}},
};

TEST_LOOP(malformed_descriptors_are_refused, ON_HOST, LENGTH(MALFORMED)) {
  ck_assert_int_ne(frit_desc_check(&MALFORMED[_i]), FRIT_OK);
  ck_assert_uint_eq(frit_desc_bytes(&MALFORMED[_i]), 0);
  ck_assert_int_eq(frit_desc_elements(&MALFORMED[_i]), 0);
}

TEST(packs_add_replace_and_remove, ON_HOST) {
  const FritTensorDesc small = FRIT_DESC(FRIT_F32, 2);
  const FritTensorDesc large = FRIT_DESC(FRIT_F32, 200);
  FritTensorDescPack *pack = NULL;
  ASSERT_OK(frit_desc_pack_create(&pack));
  for (FritTensorId id = 100; id > 0; id--) {
    ASSERT_OK(frit_desc_pack_add(pack, id, id % 4 ? FRIT_SOURCE : FRIT_DESTINATION, &small));
  }
  ASSERT_OK(frit_desc_pack_add(pack, 7, FRIT_SOURCE, &large));
  ck_assert(frit_desc_equal(frit_desc_pack_get(pack, 7), &large));
  ck_assert_uint_eq(frit_desc_pack_count(pack, FRIT_SOURCE), 75);
  ck_assert(frit_desc_pack_remove(pack, 96));
  ck_assert(!frit_desc_pack_remove(pack, 96));
  ck_assert_ptr_null(frit_desc_pack_get(pack, 96));
  ck_assert_uint_eq(frit_desc_pack_id(pack, FRIT_DESTINATION, 1), 92);
  ck_assert_uint_eq(frit_desc_pack_id(pack, FRIT_DESTINATION, 24), 0);
  ASSERT_STATUS(frit_desc_pack_add(pack, 0, FRIT_SOURCE, &small), FRIT_ERROR_INVALID);
  ASSERT_STATUS(frit_desc_pack_add(pack, 1, (FritRole)2, &small), FRIT_ERROR_INVALID);
  ASSERT_STATUS(frit_desc_pack_add(pack, 1, FRIT_SOURCE, NULL), FRIT_ERROR_INVALID);
  ASSERT_STATUS(frit_desc_pack_add(NULL, 1, FRIT_SOURCE, &small), FRIT_ERROR_INVALID);
  frit_desc_pack_destroy(pack);
  frit_desc_pack_destroy(NULL);
}

TEST(packs_are_equal_in_any_order, ON_HOST) {
  const FritTensorDesc desc = FRIT_DESC(FRIT_F32, 2);
  FritTensorDescPack *packs[2] = {0};
  for (FritTensorId i = 0; i < 2; i++) {
    ASSERT_OK(frit_desc_pack_create(&packs[i]));
    ASSERT_OK(frit_desc_pack_add(packs[i], 1 + i, FRIT_SOURCE, &desc));
    ck_assert(!frit_desc_pack_equal(packs[0], packs[1]));
    ASSERT_OK(frit_desc_pack_add(packs[i], 2 - i, FRIT_SOURCE, &desc));
  }
  ck_assert(frit_desc_pack_equal(packs[0], packs[1]));
  ASSERT_OK(frit_desc_pack_add(packs[1], 2, FRIT_DESTINATION, &desc));
  ck_assert(!frit_desc_pack_equal(packs[0], packs[1]));
  ASSERT_OK(frit_desc_pack_add(packs[1], 2, FRIT_SOURCE, &FRIT_DESC(FRIT_F16, 2)));
  ck_assert(!frit_desc_pack_equal(packs[0], packs[1]));
  for (int i = 0; i < 2; i++) frit_desc_pack_destroy(packs[i]);
}

TEST(the_reference_knows_its_formats, ON_HOST) {
  ck_assert(number_read(FRIT_F16, &(uint16_t){0x7bff}) == 65504);
  ck_assert(number_read(FRIT_F16, &(uint16_t){0x8001}) == -0x1p-24);
  ck_assert(number_read(FRIT_BF16, &(uint16_t){0x4049}) == 3.140625);
  ck_assert(number_read(FRIT_F32, &(float){0.1F}) == 0.1F);
  ck_assert(number_as(FRIT_F16, 2049) == 2048 && number_as(FRIT_F16, 2051) == 2052);
  ck_assert(number_as(FRIT_F16, 65519) == 65504 && isinf(number_as(FRIT_F16, 65520)));
  ck_assert(number_as(FRIT_I8, 200) == -56 && number_as(FRIT_U64, -1) == UINT64_MAX);
}

TEST_LOOP(host_elements_round_as_the_reference_does, ON_HOST, FRIT_F64 + 1) {
  const FritType type = (FritType)_i;
  ck_assert_str_eq(frit_type_name(type), format_of(type)->name);
  Random random = {0};
  for (int i = 0; i < 200000; i++) {
    /* With few bits, many are halfway between two neighbours. */
    const int significand =
        random_integer(&random, -(1 << 26), 1 << 26) >> random_integer(&random, 0, 18);
    const double number = ldexp(significand, random_integer(&random, -45, 8));
    uint64_t element = 0;
    frit_element_set(type, &element, 0, number);
    const Number expected = number_as(type, number);
    if (number_read(type, &element) == expected && frit_element_get(type, &element, 0) == expected)
      continue;
    ck_abort_msg("%a becomes %La, not %La", number, number_read(type, &element), expected);
  }
}
