/* The table of ONNX's element types. */
#include "import/onnx/data_type.h"

#include <inttypes.h>

#include "core/base/status.h"
#include "frit/onnx.h"

#define SMALL_FLOAT(name, bits, format) \
  { name, FRIT_U8, bits, true, FRIT_FLOAT_##format }

/* By ONNX's number, since the build's `onnx.proto` may not name the later ones. */
static const DataType DATA_TYPES[] = {
    [1] = {"float", FRIT_F32, 32},
    [2] = {"uint8", FRIT_U8, 8},
    [3] = {"int8", FRIT_I8, 8},
    [4] = {"uint16", FRIT_U16, 16},
    [5] = {"int16", FRIT_I16, 16},
    [6] = {"int32", FRIT_I32, 32},
    [7] = {"int64", FRIT_I64, 64},
    [8] = {.name = "string"},
    [9] = {"bool", FRIT_BOOL, 8},
    [10] = {"float16", FRIT_F16, 16},
    [11] = {"double", FRIT_F64, 64},
    [12] = {"uint32", FRIT_U32, 32},
    [13] = {"uint64", FRIT_U64, 64},
    [14] = {.name = "complex64"},
    [15] = {.name = "complex128"},
    [16] = {"bfloat16", FRIT_BF16, 16},
    [17] = SMALL_FLOAT("float8e4m3fn", 8, E4M3),
    [18] = SMALL_FLOAT("float8e4m3fnuz", 8, E4M3_UZ),
    [19] = SMALL_FLOAT("float8e5m2", 8, E5M2),
    [20] = SMALL_FLOAT("float8e5m2fnuz", 8, E5M2_UZ),
    [21] = {"uint4", FRIT_U8, 4},
    [22] = {"int4", FRIT_I8, 4},
    [23] = SMALL_FLOAT("float4e2m1", 4, E2M1),
    [24] = SMALL_FLOAT("float8e8m0", 8, E8M0),
    [25] = {"uint2", FRIT_U8, 2},
    [26] = {"int2", FRIT_I8, 2},
};

/* The types that are not narrow come first. */
const DataType *data_type_of(FritType type) {
  const DataType *row = DATA_TYPES;
  while (!row->bits || row->type != type) row++;
  return row;
}

const DataType *data_type_find(Arena *arena, int64_t number) {
  if (number <= 0) arena_fail(arena, FRIT_ERROR_INVALID, "the element type is not given");
  if (number >= (int64_t)COUNT_OF(DATA_TYPES)) {
    arena_fail(arena, FRIT_ERROR_UNSUPPORTED, "element type %" PRId64, number);
  }
  const DataType *type = &DATA_TYPES[number];
  if (!type->bits) arena_fail(arena, FRIT_ERROR_UNSUPPORTED, "type %s", type->name);
  return type;
}

FritType type_from_onnx(Arena *arena, int64_t number) {
  const DataType *type = data_type_find(arena, number);
  if (data_type_is_narrow(type)) arena_fail(arena, FRIT_ERROR_UNSUPPORTED, "type %s", type->name);
  return type->type;
}

FritStatus frit_onnx_type(int32_t data_type, FritType *type) {
  if (!type) return frit_fail(FRIT_ERROR_INVALID, "the place for the type is NULL");
  Arena arena = {0};
  if (setjmp(arena.escape)) return arena.status;
  *type = type_from_onnx(&arena, data_type);
  return FRIT_OK;
}
