/* A user of the compiler's C API. Frozen: see docs/compatibility.md. */

#include "lanewise/compiler.h"
#include "lanewise/runtime.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

#define OK(call) assert((call) == 0)

static const char text[] =
    "func.func @main(%x: tensor<?xi8>) -> tensor<?xi8> {\n"
    "  %y = lw.add %x, %x : (tensor<?xi8>, tensor<?xi8>) -> tensor<?xi8>\n"
    "  return %y : tensor<?xi8>\n"
    "}";

static void note_line(void *line, const lanewise_diagnostic *diagnostic) {
  assert(strstr(diagnostic->text, diagnostic->message));
  if (diagnostic->severity == LANEWISE_SEVERITY_ERROR)
    *(uint32_t *)line = diagnostic->line;
}

static lanewise_artifact *compile(const lanewise_compiler *compiler) {
  lanewise_artifact *artifact = NULL;
  OK(lanewise_compile(compiler, "twice.mlir", text, strlen(text), &artifact));
  return artifact;
}

int main(void) {
  assert(*lanewise_compiler_version());
  uint32_t line = 0;
  lanewise_compiler *compiler = lanewise_compiler_create(note_line, &line);
  assert(lanewise_compiler_set_option(compiler, "no-such-option", "1") ==
         LANEWISE_COMPILER_INVALID_ARGUMENT);
  lanewise_artifact *artifact = NULL;
  assert(lanewise_compile(compiler, "bad.mlir", "\n\n}", 3, &artifact) ==
         LANEWISE_COMPILER_REFUSED);
  assert(line > 0);

  OK(lanewise_compiler_set_option(compiler, "name", "twice"));
  OK(lanewise_compiler_set_option(compiler, "shape", "x=3"));
  OK(lanewise_compiler_set_option(compiler, "target", "host"));
  artifact = compile(compiler);
  size_t size = 0;
  const void *object = lanewise_artifact_object(artifact, &size);
  assert(size > 4 && !memcmp(object, "\177ELF", 4));
  assert(strstr(lanewise_artifact_header(artifact), "void twice_run("));

  const lanewise_model *model = NULL;
  OK(lanewise_artifact_load(artifact, compiler, &model));
  int8_t x[] = {1, -20, 100}, y[3];
  lanewise_tensor input, output;
  OK(lanewise_model_describe_input(model, 0, &input));
  OK(lanewise_model_describe_output(model, 0, &input, &output));
  OK(lanewise_tensor_wrap(&input, x, sizeof x));
  OK(lanewise_tensor_wrap(&output, y, sizeof y));
  OK(lanewise_invoke(model, &input, 1, &output, 1, NULL));
  assert(y[0] == 2 && y[1] == -40 && y[2] == 127);
  lanewise_artifact_destroy(artifact);

  OK(lanewise_compiler_set_option(compiler, "emit", "lw"));
  artifact = compile(compiler);
  assert(strstr(lanewise_artifact_text(artifact), "tensor<3xi8>"));
  lanewise_artifact_destroy(artifact);
  lanewise_compiler_destroy(compiler);
  puts("passed");
  return 0;
}
