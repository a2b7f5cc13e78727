/* Calls `model` on in.bin, and writes out.bin. It prints the number of the
 * variant that the object chooses, and the status of the call.
 *
 * usage: variants WAY
 *   run, checked   through model_run, or through model_descriptor
 *   run-NAME, checked-NAME   the same for the variant generic, a55 or v2 */

#include "lanewise/runtime.h"
#include "model.h"

#include <stdio.h>
#include <string.h>

static const struct {
  const char *suffix;
  void (*run)(const int8_t *, int8_t *, void *);
  const lanewise_model *descriptor;
} ways[] = {{"", model_run, &model_descriptor},
            {"-generic", model_generic_run, &model_generic_descriptor},
            {"-a55", model_cortex_a55_run, &model_cortex_a55_descriptor},
            {"-v2", model_neoverse_v2_run, &model_neoverse_v2_descriptor}};

static int8_t x[model_INPUT0_BYTES], y[model_OUTPUT0_BYTES];
static _Alignas(64) char workspace[model_WORKSPACE_BYTES + 1];

static lanewise_status invoke(const lanewise_model *model) {
  lanewise_tensor input, output;
  lanewise_model_describe_input(model, 0, &input);
  lanewise_model_describe_output(model, 0, &input, &output);
  lanewise_tensor_wrap(&input, x, sizeof x);
  lanewise_tensor_wrap(&output, y, sizeof y);
  lanewise_context context =
      lanewise_make_context(workspace, model_WORKSPACE_BYTES);
  return lanewise_invoke(model, &input, 1, &output, 1, &context);
}

int main(int argc, char **argv) {
  FILE *in = fopen("in.bin", "rb"), *out = fopen("out.bin", "wb");
  if (argc != 2 || !in || !out || fread(x, sizeof x, 1, in) != 1)
    return 1;
  const char *suffix = argv[1] + strcspn(argv[1], "-");
  size_t way = 0;
  while (strcmp(ways[way].suffix, suffix))
    ++way;
  lanewise_status status = LANEWISE_OK;
  if (argv[1][0] == 'r')
    ways[way].run(x, y, workspace);
  else
    status = invoke(ways[way].descriptor);
  printf("%d %s\n", model_choose_variant(),
         status == LANEWISE_UNSUPPORTED_CPU ? "unsupported"
         : status                           ? "failed"
                                            : "ok");
  return fwrite(y, sizeof y, 1, out) != 1 || fclose(out);
}
