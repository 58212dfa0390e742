/* Tensor descriptors, and packs that hold them by id. Neither needs a device. */
#ifndef FRIT_DESCRIPTOR_H
#define FRIT_DESCRIPTOR_H

#include "frit/types.h"

#define FRIT_MAX_RANK 8
#define FRIT_DEFAULT_ALIGNMENT 16

/* Names a tensor in a graph, in its workloads and in packs. No tensor has id 0. */
typedef uint32_t FritTensorId;

/* A tensor's type, shape and place in memory. As in every struct that starts with `size`, a field
 * that is zero takes its default. */
typedef struct FritTensorDesc {
  size_t size; /* sizeof(FritTensorDesc) */
  FritType type;
  int32_t rank;                   /* 0 to FRIT_MAX_RANK */
  int64_t extents[FRIT_MAX_RANK]; /* Zero makes an empty tensor. Negative values are reserved. */
  int64_t strides[FRIT_MAX_RANK]; /* In elements. All zero means dense and row-major. */
  uint64_t alignment;             /* Of the first element, in bytes: a power of two. */
  uint64_t reserved[4]; /* Zero. Later fields go here, so that a copy of one is always whole. */
} FritTensorDesc;

/* A dense descriptor of rank 1 or more: FRIT_DESC(FRIT_F16, 1, 64, 56, 56). C only. */
#define FRIT_DESC(element_type, ...)                                            \
  ((FritTensorDesc){.size = sizeof(FritTensorDesc),                             \
                    .type = (element_type),                                     \
                    .rank = sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), \
                    .extents = {__VA_ARGS__}})

/* Says whether a descriptor is well formed. The functions below give 0 or false if it is not. */
FRIT_API FritStatus frit_desc_check(const FritTensorDesc *desc);

FRIT_API int64_t frit_desc_elements(const FritTensorDesc *desc);

/* The bytes from the first element to the end of the last. */
FRIT_API uint64_t frit_desc_bytes(const FritTensorDesc *desc);

/* The stride of an axis in elements, with the default filled in. */
FRIT_API int64_t frit_desc_stride(const FritTensorDesc *desc, int32_t axis);

/* Sets dense strides with axis 1 fastest, so that an N×C×H×W tensor lies as NHWC. */
FRIT_API void frit_desc_set_channels_last(FritTensorDesc *desc);

/* True when both have one type and shape and put each element in the same place. */
FRIT_API bool frit_desc_equal(const FritTensorDesc *a, const FritTensorDesc *b);

/* Writes text such as "f16[1,64,56,56]", with the strides if it is not dense. Returns `text`. */
#define FRIT_DESC_TEXT_SIZE 384
FRIT_API const char *frit_desc_format(const FritTensorDesc *desc, char text[FRIT_DESC_TEXT_SIZE]);

/* Whether a tensor of a pack is read or written. */
typedef enum FritRole {
  FRIT_SOURCE = 0,
  FRIT_DESTINATION = 1,
} FritRole;

/* Maps ids to descriptors. Threads may read a pack together while none changes it. */
typedef struct FritTensorDescPack FritTensorDescPack;

FRIT_API FritStatus frit_desc_pack_create(FritTensorDescPack **pack);
FRIT_API void frit_desc_pack_destroy(FritTensorDescPack *pack);

/* Copies `desc` into the pack, in place of any entry with that id. */
FRIT_API FritStatus frit_desc_pack_add(FritTensorDescPack *pack, FritTensorId id, FritRole role,
                                       const FritTensorDesc *desc);

/* NULL if the id is absent. Valid until the pack changes. */
FRIT_API const FritTensorDesc *frit_desc_pack_get(const FritTensorDescPack *pack, FritTensorId id);

/* False if the id was absent. */
FRIT_API bool frit_desc_pack_remove(FritTensorDescPack *pack, FritTensorId id);

/* The sources or the destinations, in the order of their adding. Past the last, the id is 0. */
FRIT_API size_t frit_desc_pack_count(const FritTensorDescPack *pack, FritRole role);
FRIT_API FritTensorId frit_desc_pack_id(const FritTensorDescPack *pack, FritRole role,
                                        size_t index);

/* True when both give the same ids the same roles and equal descriptors, in any order. */
FRIT_API bool frit_desc_pack_equal(const FritTensorDescPack *a, const FritTensorDescPack *b);

#endif
