/*===- delegate.c - Runs compiled parts of a model inside LiteRT ----------===*/

#include "identity.h"
#include "lanewise/descriptor.h"
#include "lanewise/hosted.h"
#include "manifest.h"

#include <stdlib.h>
#include <string.h>

/** The threads that the parts of one subgraph share. */
typedef struct team {
  size_t user_count;
  int thread_count;
  lanewise_pool *pool;
} team;

/** One part in one interpreter. */
typedef struct instance {
  const lanewise_part *part;
  team *team;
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

static void release_team(team *self) {
  if (--self->user_count > 0)
    return;
  lanewise_pool_destroy(self->pool);
  free(self);
}

/** Called during an invoke, so that new threads inherit its float mode. Gives
 *  NULL for one thread, or if no more can be started. */
static const lanewise_parallel *get_threads(team *self, int count) {
  if (count != self->thread_count) {
    lanewise_pool_destroy(self->pool);
    self->pool = count > 1 ? lanewise_pool_create(count) : NULL;
    self->thread_count = count;
  }
  return lanewise_pool_parallel(self->pool);
}

/** The arguments of `create_kernel`, which `replace_nodes` calls. */
static _Thread_local struct {
  const lanewise_part *part;
  team *team;
} next_kernel;

/** Gives NULL if memory is short. */
static void *create_kernel(litert_context *context, const char *parameters,
                           size_t size) {
  (void)context, (void)parameters, (void)size;
  const lanewise_part *part = next_kernel.part;
  size_t inputs = lanewise_model_input_count(part->model);
  size_t outputs = lanewise_model_output_count(part->model);
  instance *self =
      calloc(1, sizeof *self + (inputs + outputs) * sizeof(lanewise_tensor));
  if (!self)
    return NULL;
  *self = (instance){part, next_kernel.team, inputs, outputs, 0, NULL};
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
  ++self->team->user_count;
  return self;
}

static void destroy_kernel(litert_context *context, void *data) {
  (void)context;
  instance *self = data;
  if (!self)
    return;
  release_team(self->team);
  free(self->workspace);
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
      context->report(
          context,
          "Lanewise: tensor '%s' has another shape than in the "
          "file, which the delegate was compiled for; with its option "
          "resizable=1, LiteRT runs such ops itself\n",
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
  call.parallel = get_threads(self->team, context->thread_count);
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

static bool has_input_shapes(const litert_context *context,
                             const lanewise_part *part) {
  for (size_t i = 0; i < lanewise_model_input_count(part->model); ++i) {
    lanewise_tensor own;
    lanewise_model_describe_input(part->model, i, &own);
    if (!has_shape(&context->tensors[part->tensors[i]], &own))
      return false;
  }
  return true;
}

static bool writes_all(const lanewise_part *part, const litert_ints *tensors) {
  const int *outputs = part->tensors + lanewise_model_input_count(part->model);
  size_t count = lanewise_model_output_count(part->model);
  for (int i = 0; i < tensors->size; ++i) {
    size_t place = 0;
    while (place < count && outputs[place] != tensors->data[i])
      ++place;
    if (place == count)
      return false;
  }
  return true;
}

static litert_status take_part(litert_context *context,
                               const lanewise_part *part, team *team,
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
  /* LiteRT keeps the nodes if it would have to split the part, or if it needs
   * a tensor from inside it. An application's settings can cause either. */
  litert_subset *subsets;
  int count = 0;
  litert_status status =
      context->preview_subsets(context, nodes, &subsets, &count);
  if (status == LITERT_OK && count == 1 && writes_all(part, subsets->outputs)) {
    next_kernel.part = part;
    next_kernel.team = team;
    status = context->replace_nodes(context, kernel, nodes, delegate);
  }
  free(nodes);
  return status;
}

/** When LiteRT undoes the delegates after a resize, it leaves their marks on
 * the tensors. An op could then not move between this delegate and the next. */
static void clear_marks(litert_context *context) {
  for (size_t i = 0; i < context->tensor_count; ++i)
    if (context->tensors[i].buffer_handle == -1)
      context->tensors[i].delegate = NULL;
}

/** LiteRT calls this for each subgraph. */
static litert_status take_parts(litert_context *context,
                                litert_delegate *delegate) {
  const lanewise_subgraph *subgraph = lanewise_identify(context);
  if (!subgraph)
    return fail(context, "this delegate was built from another model, or "
                         "another delegate was applied before it");
  if (subgraph->part_count == 0)
    return LITERT_OK;
  if (subgraph->parts->model->cpu_features & ~lanewise_get_cpu_features())
    return fail(context, lanewise_status_message(LANEWISE_UNSUPPORTED_CPU));
  team *shared = malloc(sizeof *shared);
  if (!shared)
    return fail(context, lanewise_status_message(LANEWISE_OUT_OF_MEMORY));
  *shared = (team){.user_count = 1, .thread_count = 1};
  bool knows_shapes = !(delegate->flags & LITERT_ALLOWS_DYNAMIC_TENSORS);
  if (knows_shapes)
    clear_marks(context);
  litert_status status = LITERT_OK;
  for (size_t i = 0; i < subgraph->part_count && !status; ++i)
    if (!knows_shapes || has_input_shapes(context, &subgraph->parts[i]))
      status = take_part(context, &subgraph->parts[i], shared, delegate);
  release_team(shared);
  return status;
}

litert_delegate *tflite_plugin_create_delegate(char **keys, char **values,
                                               size_t count,
                                               void (*report)(const char *)) {
  static litert_delegate fixed = {.prepare = take_parts,
                                  .flags = LITERT_ALLOWS_DYNAMIC_TENSORS};
  static litert_delegate resizable = {.prepare = take_parts};
  litert_delegate *chosen = &fixed;
  for (size_t i = 0; i < count; ++i) {
    bool is_on = strcmp(values[i], "1") == 0;
    if (strcmp(keys[i], "resizable") != 0 ||
        (!is_on && strcmp(values[i], "0") != 0)) {
      if (report)
        report("Lanewise: the delegate takes no options but resizable, which "
               "is 0 or 1");
      return NULL;
    }
    chosen = is_on ? &resizable : &fixed;
  }
  return chosen;
}

void tflite_plugin_destroy_delegate(litert_delegate *delegate) {
  (void)delegate;
}
