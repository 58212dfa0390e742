/* The command's reader of NumPy's files. Each element that it claims is then read. */
#include "cli/npy.h"

#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Array array = {0};
  if (npy_read(fuzz_file(data, size, "", 0), &array) == FRIT_OK) {
    Array converted = array_convert(&array, FRIT_F32);
    array_release(&converted);
  }
  array_release(&array);
  return 0;
}
