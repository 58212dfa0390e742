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

#include "core/base/draft.h"
#include "core/base/status.h"
#include "core/base/table.h"
#include "core/workload/load_check.h"
#include "core/workload/target.h"
#include "core/workload/workload.h"

static const char MAGIC[] = {'F', 'R', 'I', 'T', 'W', 'O', 'R', 'K'};

enum {
  FORMAT_VERSION = 1,
  NUMBER_BYTES = sizeof(uint64_t), /* Every item is padded to a multiple of this. */
  SKIPPED_BYTES = 16 << 10,        /* Read at a time, where only the checksum needs them. */
};

typedef struct Coder {
  XXH3_state_t checksum; /* Of all so far. */
  Arena *arena;
  FILE *file;           /* When saving, its errors are sticky. */
  FritWorkload *loaded; /* NULL when saving. */
  size_t left;          /* When loading: of the file, before its checksum. */

  VECTOR(const char *) sources; /* Those so far, each once. */
  Table source_numbers;         /* When saving: a source → its place among them, from 1. */
} Coder;

_Noreturn static void fail_damaged(Coder *coder, const char *how) {
  arena_fail(coder->arena, FRIT_ERROR_INVALID, "it is damaged: %s", how);
}

static void require_left(Coder *coder, size_t size) {
  if (size > coder->left) fail_damaged(coder, "it ends early");
}

static void transfer(Coder *coder, void *data, size_t size) {
  if (coder->loaded) {
    require_left(coder, size);
    coder->left -= size;
    if (fread(data, 1, size, coder->file) != size) fail_damaged(coder, "it cannot be read");
  } else {
    (void)fwrite(data, 1, size, coder->file);
  }
  (void)XXH3_64bits_update(&coder->checksum, data, size);
}

/* Only loading writes to `data`. */
static void code_bytes(Coder *coder, const void *data, size_t size) {
  transfer(coder, (void *)data, size);
  transfer(coder, (char[NUMBER_BYTES]){0}, -size % NUMBER_BYTES);
}

/* Bytes that can be freed before the rest of the workload. */
static const void *code_blob(Coder *coder, const void *data, size_t size) {
  if (coder->loaded) {
    require_left(coder, size);
    VECTOR_PUSH(coder->arena, &coder->loaded->blobs, NULL); /* First, so that nothing leaks. */
    Blob **blob = &coder->loaded->blobs.items[coder->loaded->blobs.count - 1];
    *blob = blob_create(NULL, size);
    if (!*blob) {
      arena_fail(coder->arena, FRIT_ERROR_OUT_OF_MEMORY, "no host memory for %zu bytes", size);
    }
    data = (*blob)->bytes;
  }
  code_bytes(coder, data, size);
  return data;
}

static uint64_t code_number(Coder *coder, uint64_t number, uint64_t greatest) {
  transfer(coder, &number, sizeof(number));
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
  if (coder->loaded) {
    require_left(coder, size);
    text = ARENA_NEW(coder->arena, char, size);
  }
  code_bytes(coder, text, size);
  if (size == 0 || text[size - 1] != '\0') fail_damaged(coder, "a text has no end");
  return text;
}

/* Equal layers have one source, which only the first spells out. */
static const char *code_source(Coder *coder, const char *source) {
  size_t number = 0;
  if (!coder->loaded) {
    const void **slot = table_slot(coder->arena, &coder->source_numbers, source, strlen(source));
    if (*slot) {
      number = *(const size_t *)*slot;
    } else {
      *slot = arena_copy(coder->arena, &(size_t){coder->sources.count + 1}, 1, sizeof(number));
    }
  }
  CODE_NUMBER(coder, number, coder->sources.count);
  if (number) return coder->sources.items[number - 1];
  source = code_text(coder, source);
  VECTOR_PUSH(coder->arena, &coder->sources, source);
  return source;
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
  CODE_NUMBER(coder, target->integer_matrix_depth, UINT32_MAX);
  CODE_NUMBER(coder, target->is_cpu, true);
  CODE_NUMBER(coder, target->unit_shared_bytes, UINT32_MAX);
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
    tensor->data = code_blob(coder, tensor->data, frit_desc_bytes(tensor->desc));
  } else if (coder->loaded) {
    VECTOR_PUSH(coder->arena, &coder->loaded->blobs, NULL);
  }
}

static FritTensorDescPack *code_pack(Coder *coder, const FritTensorDescPack *given) {
  FritTensorDescPack *pack = coder->loaded ? workload_new_pack(coder->loaded) : NULL;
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
  kernel->source = code_source(coder, kernel->source);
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

static void code_binary(Coder *coder, SavedBinary *binary) {
  CODE_NUMBER(coder, binary->key.low, UINT64_MAX);
  CODE_NUMBER(coder, binary->key.high, UINT64_MAX);
  CODE_NUMBER(coder, binary->size, SIZE_MAX);
  binary->bytes = code_blob(coder, binary->bytes, binary->size);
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
  SavedBinaries *binaries = &workload->binaries;
  binaries->items = code_list(coder, binaries->items, &binaries->count, sizeof(SavedBinary));
  for (size_t i = 0; i < binaries->count; i++) code_binary(coder, &binaries->items[i]);
}

static FritStatus write_file(Coder *coder, const FritWorkload *workload, SavedBinaries binaries) {
  if (setjmp(coder->arena->escape)) return coder->arena->status;
  (void)XXH3_64bits_reset(&coder->checksum);
  code_bytes(coder, MAGIC, sizeof(MAGIC));
  (void)code_number(coder, FORMAT_VERSION, UINT64_MAX);

  /* The walk writes to what it walks, and other threads may be reading the workload. */
  FritWorkload view = {.binaries = binaries};
  workload_view(workload, &view);
  code_workload(coder, &view);
  (void)code_number(coder, XXH3_64bits_digest(&coder->checksum), UINT64_MAX);
  return FRIT_OK;
}

static FritStatus fail_in_system(const char *verb, const char *path) {
  return frit_fail(FRIT_ERROR_INVALID, "cannot %s \"%s\": %s", verb, path, strerror(errno));
}

FritStatus workload_save(const FritWorkload *workload, SavedBinaries binaries, const char *path) {
  Draft draft;
  if (!draft_open(&draft, path)) return fail_in_system("write", path);
  Arena arena = {0};
  const FritStatus status =
      write_file(&(Coder){.arena = &arena, .file = draft.file}, workload, binaries);
  arena_release(&arena);
  if (status == FRIT_OK) return draft_commit(&draft) ? FRIT_OK : fail_in_system("write", path);
  draft_discard(&draft);
  return status;
}

FritStatus frit_workload_save(const FritWorkload *workload, const char *path) {
  if (!workload || !path) {
    return frit_fail(FRIT_ERROR_INVALID, "frit_workload_save: `%s` is NULL",
                     path ? "workload" : "path");
  }
  return workload_save(workload, workload->binaries, path);
}

static FritStatus read_magic(Coder *coder) {
  struct stat facts;
  char magic[sizeof(MAGIC)];
  if (fstat(fileno(coder->file), &facts) != 0 || fread(magic, sizeof(magic), 1, coder->file) != 1 ||
      memcmp(magic, MAGIC, sizeof(MAGIC)) != 0) {
    return frit_fail(FRIT_ERROR_INVALID, "it is not a saved workload");
  }
  (void)XXH3_64bits_reset(&coder->checksum);
  (void)XXH3_64bits_update(&coder->checksum, magic, sizeof(magic));
  const size_t frame = sizeof(MAGIC) + NUMBER_BYTES;
  coder->left = (size_t)facts.st_size > frame ? (size_t)facts.st_size - frame : 0;
  return FRIT_OK;
}

static FritStatus read_contents(Coder *coder) {
  if (setjmp(coder->arena->escape)) return coder->arena->status;
  const uint64_t version = code_number(coder, 0, UINT64_MAX);
  if (version != FORMAT_VERSION) {
    return frit_fail(FRIT_ERROR_UNSUPPORTED, "its format is %" PRIu64 ", but Frit %s reads only %d",
                     version, FRIT_VERSION, FORMAT_VERSION);
  }
  code_workload(coder, coder->loaded);
  const char *fault = coder->left ? "it goes on past its end" : find_workload_fault(coder->loaded);
  if (fault) fail_damaged(coder, fault);
  return FRIT_OK;
}

/* Reads on to the end, and leaves the thread's message alone if the file is the one written. */
static FritStatus verify_checksum(Coder *coder) {
  if (setjmp(coder->arena->escape)) return coder->arena->status;
  char skipped[SKIPPED_BYTES];
  while (coder->left) {
    transfer(coder, skipped, coder->left < sizeof(skipped) ? coder->left : sizeof(skipped));
  }
  uint64_t stored = 0;
  if (fread(&stored, sizeof(stored), 1, coder->file) != 1 ||
      stored != XXH3_64bits_digest(&coder->checksum)) {
    fail_damaged(coder, "it is cut short, or its checksum is wrong");
  }
  return FRIT_OK;
}

/* One pass, so that the weights are held once. Damage outranks whatever it led the walk to find. */
static FritStatus read_file(FILE *file, FritWorkload *workload) {
  Coder coder = {.arena = &workload->arena, .file = file, .loaded = workload};
  TRY(read_magic(&coder));
  const FritStatus status = read_contents(&coder);
  TRY(verify_checksum(&coder));
  return status;
}

FritStatus frit_workload_load(const char *path, FritWorkload **workload) {
  if (!workload) return frit_fail(FRIT_ERROR_INVALID, "frit_workload_load: `workload` is NULL");
  *workload = NULL;
  if (!path) return frit_fail(FRIT_ERROR_INVALID, "frit_workload_load: `path` is NULL");
  FILE *file = fopen(path, "rbe");
  if (!file) return fail_in_system("read", path);
  FritWorkload *made = NULL;
  FritStatus status = workload_create(&made);
  if (status == FRIT_OK) status = workload_settle(read_file(file, made), made, workload);
  (void)fclose(file);
  if (status == FRIT_OK) return FRIT_OK;
  return frit_fail(status, "cannot load \"%s\": %s", path, frit_last_error());
}
