/* An operator's constants: the memory that they have or borrow, and how they are prepared. */
#ifndef FRIT_RUNTIME_CONSTANTS_H
#define FRIT_RUNTIME_CONSTANTS_H

#include "core/base/blob.h"
#include "frit/operator.h"
#include "runtime/lineage.h"
#include "runtime/tensor.h"

/* A tensor of the constant or the staging region. */
typedef struct Constant {
  Blob *data;         /* The graph's, until it is on the device. */
  FritTensor *memory; /* A staged one has it only while it is needed. */
  bool is_ready;      /* The memory holds its value. */

  /* These two serve one `prepare`. */
  bool is_wanted;
  const FritKernelInfo *last_reader;
} Constant;

/* The caller fills in the first two fields, and leaves the rest zero. */
typedef struct Constants {
  FritContext *context;
  const FritWorkload *workload; /* An operator's. */

  Arena arena;
  size_t count; /* Both arrays follow the workload's tensors. */
  Constant *items;
  const Lineage *lineages;
  uint64_t own_bytes; /* Of the constant region: what is not borrowed. */
  bool is_prepared;
  struct Constants *next_lender; /* Among the context's. */
} Constants;

/* Keeps the data of `with_data`, the workload as the host gave it. With a `lender`, shares what
 * that or any other has, and prepares the rest. The caller releases the constants, even after a
 * failure. */
FritStatus constants_create(Constants *constants, const FritWorkload *with_data,
                            const Constants *lender);
void constants_release(Constants *constants);

/* Marks them prepared. Other operators may then borrow those that can never change. */
void constants_offer(Constants *constants);

/* The constants that `prepare` is given by id, on the device or on the host. */
typedef struct GivenConstants {
  const FritTensorPack *tensors;
  const FritHostConstant *host;
  size_t host_count;
} GivenConstants;

/* Returns when the work is done. After a failure it may be called again. */
FritStatus constants_prepare(Constants *constants, GivenConstants given);

/* The range of a tensor that has memory. */
const Range *constants_range(const Constants *constants, const FritTensorInfo *info);

/* Computes what is not ready, and lets go of what only that needed. */
FritStatus constants_complete(Constants *constants, GivenConstants given);

#endif
