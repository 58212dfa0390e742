/* Gives the constant region its memory: a lender's where that has the same, and else new. */
#include "runtime/constants.h"

#include "core/base/arithmetic.h"
#include "core/base/status.h"
#include "core/base/table.h"
#include "core/workload/workload.h"

/* The least that OpenCL allows in one buffer, so a model's size is not limited by that. */
enum { POOL_BYTES = 128 << 20 };

static bool serves_runs(const Constants *constants, size_t index) {
  const FritTensorInfo *info = frit_workload_tensor(constants->workload, index);
  return is_prepared_tensor(info) && info->region == FRIT_REGION_CONSTANT;
}

static bool is_replaced_by_prepare(const Constants *constants, size_t index) {
  return serves_runs(constants, index) && constants->lineages[index].can_change;
}

static const void **recipe_slot(Arena *arena, Table *table, const Constants *constants,
                                size_t index) {
  return table_slot(arena, table, &constants->lineages[index].recipe, sizeof(Digest));
}

/* A model's shapes may pack its weights in several ways, of which the lender has only one. */
static void list_unchanging(Arena *arena, Table *offered, const FritContext *context) {
  for (const Constants *other = context->lenders; other; other = other->next_lender) {
    for (size_t i = 0; i < other->count; i++) {
      if (!serves_runs(other, i) || other->lineages[i].can_change) continue;
      *recipe_slot(arena, offered, other, i) = other->items[i].memory;
    }
  }
}

/* A `prepare` of either operator must leave both whole, so they share all that it can change. The
 * caller holds the lock on the context's lenders. */
static FritStatus borrow(Constants *constants, const Constants *lender) {
  if (lender->context != constants->context || !lender->is_prepared) {
    return frit_fail(FRIT_ERROR_INVALID, "`constants_from` must be prepared, on the same context");
  }
  Arena *arena = &constants->arena;
  if (setjmp(arena->escape)) return arena->status;
  Table offered = {0};
  list_unchanging(arena, &offered, constants->context);
  size_t unmatched = 0;
  for (size_t i = 0; i < lender->count; i++) {
    if (!lender->items[i].is_ready) continue;
    *recipe_slot(arena, &offered, lender, i) = lender->items[i].memory;
    unmatched += is_replaced_by_prepare(lender, i);
  }
  bool lacks_one = false;
  for (size_t i = 0; i < constants->count; i++) {
    const bool must_match = is_replaced_by_prepare(constants, i);
    if (!must_match && constants->lineages[i].can_change) continue;
    const FritTensor *memory = *recipe_slot(arena, &offered, constants, i);
    lacks_one |= must_match && !memory;
    if (!memory) continue;
    constants->items[i].memory = tensor_retain(memory);
    constants->items[i].is_ready = true;
    unmatched -= must_match;
  }
  if (!lacks_one && unmatched == 0) return FRIT_OK;
  return frit_fail(FRIT_ERROR_UNSUPPORTED,
                   "`constants_from` is given other constants by id than this workload, or packs "
                   "them another way");
}

static int64_t bytes_to_allocate(const Constants *constants, size_t index) {
  if (!serves_runs(constants, index) || constants->items[index].memory) return 0;
  const FritTensorDesc *desc = frit_workload_tensor(constants->workload, index)->desc;
  return round_up((int64_t)frit_desc_bytes(desc), FRIT_REGION_ALIGNMENT);
}

/* Puts the tensors from `first` to before `end` in one new buffer. */
static FritStatus allocate_pool(Constants *constants, size_t first, size_t end, int64_t bytes) {
  FritTensor *pool = NULL;
  FritStatus status = frit_tensor_create(constants->context, &FRIT_DESC(FRIT_U8, bytes), &pool);
  int64_t offset = 0;
  for (size_t i = first; status == FRIT_OK && i < end; i++) {
    const int64_t room = bytes_to_allocate(constants, i);
    if (room == 0) continue;
    const uint64_t used = frit_desc_bytes(frit_workload_tensor(constants->workload, i)->desc);
    status = frit_tensor_create_sub(pool, (uint64_t)offset, &FRIT_DESC(FRIT_U8, (int64_t)used),
                                    &constants->items[i].memory);
    offset += room;
  }
  frit_tensor_destroy(pool);
  constants->own_bytes += (uint64_t)bytes;
  return status;
}

static FritStatus allocate_the_rest(Constants *constants) {
  size_t first = 0;
  int64_t bytes = 0;
  for (size_t i = 0; i < constants->count; i++) {
    const int64_t more = bytes_to_allocate(constants, i);
    if (bytes > 0 && more > POOL_BYTES - bytes) {
      TRY(allocate_pool(constants, first, i, bytes));
      first = i;
      bytes = 0;
    }
    bytes += more;
  }
  return allocate_pool(constants, first, constants->count, bytes);
}

static FritStatus keep_data(Constants *constants, const FritWorkload *with_data) {
  Arena *arena = &constants->arena;
  if (setjmp(arena->escape)) return arena->status;
  constants->lineages = lineages_trace(arena, with_data);
  constants->items = ARENA_NEW(arena, Constant, frit_workload_tensor_count(with_data));
  constants->count = frit_workload_tensor_count(with_data);
  for (size_t i = 0; i < constants->count; i++) {
    constants->items[i].data = blob_retain(workload_data(with_data, i));
  }
  return FRIT_OK;
}

FritStatus constants_create(Constants *constants, const FritWorkload *with_data,
                            const Constants *lender) {
  TRY(keep_data(constants, with_data));
  if (lender) {
    (void)pthread_mutex_lock(&constants->context->lenders_lock);
    const FritStatus status = borrow(constants, lender);
    (void)pthread_mutex_unlock(&constants->context->lenders_lock);
    TRY(status);
  }
  TRY(allocate_the_rest(constants));
  if (!lender && constants->own_bytes > 0) return FRIT_OK;
  return constants_complete(constants, (GivenConstants){0});
}

/* It points to NULL if they are not among the lenders, whose lock the caller holds. */
static Constants **link_to(const Constants *constants) {
  Constants **link = &constants->context->lenders;
  while (*link && *link != constants) link = &(*link)->next_lender;
  return link;
}

void constants_offer(Constants *constants) {
  constants->is_prepared = true;
  (void)pthread_mutex_lock(&constants->context->lenders_lock);
  *link_to(constants) = constants;
  (void)pthread_mutex_unlock(&constants->context->lenders_lock);
}

void constants_release(Constants *constants) {
  (void)pthread_mutex_lock(&constants->context->lenders_lock);
  *link_to(constants) = constants->next_lender;
  (void)pthread_mutex_unlock(&constants->context->lenders_lock);
  for (size_t i = 0; i < constants->count; i++) {
    blob_release(constants->items[i].data);
    frit_tensor_destroy(constants->items[i].memory);
  }
  arena_release(&constants->arena);
}

const Range *constants_range(const Constants *constants, const FritTensorInfo *info) {
  return &constants->items[info - frit_workload_tensor(constants->workload, 0)].memory->range;
}
