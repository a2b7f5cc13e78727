/* Infers a shape with the compiler's C API. Frozen: see
 * docs/compatibility.md. */

#include "lanewise/compiler.h"

#include <assert.h>
#include <stdio.h>

int main(void) {
  lanewise_compiler *compiler = lanewise_compiler_create(NULL, NULL);
  int32_t rank = 0;
  int64_t shape[16] = {0};
  lanewise_compiler_status status = lanewise_infer_shape(
      compiler, "%x: tensor<?x3xf32>",
      "lw.stack %x, %x axis = 1 : (tensor<?x3xf32>, tensor<?x3xf32>) -> f32",
      &rank, shape);
  assert(status == LANEWISE_COMPILER_OK);
  assert(rank == 3 && shape[0] == -1 && shape[1] == 2 && shape[2] == 3);
  lanewise_compiler_destroy(compiler);
  puts("passed");
  return 0;
}
