/* What a workload holds. The runtime sees it through `frit/workload.h`, and shares in owning it. */
#ifndef FRIT_CORE_WORKLOAD_WORKLOAD_H
#define FRIT_CORE_WORKLOAD_WORKLOAD_H

#include "core/base/arena.h"
#include "core/base/blob.h"
#include "core/base/digest.h"
#include "frit/workload.h"

enum { MAX_GRID_SIDE = 65535 }; /* The least that Vulkan promises. */

/* A driver's binary of one source. Only the runtime knows what either field means. */
typedef struct SavedBinary {
  Digest key;
  const void *bytes;
  size_t size;
} SavedBinary;

typedef VECTOR(SavedBinary) SavedBinaries;

struct FritWorkload {
  atomic_size_t owners;
  Arena arena;
  VECTOR(FritTensorDescPack *) packs; /* Every pack that it must destroy. */
  FritWorkload *original;             /* Of a copy, which points into that one's arena. */

  /* These go with the host's handle, whoever else owns the rest. The blobs are each tensor's data
   * in turn, NULL if it has none, and then each binary's bytes. */
  VECTOR(Blob *) blobs;
  SavedBinaries binaries;

  FritTarget target;
  FritTensorDescPack *interface;
  uint64_t region_bytes[FRIT_REGION_STAGING + 1];
  VECTOR(FritTensorInfo) tensors;
  VECTOR(FritKernelInfo) kernels[2]; /* By FritStage. */

  uint64_t build_start_ns; /* When it was built or loaded, for timelines. */
  uint64_t build_ns;
};

/* An empty one with one owner, whose build starts now. */
FritStatus workload_create(FritWorkload **workload);

/* Ends the build: hands `made` over, or destroys it if `status` is a failure. */
FritStatus workload_settle(FritStatus status, FritWorkload *made, FritWorkload **workload);

/* `frit_workload_build`, with another limit on the planner's memory. */
FritStatus workload_build_within(const FritOperatorGraph *graph, const FritTarget *target,
                                 const FritBuildOptions *options, size_t plan_bytes,
                                 FritWorkload **workload);

/* An empty pack that the workload owns. A failure leaves by the workload's arena. */
FritTensorDescPack *workload_new_pack(FritWorkload *workload);

/* Points the kernels, tensors and other contents of `view` at the workload's. */
void workload_view(const FritWorkload *workload, FritWorkload *view);

/* The blob of a tensor's data, or NULL. */
Blob *workload_data(const FritWorkload *workload, size_t index);

/* A copy that has no constant's data and no binaries. The caller releases it. */
FritStatus workload_copy_without_data(const FritWorkload *workload, FritWorkload **copy);

/* An owner that is added here keeps all but the blobs. */
FritWorkload *workload_retain(const FritWorkload *workload);
void workload_release(FritWorkload *workload);

/* `frit_workload_save`, with other binaries. */
FritStatus workload_save(const FritWorkload *workload, SavedBinaries binaries, const char *path);

/* Orders two FritTensorInfo, for sorting and searching. */
int compare_tensor_ids(const void *left, const void *right);

#endif
