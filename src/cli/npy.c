/* A .npy file is a magic string, a version, a header's length, the header, and the elements. The
 * header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), } */
#include "cli/npy.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/file.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "elements are kept as '<' has them");

#define MAGIC "\x93NUMPY"
enum { MAGIC_SIZE = sizeof MAGIC - 1, LATEST_VERSION = 3, MAX_HEADER = 4096, DATA_ALIGNMENT = 64 };

/* The ml_dtypes package saves bf16 as two bytes of no type. */
static const char *const type_codes[] = {
    [FRIT_F32] = "f4", [FRIT_F16] = "f2", [FRIT_BF16] = "V2", [FRIT_F64] = "f8", [FRIT_BOOL] = "b1",
    [FRIT_I8] = "i1",  [FRIT_I16] = "i2", [FRIT_I32] = "i4",  [FRIT_I64] = "i8", [FRIT_U8] = "u1",
    [FRIT_U16] = "u2", [FRIT_U32] = "u4", [FRIT_U64] = "u8",
};

typedef struct Header {
  FritTensorDesc desc;
  bool is_big_endian;
  bool is_fortran_order;
} Header;

static FritStatus damaged(const char *reason) {
  return frit_fail(FRIT_ERROR_INVALID, "not a valid .npy file: %s", reason);
}

/* What follows a key of the header, or nothing. */
static const char *find_value(const char *text, const char *key) {
  const char *found = strstr(text, key);
  return found ? found + strlen(key) + strspn(found + strlen(key), "'\": ") : "";
}

static FritStatus parse_type(const char *value, Header *header) {
  if (!*value) return damaged("its header has no type");
  const int length = (int)strcspn(value, "'\"");
  header->is_big_endian = *value == '>';
  for (size_t type = 0; type < LENGTH(type_codes); type++) {
    if (length == 3 && strchr("<>|=", *value) && strncmp(value + 1, type_codes[type], 2) == 0) {
      header->desc.type = (FritType)type;
      return FRIT_OK;
    }
  }
  return frit_fail(FRIT_ERROR_UNSUPPORTED, "Frit has no type for NumPy's '%.*s'", length, value);
}

static FritStatus parse_shape(const char *value, FritTensorDesc *desc) {
  if (*value++ != '(') return damaged("its header has no shape");
  while (isdigit((unsigned char)*value)) {
    if (desc->rank == FRIT_MAX_RANK) {
      return frit_fail(FRIT_ERROR_UNSUPPORTED, "it has more than %d axes", FRIT_MAX_RANK);
    }
    char *end;
    desc->extents[desc->rank++] = strtoll(value, &end, 10);
    value = end + strspn(end, "L, ");
  }
  return *value == ')' ? frit_desc_check(desc) : damaged("its shape is not a tuple of extents");
}

static FritStatus read_header(FILE *file, Header *header) {
  unsigned char start[MAGIC_SIZE + 2];
  if (fread(start, sizeof start, 1, file) != 1 || memcmp(start, MAGIC, MAGIC_SIZE) != 0) {
    return damaged("it does not start as one");
  }
  const int version = start[MAGIC_SIZE];
  if (version < 1 || version > LATEST_VERSION) return damaged("its version is not 1, 2 or 3");

  uint32_t length = 0;
  char text[MAX_HEADER + 1] = "";
  if (fread(&length, version == 1 ? sizeof(uint16_t) : sizeof(uint32_t), 1, file) != 1 ||
      length > MAX_HEADER || fread(text, 1, length, file) != length) {
    return damaged("its header is cut short or too long");
  }
  const char order = *find_value(text, "fortran_order");
  if (order != 'T' && order != 'F') return damaged("its header has no axis order");
  header->is_fortran_order = order == 'T';
  TRY(parse_type(find_value(text, "descr"), header));
  return parse_shape(find_value(text, "shape"), &header->desc);
}

/* Where the file keeps the element that is at `index` in row-major order. */
static int64_t stored_index(const Header *header, int64_t index) {
  if (!header->is_fortran_order) return index;
  int64_t stored = 0;
  for (int32_t axis = header->desc.rank - 1; axis >= 0; axis--) {
    const int64_t extent = header->desc.extents[axis];
    stored = stored * extent + index % extent;
    index /= extent;
  }
  return stored;
}

static void rearrange(const Header *header, Array *array) {
  Array stored = *array;
  *array = array_create(&stored.desc);
  const int64_t size = (int64_t)frit_type_size(stored.desc.type);
  const int64_t count = frit_desc_elements(&stored.desc);
  for (int64_t i = 0; i < count; i++) {
    const char *from = (const char *)stored.data + stored_index(header, i) * size;
    char *to = (char *)array->data + i * size;
    for (int64_t byte = 0; byte < size; byte++) {
      to[byte] = from[header->is_big_endian ? size - 1 - byte : byte];
    }
  }
  array_release(&stored);
}

static FritStatus read_array(FILE *file, Array *array) {
  *array = (Array){0};
  Header header = {.desc.size = sizeof(FritTensorDesc)};
  TRY(read_header(file, &header));

  /* Before allocating, since a damaged shape may be vast. */
  const uint64_t bytes = frit_desc_bytes(&header.desc);
  struct stat about;
  const bool has_size = fstat(fileno(file), &about) == 0 && S_ISREG(about.st_mode);
  if (!has_size || (uint64_t)(about.st_size - ftello(file)) >= bytes) {
    *array = array_create(&header.desc);
  }
  if (!array->data || fread(array->data, 1, bytes, file) != bytes) {
    return damaged("it is cut short, with fewer elements than its shape");
  }
  /* NumPy takes any byte but zero for true. */
  unsigned char *flags = array->data;
  for (uint64_t i = 0; header.desc.type == FRIT_BOOL && i < bytes; i++) flags[i] = flags[i] != 0;
  if (header.is_big_endian || header.is_fortran_order) rearrange(&header, array);
  return FRIT_OK;
}

FritStatus npy_read(const char *path, Array *array) {
  FILE *file = fopen(path, "rb");
  if (!file) return file_fail("read", path);
  const FritStatus status = read_array(file, array);
  fclose(file);
  return status == FRIT_OK ? FRIT_OK : frit_fail(status, "\"%s\": %s", path, frit_last_error());
}

static FritStatus write_array(const char *path, const Array *array) {
  static const char start[] = MAGIC "\1"; /* Its terminating zero is the minor version. */
  const FritTensorDesc *desc = &array->desc;
  char text[MAX_HEADER];
  uint16_t length = (uint16_t)sprintf(text, "{'descr': '<%s', 'fortran_order': False, 'shape': (",
                                      type_codes[desc->type]);
  for (int32_t axis = 0; axis < desc->rank; axis++) {
    length += sprintf(text + length, "%" PRId64 ", ", desc->extents[axis]);
  }
  length += sprintf(text + length, "), }");
  while ((sizeof start + sizeof length + length + 1) % DATA_ALIGNMENT) text[length++] = ' ';
  text[length++] = '\n';

  const Bytes parts[] = {{start, sizeof start},
                         {&length, sizeof length},
                         {text, length},
                         {array->data, frit_desc_bytes(desc)}};
  return file_write(path, parts, LENGTH(parts));
}

FritStatus npy_write(const char *path, const Array *array) {
  if (array->desc.type != FRIT_BF16) return write_array(path, array);
  Array widened = array_convert(array, FRIT_F32);
  const FritStatus status = write_array(path, &widened);
  array_release(&widened);
  return status;
}
