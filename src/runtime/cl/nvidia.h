/* What NVIDIA's OpenCL can do through inline PTX, beyond what it reports. */
#ifndef FRIT_RUNTIME_CL_NVIDIA_H
#define FRIT_RUNTIME_CL_NVIDIA_H

#include "runtime/cl/internal.h"

bool nvidia_is_maker(const Functions *cl, cl_device_id id);

/* Adds what follows from the compute capability. Other makers' devices are left alone. */
void nvidia_describe(const Functions *cl, cl_device_id id, Description *description);

/* Adds what the driver does not document, where a trial kernel shows that it works. False if a
 * trial faulted, which leaves the OpenCL context unusable. */
bool nvidia_probe(Device *device, FritTarget *target);

/* Turns PTX for sm_90 into PTX for sm_90a, with its wgmma lines no longer comments. */
FritStatus nvidia_retarget(Binary ptx, Binary *retargeted);

#endif
