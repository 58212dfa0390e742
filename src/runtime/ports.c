/* Checks the tensors that a run is given. */
#include "runtime/ports.h"

#include <inttypes.h>

#include "core/base/status.h"

Ports ports_create(Arena *arena, const FritWorkload *workload, const FritTensor *scratch) {
  const FritTensorDescPack *interface = frit_workload_interface(workload);
  const size_t count = pack_slot_count(interface);
  const Ports ports = {.items = ARENA_NEW(arena, Port, count),
                       .ranges = ARENA_NEW(arena, Range, count),
                       .count = count,
                       .scratch = scratch};
  const size_t source_count = frit_desc_pack_count(interface, FRIT_SOURCE);
  for (size_t i = 0; i < count; i++) {
    ports.items[i].info = frit_workload_find_tensor(workload, pack_slot_id(interface, i));
    ports.items[i].role = i < source_count ? FRIT_SOURCE : FRIT_DESTINATION;
  }
  return ports;
}

const Range *ports_range(const Ports *ports, FritTensorId id) {
  for (size_t i = 0; i < ports->count; i++) {
    if (ports->items[i].info->id == id) return &ports->ranges[i];
  }
  return NULL;
}

static const char *noun(const FritTensorInfo *info, FritRole role) {
  if (info->is_constant) return "constant";
  return role == FRIT_SOURCE ? "input" : "output";
}

FritStatus blame_tensor(FritStatus status, const FritTensorInfo *info, FritRole role) {
  if (status == FRIT_OK) return FRIT_OK;
  return frit_fail(status, "%s \"%s\" (id %" PRIu32 ") %s", noun(info, role), info->name, info->id,
                   frit_last_error());
}

static FritStatus check_match(const FritContext *context, const FritTensor *tensor,
                              const FritTensorDesc *desc) {
  if (tensor->context != context) {
    return frit_fail(FRIT_ERROR_INVALID, "is bound to a tensor of another context");
  }
  if (tensor->mapped) return frit_fail(FRIT_ERROR_INVALID, "is bound to a tensor that is mapped");
  if (frit_desc_equal(&tensor->desc, desc)) return FRIT_OK;
  char expected[FRIT_DESC_TEXT_SIZE];
  char given[FRIT_DESC_TEXT_SIZE];
  return frit_fail(FRIT_ERROR_INVALID, "is %s, but is bound to a tensor %s",
                   frit_desc_format(desc, expected), frit_desc_format(&tensor->desc, given));
}

static FritStatus explain_absence(const FritTensorPack *pack, FritTensorId id, FritRole role) {
  if (!frit_tensor_pack_get(pack, id)) return frit_fail(FRIT_ERROR_INVALID, "is not in the pack");
  return frit_fail(FRIT_ERROR_INVALID, "must be in the pack as a %s",
                   role == FRIT_SOURCE ? "source" : "destination");
}

FritStatus find_matching_tensor(const FritContext *context, const FritTensorPack *pack,
                                const FritTensorInfo *info, FritRole role,
                                const FritTensor **tensor) {
  *tensor = tensor_pack_find(pack, info->id, role);
  if (!*tensor) return blame_tensor(explain_absence(pack, info->id, role), info, role);
  return blame_tensor(check_match(context, *tensor, info->desc), info, role);
}

static bool overlap(Location a, uint64_t a_bytes, Location b, uint64_t b_bytes) {
  return a.space == b.space && a_bytes && b_bytes && a.address < b.address + b_bytes &&
         b.address < a.address + a_bytes;
}

static FritStatus check_place(const Ports *ports, const Port *port, const FritTensor *tensor) {
  const Range range = tensor->range;
  const FritTensor *scratch = ports->scratch;
  const FritTensorDesc *desc = port->info->desc;
  const uint64_t alignment = desc->alignment ? desc->alignment : FRIT_DEFAULT_ALIGNMENT;
  const FritDeviceInfo *device = frit_context_device(tensor->context);
  if (range.bytes == 0) return FRIT_OK;
  if (tensor->location.address % alignment != 0) {
    return frit_fail(FRIT_ERROR_INVALID,
                     "needs an alignment of %" PRIu64 " bytes, but is bound at byte %" PRIu64,
                     alignment, range.offset);
  }
  if (range.offset % device->binding_alignment != 0) {
    return frit_fail(FRIT_ERROR_UNSUPPORTED,
                     "is bound at byte %" PRIu64
                     ", but %s binds only with an alignment of %" PRIu64,
                     range.offset, device->name, device->binding_alignment);
  }
  if (port->role == FRIT_DESTINATION && tensor->location.is_read_only) {
    return frit_fail(FRIT_ERROR_INVALID, "is bound to a read-only buffer");
  }
  if (overlap(tensor->location, range.bytes, scratch->location, scratch->range.bytes)) {
    return frit_fail(FRIT_ERROR_INVALID, "overlaps the operator's scratch memory");
  }
  return FRIT_OK;
}

static FritStatus bind_port(Ports *ports, size_t index, const FritContext *context,
                            const FritTensorPack *pack) {
  Port *port = &ports->items[index];
  const FritTensor *tensor = tensor_pack_find(pack, port->info->id, port->role);
  const bool is_bound = tensor && tensor->context == context && tensor->serial == port->serial;
  if (is_bound && !tensor->mapped) return FRIT_OK;
  TRY(find_matching_tensor(context, pack, port->info, port->role, &tensor));
  TRY(blame_tensor(check_place(ports, port, tensor), port->info, port->role));
  port->serial = tensor->serial;
  port->location = tensor->location;
  ports->ranges[index] = tensor->range;
  ports->are_disjoint = false;
  return FRIT_OK;
}

/* The sources come first, so each destination meets all that it has not met already. */
static FritStatus check_disjoint(const Ports *ports) {
  for (size_t i = 0; i < ports->count; i++) {
    const Port *port = &ports->items[i];
    for (size_t j = 0; j < i && port->role == FRIT_DESTINATION; j++) {
      const Port *other = &ports->items[j];
      if (!overlap(port->location, ports->ranges[i].bytes, other->location,
                   ports->ranges[j].bytes)) {
        continue;
      }
      return blame_tensor(frit_fail(FRIT_ERROR_INVALID, "overlaps %s \"%s\" in memory",
                                    noun(other->info, other->role), other->info->name),
                          port->info, port->role);
    }
  }
  return FRIT_OK;
}

FritStatus ports_bind(Ports *ports, const FritContext *context, const FritTensorPack *pack) {
  for (size_t i = 0; i < ports->count; i++) TRY(bind_port(ports, i, context, pack));
  if (!ports->are_disjoint) TRY(check_disjoint(ports));
  ports->are_disjoint = true;
  return FRIT_OK;
}
