/* Saves and loads workloads. One walk does both, so the two cannot disagree: each `code_` function
 * writes the value that it is given, or replaces it by the one that it reads.
 * docs/saved-workloads.md describes the format. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/workload/load_check.h"
#include "core/workload/target.h"
#include "core/workload/workload.h"

static const char MAGIC[] = {'F', 'R', 'I', 'T', 'W', 'O', 'R', 'K'};

enum { FORMAT_VERSION = 1, NUMBER_BYTES = sizeof(uint64_t) };

typedef struct Coder {
  Arena *arena;
  FritWorkload *loaded; /* NULL when saving. */

  FILE *file; /* When saving. Its errors are sticky. */
  XXH3_state_t *checksum;

  const char *next; /* When loading: what is left of the file, before its checksum. */
  size_t left;
} Coder;

_Noreturn static void fail_damaged(Coder *coder, const char *how) {
  arena_fail(coder->arena, FRIT_ERROR_INVALID, "it is damaged: %s", how);
}

/* Loaded bytes stay in the file's image. Padding keeps all that follows aligned. */
static const void *code_bytes(Coder *coder, const void *data, size_t size) {
  const size_t padding = -size % NUMBER_BYTES;
  if (coder->loaded) {
    if (size > coder->left || padding > coder->left - size) fail_damaged(coder, "it ends early");
    data = coder->next;
    coder->next += size + padding;
    coder->left -= size + padding;
    return data;
  }
  const char zeros[NUMBER_BYTES] = {0};
  (void)fwrite(data, 1, size, coder->file);
  (void)fwrite(zeros, 1, padding, coder->file);
  (void)XXH3_64bits_update(coder->checksum, data, size);
  (void)XXH3_64bits_update(coder->checksum, zeros, padding);
  return data;
}

static uint64_t code_number(Coder *coder, uint64_t given, uint64_t greatest) {
  uint64_t number = 0;
  memcpy(&number, code_bytes(coder, &given, sizeof(given)), sizeof(number));
  if (number > greatest) fail_damaged(coder, "a number is out of range");
  return number;
}

#define CODE_NUMBER(coder, field, greatest) \
  ((field) = (__typeof__(field))code_number(coder, (uint64_t)(field), greatest))

/* Each item takes at least a number, which bounds what a file can make Frit allocate. */
static size_t code_count(Coder *coder, size_t count) {
  return code_number(coder, count, coder->loaded ? coder->left / NUMBER_BYTES : SIZE_MAX);
}

static const char *code_text(Coder *coder, const char *text) {
  if (!text) text = "";
  const size_t size = code_number(coder, strlen(text) + 1, SIZE_MAX);
  text = code_bytes(coder, text, size);
  if (size == 0 || text[size - 1] != '\0') fail_damaged(coder, "a text has no end");
  return text;
}

/* Where the walk may write a list's items: new ones when loading, and copies when saving. */
static void *code_list(Coder *coder, const void *items, size_t *count, size_t item_size) {
  *count = code_count(coder, *count);
  if (coder->loaded) return arena_allocate(coder->arena, *count, item_size);
  return arena_copy(coder->arena, items, *count, item_size);
}

static void code_target(Coder *coder, FritTarget *target) {
  target->size = sizeof(*target);
  CODE_NUMBER(coder, target->dialect, FRIT_DIALECT_GLSL);
  CODE_NUMBER(coder, target->features, UINT32_MAX);
  CODE_NUMBER(coder, target->unit_count, UINT32_MAX);
  CODE_NUMBER(coder, target->max_group_size, UINT32_MAX);
  CODE_NUMBER(coder, target->max_shared_bytes, UINT32_MAX);
  CODE_NUMBER(coder, target->max_bindings, UINT32_MAX);
  CODE_NUMBER(coder, target->max_binding_bytes, UINT64_MAX);
  CODE_NUMBER(coder, target->subgroup_size, UINT32_MAX);
  CODE_NUMBER(coder, target->matrix_rows, UINT32_MAX);
  CODE_NUMBER(coder, target->matrix_columns, UINT32_MAX);
  CODE_NUMBER(coder, target->matrix_depth, UINT32_MAX);
  CODE_NUMBER(coder, target->is_cpu, true);
  CODE_NUMBER(coder, target->integer_matrix_depth, UINT32_MAX);
  FritTarget checked;
  arena_require(coder->arena, target_read(target, &checked));
}

static const FritTensorDesc *code_desc(Coder *coder, const FritTensorDesc *given) {
  FritTensorDesc desc = given ? *given : (FritTensorDesc){.size = sizeof(desc)};
  CODE_NUMBER(coder, desc.type, INT32_MAX);
  CODE_NUMBER(coder, desc.rank, FRIT_MAX_RANK);
  for (int32_t axis = 0; axis < desc.rank; axis++) {
    CODE_NUMBER(coder, desc.extents[axis], INT64_MAX);
    CODE_NUMBER(coder, desc.strides[axis], INT64_MAX);
  }
  CODE_NUMBER(coder, desc.alignment, UINT64_MAX);
  arena_require(coder->arena, frit_desc_check(&desc));
  return coder->loaded ? arena_copy(coder->arena, &desc, 1, sizeof(desc)) : given;
}

static void code_tensor(Coder *coder, FritTensorInfo *tensor) {
  CODE_NUMBER(coder, tensor->id, UINT32_MAX);
  tensor->name = code_text(coder, tensor->name);
  tensor->desc = code_desc(coder, tensor->desc);
  CODE_NUMBER(coder, tensor->region, FRIT_REGION_STAGING);
  CODE_NUMBER(coder, tensor->offset, UINT64_MAX);
  CODE_NUMBER(coder, tensor->is_constant, true);
  if (code_number(coder, tensor->data != NULL, true)) {
    tensor->data = code_bytes(coder, tensor->data, frit_desc_bytes(tensor->desc));
  }
}

static FritTensorDescPack *new_pack(Coder *coder) {
  FritWorkload *workload = coder->loaded;
  VECTOR_PUSH(coder->arena, &workload->packs, NULL);
  FritTensorDescPack **pack = &workload->packs.items[workload->packs.count - 1];
  arena_require(coder->arena, frit_desc_pack_create(pack));
  return *pack;
}

static FritTensorDescPack *code_pack(Coder *coder, const FritTensorDescPack *given) {
  FritTensorDescPack *pack = coder->loaded ? new_pack(coder) : NULL;
  for (FritRole role = FRIT_SOURCE; role <= FRIT_DESTINATION; role++) {
    const size_t count = code_count(coder, frit_desc_pack_count(given, role));
    for (size_t i = 0; i < count; i++) {
      FritTensorId id = frit_desc_pack_id(given, role, i);
      CODE_NUMBER(coder, id, UINT32_MAX);
      const FritTensorDesc *desc = code_desc(coder, frit_desc_pack_get(given, id));
      if (pack) arena_require(coder->arena, frit_desc_pack_add(pack, id, role, desc));
    }
  }
  return pack;
}

static void code_kernel(Coder *coder, FritKernelInfo *kernel) {
  kernel->name = code_text(coder, kernel->name);
  kernel->component = code_text(coder, kernel->component);
  kernel->tile = code_text(coder, kernel->tile);
  kernel->cut = code_text(coder, kernel->cut);
  kernel->source = code_text(coder, kernel->source);
  CODE_NUMBER(coder, kernel->candidate_count, UINT32_MAX);
  CODE_NUMBER(coder, kernel->is_split, true);
  CODE_NUMBER(coder, kernel->features, UINT32_MAX);
  CODE_NUMBER(coder, kernel->group_size, UINT32_MAX);
  CODE_NUMBER(coder, kernel->grid[0], UINT32_MAX);
  CODE_NUMBER(coder, kernel->grid[1], UINT32_MAX);
  CODE_NUMBER(coder, kernel->flops, UINT64_MAX);
  CODE_NUMBER(coder, kernel->bytes, UINT64_MAX);
  CODE_NUMBER(coder, kernel->addressed_slots, UINT64_MAX);
  kernel->bindings = code_pack(coder, kernel->bindings);

  uint32_t *earlier =
      code_list(coder, kernel->dependencies, &kernel->dependency_count, sizeof(*earlier));
  for (size_t i = 0; i < kernel->dependency_count; i++) CODE_NUMBER(coder, earlier[i], UINT32_MAX);
  kernel->dependencies = earlier;

  const char **names = code_list(coder, kernel->operators, &kernel->operator_count, sizeof(*names));
  for (size_t i = 0; i < kernel->operator_count; i++) names[i] = code_text(coder, names[i]);
  kernel->operators = names;
}

static void code_workload(Coder *coder, FritWorkload *workload) {
  code_target(coder, &workload->target);
  for (size_t i = 0; i < COUNT_OF(workload->region_bytes); i++) {
    CODE_NUMBER(coder, workload->region_bytes[i], INT64_MAX);
  }
  workload->interface = code_pack(coder, workload->interface);
  workload->tensors.items =
      code_list(coder, workload->tensors.items, &workload->tensors.count, sizeof(FritTensorInfo));
  for (size_t i = 0; i < workload->tensors.count; i++) {
    code_tensor(coder, &workload->tensors.items[i]);
  }
  for (size_t stage = 0; stage < COUNT_OF(workload->kernels); stage++) {
    __typeof__(workload->kernels[0]) *kernels = &workload->kernels[stage];
    kernels->items = code_list(coder, kernels->items, &kernels->count, sizeof(FritKernelInfo));
    for (size_t i = 0; i < kernels->count; i++) code_kernel(coder, &kernels->items[i]);
  }
}

static FritStatus write_file(Arena *arena, const FritWorkload *workload, FILE *file) {
  if (setjmp(arena->escape)) return arena->status;
  XXH3_state_t checksum;
  (void)XXH3_64bits_reset(&checksum);
  Coder coder = {.arena = arena, .file = file, .checksum = &checksum};
  (void)code_bytes(&coder, MAGIC, sizeof(MAGIC));
  (void)code_number(&coder, FORMAT_VERSION, UINT64_MAX);

  /* The walk writes to what it walks, and other threads may be reading the workload. */
  FritWorkload copy = {
      .target = workload->target, .interface = workload->interface, .tensors = workload->tensors};
  memcpy(copy.region_bytes, workload->region_bytes, sizeof(copy.region_bytes));
  memcpy(copy.kernels, workload->kernels, sizeof(copy.kernels));
  code_workload(&coder, &copy);
  (void)code_number(&coder, XXH3_64bits_digest(&checksum), UINT64_MAX);
  return FRIT_OK;
}

static FritStatus fail_in_system(const char *verb, const char *path) {
  return frit_fail(FRIT_ERROR_INVALID, "cannot %s %s: %s", verb, path, strerror(errno));
}

FritStatus frit_workload_save(const FritWorkload *workload, const char *path) {
  if (!workload || !path) {
    return frit_fail(FRIT_ERROR_INVALID, "frit_workload_save: `%s` is NULL",
                     path ? "workload" : "path");
  }
  FILE *file = fopen(path, "wb");
  if (!file) return fail_in_system("write", path);
  Arena arena = {0};
  const FritStatus status = write_file(&arena, workload, file);
  arena_release(&arena);
  const bool has_failed = ferror(file);
  return fclose(file) != 0 || has_failed ? fail_in_system("write", path) : status;
}

/* Reads the whole file into the workload's arena, and makes sure that it is the one written. */
static void read_image(Coder *coder, FILE *file) {
  struct stat facts;
  char magic[sizeof(MAGIC)];
  if (fstat(fileno(file), &facts) != 0 || fread(magic, sizeof(magic), 1, file) != 1 ||
      memcmp(magic, MAGIC, sizeof(MAGIC)) != 0) {
    arena_fail(coder->arena, FRIT_ERROR_INVALID, "it is not a saved workload");
  }
  const size_t size = (size_t)facts.st_size;
  char *image = ARENA_NEW(coder->arena, char, size);
  if (size < sizeof(MAGIC) + NUMBER_BYTES || fseek(file, 0, SEEK_SET) != 0 ||
      fread(image, size, 1, file) != 1) {
    fail_damaged(coder, "it ends early");
  }
  uint64_t checksum = 0;
  memcpy(&checksum, image + size - NUMBER_BYTES, sizeof(checksum));
  if (checksum != XXH3_64bits(image, size - NUMBER_BYTES)) {
    fail_damaged(coder, "its checksum is wrong");
  }
  coder->next = image + sizeof(MAGIC);
  coder->left = size - sizeof(MAGIC) - NUMBER_BYTES;
}

static FritStatus read_file(FILE *file, FritWorkload *workload) {
  Arena *arena = &workload->arena;
  if (setjmp(arena->escape)) return arena->status;
  Coder coder = {.arena = arena, .loaded = workload};
  read_image(&coder, file);
  const uint64_t version = code_number(&coder, 0, UINT64_MAX);
  if (version != FORMAT_VERSION) {
    return frit_fail(FRIT_ERROR_UNSUPPORTED, "its format is %" PRIu64 ", but Frit %s reads only %d",
                     version, FRIT_VERSION, FORMAT_VERSION);
  }
  code_workload(&coder, workload);
  const char *fault = coder.left ? "it goes on past its end" : find_workload_fault(workload);
  if (fault) fail_damaged(&coder, fault);
  return FRIT_OK;
}

FritStatus frit_workload_load(const char *path, FritWorkload **workload) {
  if (!workload) return frit_fail(FRIT_ERROR_INVALID, "frit_workload_load: `workload` is NULL");
  *workload = NULL;
  if (!path) return frit_fail(FRIT_ERROR_INVALID, "frit_workload_load: `path` is NULL");
  FILE *file = fopen(path, "rb");
  if (!file) return fail_in_system("read", path);
  FritWorkload *made = calloc(1, sizeof(*made));
  const FritStatus status = made ? read_file(file, workload_retain(made))
                                 : frit_fail(FRIT_ERROR_OUT_OF_MEMORY, "no host memory");
  (void)fclose(file);
  if (status == FRIT_OK) {
    *workload = made;
    return FRIT_OK;
  }
  frit_workload_destroy(made);
  return frit_fail(status, "cannot load %s: %s", path, frit_last_error());
}
