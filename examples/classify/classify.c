/* Classifies raw input tensors with a model of one input and one output,
 * compiled as model.o. docs/classifying.md has the steps. */

#include "lanewise/runtime.h"
#include "model.h"

#include <stdio.h>
#include <stdlib.h>

static _Alignas(8) char input[model_INPUT0_BYTES];
static union {
  float f32[model_OUTPUT0_ELEMENTS];
  int8_t i8[model_OUTPUT0_ELEMENTS];
  uint8_t u8[model_OUTPUT0_ELEMENTS];
  int16_t i16[model_OUTPUT0_ELEMENTS];
  char bytes[model_OUTPUT0_BYTES];
} output;
/* One byte more, since C has no empty array. */
static _Alignas(64) char workspace[model_WORKSPACE_BYTES + 1];

static _Noreturn void fail(const char *subject, const char *cause) {
  fprintf(stderr, "%s: error: %s\n", subject, cause);
  exit(EXIT_FAILURE);
}

static void read_input(const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file)
    fail(path, "cannot open the file");
  if (fread(input, sizeof input, 1, file) != 1 || fgetc(file) != EOF)
    fail(path, "the file's size is not that of the model's input");
  fclose(file);
}

static float real_score(const lanewise_tensor *scores, size_t i) {
  lanewise_quantization q = scores->quantization;
  float scale = q.scale ? q.scale : 1;
  switch (scores->type) {
  case LANEWISE_FLOAT32:
    return output.f32[i];
  case LANEWISE_INT8:
    return scale * (output.i8[i] - q.zero_point);
  case LANEWISE_UINT8:
    return scale * (output.u8[i] - q.zero_point);
  case LANEWISE_INT16:
    return scale * (output.i16[i] - q.zero_point);
  default:
    fail("model", "the scores must be float32, int8, uint8 or int16");
  }
}

int main(int argc, char **argv) {
  if (argc < 2)
    fail(argv[0], "name one or more files that each hold an input's bytes");

  lanewise_tensor sample, scores;
  if (lanewise_model_describe_input(&model_descriptor, 0, &sample) ||
      lanewise_model_describe_output(&model_descriptor, 0, NULL, &scores) ||
      lanewise_tensor_wrap(&sample, input, sizeof input) ||
      lanewise_tensor_wrap(&scores, &output, sizeof output))
    fail("model", "model.o does not match model.h or the runtime");
  lanewise_context context = lanewise_make_context(workspace, sizeof workspace);

  for (int i = 1; i < argc; ++i) {
    read_input(argv[i]);
    if (lanewise_invoke(&model_descriptor, &sample, 1, &scores, 1, &context))
      fail("model", context.message);
    size_t best = 0;
    for (size_t j = 1; j < model_OUTPUT0_ELEMENTS; ++j)
      if (real_score(&scores, j) > real_score(&scores, best))
        best = j;
    printf("%s: class %zu, score %.2f\n", argv[i], best,
           real_score(&scores, best));
  }
  return EXIT_SUCCESS;
}
