/* The kernel cache on disk. A rebuilt entry is a new file, which tells a miss from a hit. */
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/context.h"
#include "runtime/disk_cache.h"
#include "runtime_fixture.h"
#include "tap/tap.h"

enum { PATH_BYTES = 256, ENTRY_BYTES = 1000, OPEN_FOLDERS = 4 };

typedef struct Folder {
  char root[sizeof("/tmp/frit-cache-XXXXXX")];
  char path[PATH_BYTES]; /* Two levels below the root, which the cache has to make. */
} Folder;

static Folder folder_create(void) {
  Folder folder = {.root = "/tmp/frit-cache-XXXXXX"};
  ck_assert_ptr_nonnull(mkdtemp(folder.root));
  (void)snprintf(folder.path, sizeof(folder.path), "%s/caches/frit", folder.root);
  return folder;
}

static int remove_item(const char *path, const struct stat *facts, int kind, struct FTW *place) {
  (void)facts, (void)kind, (void)place;
  return remove(path);
}

static void folder_destroy(const Folder *folder) {
  ck_assert_int_eq(nftw(folder->root, remove_item, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS), 0);
}

/* The caller calls `globfree`. */
static glob_t list_files(const Folder *folder) {
  char pattern[PATH_BYTES + sizeof("/*")];
  (void)snprintf(pattern, sizeof(pattern), "%s/*", folder->path);
  glob_t files = {0};
  (void)glob(pattern, 0, NULL, &files);
  return files;
}

static size_t count_files(const Folder *folder) {
  glob_t files = list_files(folder);
  const size_t count = files.gl_pathc;
  globfree(&files);
  return count;
}

static struct stat facts_of(const char *path) {
  struct stat facts;
  ck_assert_int_eq(stat(path, &facts), 0);
  return facts;
}

static void flip_middle_byte(const char *path) {
  const off_t middle = facts_of(path).st_size / 2;
  const int file = open(path, O_RDWR);
  unsigned char byte = 0;
  ck_assert_int_eq(pread(file, &byte, 1, middle), 1);
  byte ^= 1;
  ck_assert_int_eq(pwrite(file, &byte, 1, middle), 1);
  (void)close(file);
}

static Diary diary;

static void run_in_new_context(FritContextOptions *options) {
  FritContext *context = logging_context(options, &diary);
  context->programs.stores_binaries = true; /* A CPU driver stands in for a GPU's. */
  ck_assert_pstr_eq(frit_context_cache_dir(context), options->no_cache ? NULL : options->cache_dir);
  Fixture f = fixture_create(context);
  FritTensorPack *pack = fixture_pack(&f, 1);
  ASSERT_OK(frit_operator_run(f.op, pack, NULL, NULL));
  ck_assert(fixture_is_right(&f, pack, 1, 0));
  frit_tensor_pack_destroy(pack);
  fixture_destroy(&f);
  frit_context_destroy(f.context);
}

TEST(sound_entries_are_used_and_damaged_ones_rebuilt, ON_DEVICES) {
  enum { KEPT, FLIPPED, TRUNCATED };
  const Folder folder = folder_create();
  run_in_new_context(FRIT_CONTEXT_OPTIONS(.cache_dir = folder.path, .no_cache = true));
  ck_assert_uint_eq(count_files(&folder), 0);
  run_in_new_context(FRIT_CONTEXT_OPTIONS(.cache_dir = folder.path));
  glob_t files = list_files(&folder);
  ck_assert_uint_eq(files.gl_pathc, FIXTURE_KERNELS);
  ck_assert_int_eq(diary_count(&diary, "warning: "), 0);
  ck_assert_int_eq(diary_count(&diary, "info: opened "), 1);
  ck_assert_int_eq(diary_count(&diary, "info: made an operator of 3 kernels"), 1);

  int held[FIXTURE_KERNELS]; /* A file that is replaced while open is left with no link. */
  for (int i = 0; i < FIXTURE_KERNELS; i++) held[i] = open(files.gl_pathv[i], O_RDONLY);
  flip_middle_byte(files.gl_pathv[FLIPPED]);
  const char *cut = files.gl_pathv[TRUNCATED];
  ck_assert_int_eq(truncate(cut, facts_of(cut).st_size - 1), 0);
  run_in_new_context(FRIT_CONTEXT_OPTIONS(.cache_dir = folder.path));
  for (int i = 0; i < FIXTURE_KERNELS; i++) {
    struct stat facts;
    ck_assert_int_eq(fstat(held[i], &facts), 0);
    ck_assert_uint_eq(facts.st_nlink, i == KEPT);
    (void)close(held[i]);
  }
  ck_assert_uint_eq(count_files(&folder), FIXTURE_KERNELS);
  ck_assert_int_eq(diary_count(&diary, "warning: the cache entry"), 2);
  ck_assert_int_eq(diary_count(&diary, "loaded from the cache"), 1);

  /* No folder can be made below a file. */
  run_in_new_context(FRIT_CONTEXT_OPTIONS(.cache_dir = files.gl_pathv[KEPT]));
  ck_assert_int_eq(diary_count(&diary, "warning: cannot write to the cache"), 1);
  globfree(&files);
  folder_destroy(&folder);
}

/* Makes the context's key again, as if one of its device's texts began with another letter. */
static void change_text(FritContext *context, const char *text, const FritContextOptions *options) {
  program_store_close(&context->programs.store);
  context->programs = (Programs){0};
  *(char *)text ^= 1;
  programs_open(context, options);
  context->programs.stores_binaries = true;
}

TEST(another_device_driver_or_compiler_has_entries_of_its_own, ON_DEVICES) {
  const Folder folder = folder_create();
  FritContextOptions *options = FRIT_CONTEXT_OPTIONS(.cache_dir = folder.path);
  run_in_new_context(options);
  FritContext *context = second_context(options);
  const Description *device = &context->chosen->description;
  const char *texts[] = {device->name, device->driver, device->compiler};
  for (size_t i = 0; i < LENGTH(texts); i++) {
    change_text(context, texts[i], options);
    Fixture f = fixture_create(context);
    fixture_destroy(&f);
    ck_assert_uint_eq(count_files(&folder), (i + 2) * FIXTURE_KERNELS);
  }
  frit_context_destroy(context);
  folder_destroy(&folder);
}

TEST(another_version_has_entries_of_its_own, ON_DEVICES) {
  const Folder folder = folder_create();
  FritContextOptions *options = FRIT_CONTEXT_OPTIONS(.cache_dir = folder.path);
  run_in_new_context(options);
  tap_version(FRIT_VERSION ".1");
  run_in_new_context(options);
  tap_version(NULL);
  ck_assert_uint_eq(count_files(&folder), 2UL * FIXTURE_KERNELS);
  run_in_new_context(options);
  ck_assert_int_eq(diary_count(&diary, "loaded from the cache"), FIXTURE_KERNELS);
  folder_destroy(&folder);
}

TEST(a_context_keeps_its_folder_within_the_bound, ON_DEVICES) {
  const Folder folder = folder_create();
  run_in_new_context(FRIT_CONTEXT_OPTIONS(.cache_dir = folder.path));
  glob_t files = list_files(&folder);
  uint64_t bytes = 0;
  for (size_t i = 0; i < files.gl_pathc; i++)
    bytes += (uint64_t)facts_of(files.gl_pathv[i]).st_size;
  ck_assert_int_eq(remove(files.gl_pathv[0]), 0);
  globfree(&files);
  run_in_new_context(
      FRIT_CONTEXT_OPTIONS(.cache_dir = folder.path, .cache_max_bytes = bytes * 9 / 10));
  ck_assert_uint_eq(count_files(&folder), FIXTURE_KERNELS - 1);
  folder_destroy(&folder);
}

static Digest key_of(int number) { return digest_add((Digest){0}, &number, sizeof(number)); }

static void write_entry(DiskCache *cache, int number) {
  char bytes[ENTRY_BYTES];
  memset(bytes, number, sizeof(bytes));
  disk_cache_write(cache, key_of(number), (Binary){.bytes = bytes, .size = sizeof(bytes)});
}

static bool has_entry(const DiskCache *cache, int number) {
  Binary binary = {0};
  const bool is_there = disk_cache_read(cache, key_of(number), &binary) &&
                        binary.size == ENTRY_BYTES && binary.bytes[ENTRY_BYTES - 1] == number;
  free(binary.bytes);
  return is_there;
}

TEST(an_entry_under_another_name_is_a_miss, ON_HOST) {
  const Folder folder = folder_create();
  DiskCache cache = {0};
  disk_cache_open(&cache, FRIT_CONTEXT_OPTIONS(.cache_dir = folder.path));
  write_entry(&cache, 1);
  write_entry(&cache, 2);
  ck_assert(has_entry(&cache, 1) && has_entry(&cache, 2) && !has_entry(&cache, 3));
  glob_t files = list_files(&folder);
  ck_assert_int_eq(rename(files.gl_pathv[0], files.gl_pathv[1]), 0);
  for (int number = 1; number <= 2; number++) {
    Binary binary = {0};
    ck_assert(!disk_cache_read(&cache, key_of(number), &binary));
  }
  globfree(&files);
  folder_destroy(&folder);
}

TEST(trimming_keeps_the_latest_used_and_the_users_own_files, ON_HOST) {
  const Folder folder = folder_create();
  DiskCache cache = {0};
  disk_cache_open(&cache, FRIT_CONTEXT_OPTIONS(.cache_dir = folder.path,
                                               .cache_max_bytes = ENTRY_BYTES * 5 / 2));
  for (int number = 1; number <= 3; number++) write_entry(&cache, number);
  char own[PATH_BYTES + sizeof("/notes")];
  (void)snprintf(own, sizeof(own), "%s/notes", folder.path);
  ck_assert_int_eq(close(creat(own, S_IRUSR | S_IWUSR)), 0);
  glob_t files = list_files(&folder);
  const struct timespec long_ago[2] = {{.tv_sec = 1}, {.tv_sec = 1}};
  for (size_t i = 0; i < files.gl_pathc; i++) {
    ck_assert_int_eq(utimensat(AT_FDCWD, files.gl_pathv[i], long_ago, 0), 0);
  }
  globfree(&files);

  ck_assert(has_entry(&cache, 2));
  write_entry(&cache, 4);
  disk_cache_trim(&cache);
  ck_assert(has_entry(&cache, 2) && has_entry(&cache, 4));
  ck_assert(!has_entry(&cache, 1) && !has_entry(&cache, 3));
  ck_assert_int_eq(access(own, F_OK), 0);
  folder_destroy(&folder);
}

TEST(an_entry_stays_whole_while_another_process_rewrites_it, ON_HOST) {
  enum { ROUNDS = 500 };
  const Folder folder = folder_create();
  DiskCache cache = {0};
  disk_cache_open(&cache, FRIT_CONTEXT_OPTIONS(.cache_dir = folder.path));
  const pid_t child = fork();
  int hits = 0;
  for (int round = 0; round < ROUNDS; round++) {
    write_entry(&cache, 1);
    hits += has_entry(&cache, 1);
  }
  if (child == 0) _exit(hits != ROUNDS);
  int ending = -1;
  ck_assert_int_eq(waitpid(child, &ending, 0), child);
  ck_assert(hits == ROUNDS && ending == 0);
  ck_assert_uint_eq(count_files(&folder), 1);
  folder_destroy(&folder);
}

TEST(the_default_folder_is_xdgs, ON_HOST) {
  DiskCache cache = {0};
  setenv("HOME", "/home/user", true);
  setenv("XDG_CACHE_HOME", "/caches", true);
  disk_cache_open(&cache, FRIT_CONTEXT_OPTIONS());
  ck_assert_str_eq(cache.folder, "/caches/frit");
  setenv("XDG_CACHE_HOME", "relative", true);
  disk_cache_open(&cache, FRIT_CONTEXT_OPTIONS());
  ck_assert_str_eq(cache.folder, "/home/user/.cache/frit");
}
