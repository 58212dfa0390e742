/* volk's own code, which opens the Vulkan loader at run time. */
#define VOLK_IMPLEMENTATION
#include <volk.h>
