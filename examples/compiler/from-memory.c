//===- from-memory.c - Compiles two models through the C API --------------===//

#include "lanewise/compiler.h"

#include <stdio.h>
#include <string.h>

static void print_diagnostic(void *stream, const lanewise_diagnostic *found) {
  fprintf(stream, "line %u: %s\n", (unsigned)found->line, found->message);
}

static void compile(const lanewise_compiler *compiler, const char *text) {
  lanewise_artifact *artifact;
  if (lanewise_compile(compiler, "model.mlir", text, strlen(text), &artifact) !=
      LANEWISE_COMPILER_OK)
    return;
  size_t size;
  lanewise_artifact_object(artifact, &size);
  printf("an object of %zu bytes\n", size);
  lanewise_artifact_destroy(artifact);
}

int main(void) {
  lanewise_compiler *compiler =
      lanewise_compiler_create(print_diagnostic, stdout);
  if (!compiler)
    return 1;
  lanewise_compiler_set_option(compiler, "cpu", "cortex-a55");
  compile(compiler, "func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {\n"
                    "  %y = lw.abs %x : (tensor<8xf32>) -> tensor<8xf32>\n"
                    "  return %y : tensor<8xf32>\n"
                    "}");
  compile(compiler, "func.func @main(%x: tensor<8xf32>) -> tensor<9xf32> {\n"
                    "  %y = lw.abs %x : (tensor<8xf32>) -> tensor<9xf32>\n"
                    "  return %y : tensor<9xf32>\n"
                    "}");
  lanewise_compiler_destroy(compiler);
  return 0;
}
