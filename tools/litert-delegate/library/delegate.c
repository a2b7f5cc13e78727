/*===- delegate.c - Runs compiled parts of a model inside LiteRT ----------===*/

#include "identity.h"
#include "lanewise/descriptor.h"
#include "manifest.h"

#include <stdlib.h>
#include <string.h>

/** One part in one interpreter. */
typedef struct instance {
  const lanewise_part *part;
  size_t input_count, output_count, workspace_bytes;
  void *workspace;
  /** The inputs, and then the outputs. */
  lanewise_tensor tensors[];
} instance;

static litert_status fail(litert_context *context, const char *message) {
  context->report(context, "Lanewise: %s\n", message);
  return LITERT_ERROR;
}

static litert_ints *make_ints(int size) {
  litert_ints *ints = malloc(sizeof *ints + size * sizeof(int));
  if (ints)
    ints->size = size;
  return ints;
}

/*===----------------------------------------------------------------------===*
 * The kernel
 *===----------------------------------------------------------------------===*/

static const lanewise_part *find_part(int node) {
  const lanewise_manifest *manifest = &lanewise_delegate_manifest;
  for (size_t i = 0; i < manifest->part_count; ++i)
    for (int j = 0; j < manifest->parts[i].node_count; ++j)
      if (manifest->parts[i].nodes[j] == node)
        return &manifest->parts[i];
  return NULL;
}

/** Gives NULL if memory is short. */
static void *create_kernel(litert_context *context, const char *parameters,
                           size_t unused) {
  (void)context, (void)unused;
  const lanewise_part *part =
      find_part(((const litert_subset *)parameters)->nodes->data[0]);
  size_t inputs = lanewise_model_input_count(part->model);
  size_t outputs = lanewise_model_output_count(part->model);
  instance *self =
      calloc(1, sizeof *self + (inputs + outputs) * sizeof(lanewise_tensor));
  if (!self)
    return NULL;
  *self = (instance){part, inputs, outputs, 0, NULL};
  for (size_t i = 0; i < inputs; ++i)
    lanewise_model_describe_input(part->model, i, &self->tensors[i]);
  for (size_t i = 0; i < outputs; ++i)
    lanewise_model_describe_output(part->model, i, NULL,
                                   &self->tensors[inputs + i]);
  lanewise_model_workspace_bytes(part->model, NULL, &self->workspace_bytes);
  if (posix_memalign(&self->workspace, LANEWISE_WORKSPACE_ALIGNMENT,
                     self->workspace_bytes)) {
    free(self);
    return NULL;
  }
  return self;
}

static void destroy_kernel(litert_context *context, void *self) {
  (void)context;
  if (self)
    free(((instance *)self)->workspace);
  free(self);
}

static bool has_shape(const litert_tensor *given, const lanewise_tensor *own) {
  if (given->shape->size != own->rank)
    return false;
  for (int axis = 0; axis < own->rank; ++axis)
    if (given->shape->data[axis] != own->shape[axis])
      return false;
  return true;
}

static litert_status prepare_kernel(litert_context *context,
                                    litert_node *node) {
  const instance *self = node->user_data;
  if (!self)
    return fail(context, lanewise_status_message(LANEWISE_OUT_OF_MEMORY));
  for (size_t i = 0; i < self->input_count + self->output_count; ++i) {
    litert_tensor *given = &context->tensors[self->part->tensors[i]];
    const lanewise_tensor *own = &self->tensors[i];
    if (has_shape(given, own))
      continue;
    if (i < self->input_count) {
      context->report(context,
                      "Lanewise: tensor '%s' has another shape than in the "
                      "file, which the delegate was compiled for\n",
                      lanewise_model_input_name(self->part->model, i));
      return LITERT_ERROR;
    }
    litert_ints *shape = make_ints(own->rank);
    if (!shape)
      return fail(context, lanewise_status_message(LANEWISE_OUT_OF_MEMORY));
    for (int axis = 0; axis < own->rank; ++axis)
      shape->data[axis] = (int)own->shape[axis];
    if (context->resize(context, given, shape))
      return LITERT_ERROR;
  }
  return LITERT_OK;
}

static litert_status invoke_kernel(litert_context *context, litert_node *node) {
  instance *self = node->user_data;
  for (size_t i = 0; i < self->input_count + self->output_count; ++i)
    self->tensors[i].data = context->tensors[self->part->tensors[i]].data;
  lanewise_context call =
      lanewise_make_context(self->workspace, self->workspace_bytes);
  /* LiteRT flushes subnormals to zero while it runs. */
  call.any_float_mode = 1;
  if (lanewise_invoke(self->part->model, self->tensors, self->input_count,
                      self->tensors + self->input_count, self->output_count,
                      &call))
    return fail(context, call.message);
  return LITERT_OK;
}

/*===----------------------------------------------------------------------===*
 * The delegate
 *===----------------------------------------------------------------------===*/

static litert_status take_part(litert_context *context,
                               const lanewise_part *part,
                               litert_delegate *delegate) {
  static const litert_kernel kernel = {.create = create_kernel,
                                       .destroy = destroy_kernel,
                                       .prepare = prepare_kernel,
                                       .invoke = invoke_kernel,
                                       .name = "Lanewise",
                                       .version = 1};
  litert_ints *nodes = make_ints(part->node_count);
  if (!nodes)
    return fail(context, lanewise_status_message(LANEWISE_OUT_OF_MEMORY));
  memcpy(nodes->data, part->nodes, part->node_count * sizeof(int));
  /* An interpreter that is told to keep the order of nodes may need to split a
   * part. It then runs those nodes itself. */
  litert_subset *subsets;
  int count = 0;
  litert_status status =
      context->preview_subsets(context, nodes, &subsets, &count);
  if (status == LITERT_OK && count == 1)
    status = context->replace_nodes(context, kernel, nodes, delegate);
  free(nodes);
  return status;
}

/** LiteRT calls this for each subgraph. */
static litert_status take_parts(litert_context *context,
                                litert_delegate *delegate) {
  lanewise_identity identity = lanewise_identify(context);
  if (identity == LANEWISE_OTHER_SUBGRAPH)
    return LITERT_OK;
  if (identity == LANEWISE_OTHER_MODEL)
    return fail(context, "this delegate was built from another model, or "
                         "another delegate was applied before it");
  const lanewise_manifest *manifest = &lanewise_delegate_manifest;
  if (manifest->parts->model->cpu_features & ~lanewise_get_cpu_features())
    return fail(context, lanewise_status_message(LANEWISE_UNSUPPORTED_CPU));
  for (size_t i = 0; i < manifest->part_count; ++i)
    if (take_part(context, &manifest->parts[i], delegate))
      return LITERT_ERROR;
  return LITERT_OK;
}

litert_delegate *tflite_plugin_create_delegate(char **keys, char **values,
                                               size_t count,
                                               void (*report)(const char *)) {
  static litert_delegate delegate = {.prepare = take_parts,
                                     .flags = LITERT_ALLOWS_DYNAMIC_TENSORS};
  (void)keys, (void)values;
  if (count > 0 && report)
    report("Lanewise: the delegate takes no options");
  return count > 0 ? NULL : &delegate;
}

void tflite_plugin_destroy_delegate(litert_delegate *delegate) {
  (void)delegate;
}
