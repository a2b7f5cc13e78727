/* Runs `model` on in0.bin, in1.bin... and writes out0.bin... Every tensor is a
 * view with padding, which must stay as it was. An input's file holds its shape
 * and then its elements.
 *
 * usage: call_on_views LAYOUT THREADS
 *   padded    a few elements follow each axis that the model has a stride for
 *   guarded   each row ends at a page that cannot be touched
 *   scattered every axis is padded, so the runtime must copy
 *   in-place  as padded, and outputs overwrite the inputs that they may */

#include "lanewise/hosted.h"
#include "model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { POISON = 0xfd, MAX_GUARDED_ROWS = 200 };

static const char *layout;

static void require(int holds, const char *what) {
  if (!holds) {
    fprintf(stderr, "%s\n", what);
    exit(1);
  }
}

static void check(lanewise_status status) {
  require(!status, lanewise_status_message(status));
}

static size_t count_bytes(const lanewise_tensor *tensor) {
  size_t bytes;
  check(lanewise_tensor_bytes(tensor, &bytes));
  return bytes;
}

static unsigned char *map(size_t bytes) {
  void *memory = mmap(NULL, bytes + 1, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(memory != MAP_FAILED, "no memory");
  return memset(memory, POISON, bytes);
}

/* Gives a dense handle other strides and memory. Returns the bytes from its
 * first element on that can be read. */
static size_t lay_out(lanewise_tensor *tensor, int32_t axes) {
  size_t width = lanewise_type_bytes(tensor->type), bytes = count_bytes(tensor);
  if (bytes == 0)
    return 0;
  if (!strcmp(layout, "scattered"))
    axes = tensor->rank;
  size_t row = axes ? (size_t)tensor->strides[axes - 1] * width : bytes;
  size_t page = (size_t)sysconf(_SC_PAGESIZE), rows = bytes / row;
  if (!strcmp(layout, "guarded") && rows <= MAX_GUARDED_ROWS) {
    size_t pitch = (row + page - 1) / page * page + page;
    unsigned char *memory = map(rows * pitch);
    for (size_t i = 1; i <= rows; ++i)
      mprotect(memory + i * pitch - page, page, PROT_NONE);
    for (int32_t i = 0; i < axes; ++i)
      tensor->strides[i] =
          (int64_t)((size_t)tensor->strides[i] * width / row * pitch / width);
    tensor->data = memory + pitch - page - row;
    return 0;
  }
  int64_t reach = (int64_t)(row / width);
  for (int32_t i = axes - 1; i >= 0; --i) {
    tensor->strides[i] = reach + 1 + i % 3;
    reach = tensor->strides[i] * tensor->shape[i];
  }
  tensor->data = map((size_t)reach * width);
  return (size_t)reach * width;
}

static FILE *open_tensor(const char *stem, size_t index, const char *mode) {
  char path[64];
  snprintf(path, sizeof path, "%s%zu.bin", stem, index);
  FILE *file = fopen(path, mode);
  require(file != NULL, path);
  return file;
}

static void read_input(size_t index, lanewise_tensor *tensor) {
  FILE *file = open_tensor("in", index, "rb");
  int64_t shape[LANEWISE_MAX_RANK];
  check(lanewise_model_describe_input(&model_descriptor, index, tensor));
  size_t rank = (size_t)tensor->rank;
  require(fread(shape, sizeof *shape, rank, file) == rank, "no shape");
  check(lanewise_tensor_set_shape(tensor, shape));
  size_t bytes = count_bytes(tensor);
  unsigned char *dense = map(bytes);
  require(fread(dense, 1, bytes, file) == bytes, "no elements");
  fclose(file);
  lay_out(tensor, lanewise_model_input_strided_axes(&model_descriptor, index));
  check(lanewise_tensor_copy_in(tensor, dense, bytes));
}

static void write_output(size_t index, const lanewise_tensor *tensor,
                         size_t span) {
  size_t bytes = count_bytes(tensor);
  unsigned char *dense = map(bytes);
  check(lanewise_tensor_copy_out(tensor, dense, bytes));
  FILE *file = open_tensor("out", index, "wb");
  fwrite(dense, 1, bytes, file);
  fclose(file);
  check(lanewise_tensor_copy_in(tensor, map(bytes), bytes));
  for (size_t i = 0; i < span; ++i)
    require(((unsigned char *)tensor->data)[i] == POISON,
            "the padding was written");
}

int main(int argc, char **argv) {
  require(argc == 3, "usage: call_on_views LAYOUT THREADS");
  layout = argv[1];
  const lanewise_model *model = &model_descriptor;
  size_t input_count = lanewise_model_input_count(model);
  size_t output_count = lanewise_model_output_count(model);
  lanewise_tensor *inputs = (void *)map(input_count * sizeof *inputs);
  lanewise_tensor *outputs = (void *)map(output_count * sizeof *outputs);
  size_t *spans = (void *)map(output_count * sizeof *spans);
  unsigned char *taken = map(input_count);
  for (size_t i = 0; i < input_count; ++i)
    read_input(i, &inputs[i]);
  size_t aliased = 0;
  for (size_t o = 0; o < output_count; ++o) {
    check(lanewise_model_describe_output(model, o, inputs, &outputs[o]));
    spans[o] =
        lay_out(&outputs[o], lanewise_model_output_strided_axes(model, o));
    for (size_t i = 0; i < input_count && !strcmp(layout, "in-place"); ++i) {
      if (taken[i] == POISON && lanewise_model_may_alias(model, o, i)) {
        outputs[o].data = inputs[i].data;
        taken[i] = 0;
        ++aliased;
        break;
      }
    }
  }

  /* Without room for copies, a view that the model cannot follow is refused. */
  size_t bytes;
  check(strcmp(layout, "scattered")
            ? lanewise_model_workspace_bytes(model, inputs, &bytes)
            : lanewise_call_workspace_bytes(model, inputs, outputs, &bytes));
  lanewise_context context = lanewise_make_context(map(bytes), bytes);
  lanewise_pool *pool = lanewise_pool_create(strtoul(argv[2], NULL, 10));
  lanewise_trace *trace = lanewise_trace_open("trace.json");
  context.parallel = lanewise_pool_parallel(pool);
  context.profiler = lanewise_trace_profiler(trace);
  require(!lanewise_invoke(model, inputs, input_count, outputs, output_count,
                           &context),
          context.message);
  require(!lanewise_trace_close(trace), "no trace");
  lanewise_pool_destroy(pool);
  for (size_t o = 0; o < output_count; ++o)
    write_output(o, &outputs[o], spans[o]);
  printf("%zu in place\n", aliased);
  return 0;
}
