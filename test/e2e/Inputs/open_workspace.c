/* The header and the descriptor of open_workspace.mlir state one workspace. */

#include "lanewise/runtime.h"
#include "outer.h"

#include <assert.h>

#ifdef outer_WORKSPACE_BYTES
#error "The workspace is no constant."
#endif

int main(void) {
  lanewise_tensor inputs[2];
  lanewise_tensor_describe(&inputs[0], LANEWISE_INT8, 2, (int64_t[]){70, 1});
  lanewise_tensor_describe(&inputs[1], LANEWISE_INT8, 2, (int64_t[]){1, 300});
  size_t bytes = 0;
  lanewise_model_workspace_bytes(&outer_descriptor, inputs, &bytes);
  assert(bytes >= 70 * 300 * sizeof(int16_t));
  assert(bytes == outer_workspace_bytes(70, 300));
  assert(outer_workspace_bytes(SIZE_MAX / 8, 300) == SIZE_MAX);
}
