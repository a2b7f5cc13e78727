/* Uses chains, functions, nodes, counts and saved objects of the compiler's C
 * API. Frozen: see docs/compatibility.md. */

#include "lanewise/compiler.h"
#include "lanewise/runtime.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

#define OK(call) assert((call) == 0)

static const char twice[] =
    "func.func @main(%x: tensor<3xi8>) -> tensor<3xi8> {\n"
    "  %y = lw.add %x, %x : (tensor<3xi8>, tensor<3xi8>) -> tensor<3xi8>\n"
    "  return %y : tensor<3xi8>\n"
    "}";
static const char caller[] =
    "func.func private @twice(tensor<3xi8>) -> tensor<3xi8>\n"
    "func.func @main(%x: tensor<3xi8>) -> tensor<3xi8> {\n"
    "  %y = call @twice(%x) : (tensor<3xi8>) -> tensor<3xi8>\n"
    "  return %y : tensor<3xi8>\n"
    "}";
/* at = NonZero(x) and d = Det(x), for floats x of shape [2, 2]. */
static const char onnx[] =
    "\010\012\072\137\012\022\012\001\170\022\002\141\164\042\007\116\157\156"
    "\132\145\162\157\072\000\012\015\012\001\170\022\001\144\042\003\104\145"
    "\164\072\000\022\001\147\132\023\012\001\170\022\016\012\014\010\001\022"
    "\010\012\002\010\002\012\002\010\002\142\025\012\002\141\164\022\017\012"
    "\015\010\007\022\011\012\002\010\002\012\003\022\001\156\142\013\012\001"
    "\144\022\006\012\004\010\001\022\000\102\004\012\000\020\025";

static void count_node(void *count, const lanewise_node *node) {
  if (!strcmp(node->op, "NonZero"))
    assert(node->support == LANEWISE_NODE_SUPPORTED && !*node->reason &&
           !strcmp(node->name, "at"));
  assert(node->index < 2 &&
         (node->support == LANEWISE_NODE_SUPPORTED) == !*node->reason);
  ++*(int *)count;
}

static lanewise_compiler *create(void) {
  lanewise_compiler *compiler = lanewise_compiler_create(NULL, NULL);
  OK(lanewise_compiler_set_option(compiler, "target", "host"));
  return compiler;
}

static void check_nodes_and_counts(void) {
  lanewise_compiler *compiler = create();
  int nodes = 0;
  OK(lanewise_list_nodes(compiler, "m.onnx", onnx, sizeof onnx - 1, count_node,
                         &nodes));
  assert(nodes == 2);

  lanewise_artifact *artifact = NULL;
  OK(lanewise_compiler_set_option(compiler, "outputs", "at"));
  OK(lanewise_compile(compiler, "m.onnx", onnx, sizeof onnx - 1, &artifact));
  assert(lanewise_artifact_find_count(artifact, 0, 0) == -1);
  assert(lanewise_artifact_find_count(artifact, 0, 1) == 1);
  lanewise_artifact_destroy(artifact);
  lanewise_compiler_destroy(compiler);
}

static void check_saved_chain(void) {
  lanewise_compiler *compiler = create();
  OK(lanewise_compiler_define_function(compiler, "twice", twice,
                                       strlen(twice)));
  OK(lanewise_compiler_append_model(compiler, "b.mlir", twice, strlen(twice)));
  lanewise_artifact *compiled = NULL, *saved = NULL;
  OK(lanewise_compile(compiler, "a.mlir", caller, strlen(caller), &compiled));
  size_t size = 0;
  const void *object = lanewise_artifact_object(compiled, &size);
  OK(lanewise_artifact_from_object(compiler, object, size, &saved));
  lanewise_artifact_destroy(compiled);

  const lanewise_model *model = NULL;
  OK(lanewise_artifact_load(saved, compiler, &model));
  int8_t x[] = {1, -20, 100}, y[3];
  lanewise_tensor input, output;
  OK(lanewise_model_describe_input(model, 0, &input));
  OK(lanewise_model_describe_output(model, 0, &input, &output));
  OK(lanewise_tensor_wrap(&input, x, sizeof x));
  OK(lanewise_tensor_wrap(&output, y, sizeof y));
  OK(lanewise_invoke(model, &input, 1, &output, 1, NULL));
  assert(y[0] == 4 && y[1] == -80 && y[2] == 127);
  lanewise_artifact_destroy(saved);
  lanewise_compiler_destroy(compiler);
}

int main(void) {
  check_nodes_and_counts();
  check_saved_chain();
  puts("passed");
  return 0;
}
