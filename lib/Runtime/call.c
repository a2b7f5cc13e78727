/*===- call.c - Making a call ---------------------------------------------===*/

#include "internal.h"

bool lanewise_call_must_copy(const lanewise_call *call, size_t index) {
  const lanewise_tensor *tensor = lanewise_call_tensor(call, index);
  size_t bytes;
  return !lanewise_tensor_bytes(tensor, &bytes) && bytes > 0 &&
         lanewise_tensor_strided_axes(tensor) >
             lanewise_model_layout(call->model, index).strided_axes;
}

static bool copies_any(const lanewise_call *call) {
  for (size_t i = 0; i < lanewise_call_count(call); ++i)
    if (lanewise_call_must_copy(call, i))
      return true;
  return false;
}

/** The size of a dense copy of `tensor`, which must be valid. */
static size_t get_dense_bytes(const lanewise_tensor *tensor) {
  size_t bytes = 0;
  lanewise_tensor_bytes(tensor, &bytes);
  return bytes;
}

static size_t count_lines(size_t bytes) {
  return (bytes + LANEWISE_WORKSPACE_ALIGNMENT - 1) /
         LANEWISE_WORKSPACE_ALIGNMENT;
}

/* A tensor with strides that the model was not compiled for is passed as a
 * dense copy. The workspace then holds the model's own part, a handle for every
 * tensor, and the copies. Each starts on a new cache line. */

lanewise_status lanewise_call_workspace_bytes(const lanewise_model *model,
                                              const lanewise_tensor *inputs,
                                              const lanewise_tensor *outputs,
                                              size_t *bytes) {
  lanewise_status status = lanewise_model_workspace_bytes(model, inputs, bytes);
  if (status)
    return status;
  if ((model->input_count && !inputs) || (model->output_count && !outputs))
    return LANEWISE_INVALID_ARGUMENT;
  const lanewise_call call = {model, inputs, outputs, NULL};
  if (!copies_any(&call))
    return LANEWISE_OK;
  size_t count = lanewise_call_count(&call);
  int64_t lines =
      (int64_t)(count_lines(*bytes) + count_lines(count * sizeof *inputs));
  for (size_t i = 0; i < count; ++i)
    if (lanewise_call_must_copy(&call, i) &&
        !lanewise_add_product(&lines, 1,
                              (int64_t)count_lines(get_dense_bytes(
                                  lanewise_call_tensor(&call, i)))))
      return LANEWISE_TOO_LARGE;
  int64_t total = 0;
  if (!lanewise_add_product(&total, lines, LANEWISE_WORKSPACE_ALIGNMENT))
    return LANEWISE_TOO_LARGE;
  *bytes = (size_t)total;
  return LANEWISE_OK;
}

static void *take_lines(char **next, size_t bytes) {
  char *start = *next;
  *next += count_lines(bytes) * LANEWISE_WORKSPACE_ALIGNMENT;
  return start;
}

static void run_on_copies(const lanewise_call *call, lanewise_entry *entry,
                          const lanewise_context *context) {
  size_t count = lanewise_call_count(call), inputs = call->model->input_count;
  size_t model_bytes = 0;
  lanewise_model_workspace_bytes(call->model, call->inputs, &model_bytes);
  char *next = context->workspace;
  take_lines(&next, model_bytes);
  lanewise_tensor *handles = take_lines(&next, count * sizeof *handles);
  for (size_t i = 0; i < count; ++i) {
    const lanewise_tensor *view = lanewise_call_tensor(call, i);
    handles[i] = *view;
    if (!lanewise_call_must_copy(call, i))
      continue;
    lanewise_tensor_describe(&handles[i], (lanewise_type)view->type, view->rank,
                             view->shape);
    handles[i].data = take_lines(&next, get_dense_bytes(view));
    if (i < inputs)
      lanewise_tensor_copy_out(view, handles[i].data, get_dense_bytes(view));
  }
  entry(handles, handles + inputs, context);
  for (size_t i = inputs; i < count; ++i)
    if (lanewise_call_must_copy(call, i))
      lanewise_tensor_copy_in(lanewise_call_tensor(call, i), handles[i].data,
                              get_dense_bytes(&handles[i]));
}

/** Wraps a task so that it runs in the caller's float mode, even on a worker
 *  thread that has another mode. */
typedef struct lent_task {
  lanewise_task *task;
  void *arguments;
  uint32_t float_mode;
} lent_task;

static void run_lent_task(void *arguments, size_t begin, size_t end) {
  const lent_task *lent = arguments;
  uint32_t own = lanewise_get_float_mode();
  if (own != lent->float_mode)
    lanewise_set_float_mode(lent->float_mode);
  lent->task(lent->arguments, begin, end);
  if (own != lent->float_mode)
    lanewise_set_float_mode(own);
}

static void lend_task(void *state, lanewise_task *task, void *arguments,
                      size_t count) {
  const lanewise_parallel *parallel =
      ((const lanewise_context *)state)->parallel;
  lent_task lent = {task, arguments, lanewise_get_float_mode()};
  parallel->parallel_for(parallel->state, run_lent_task, &lent, count);
}

lanewise_status
lanewise_invoke(const lanewise_model *model, const lanewise_tensor *inputs,
                size_t input_count, const lanewise_tensor *outputs,
                size_t output_count, lanewise_context *context) {
  lanewise_status status = lanewise_validate(model, inputs, input_count,
                                             outputs, output_count, context);
  if (status)
    return status;
  lanewise_context whole =
      context
          ? lanewise_make_context(context->workspace, context->workspace_bytes)
          : lanewise_make_context(NULL, 0);
  const lanewise_parallel lender = {lend_task, context};
  if (LANEWISE_CONTEXT_HAS(context, parallel) && context->parallel)
    whole.parallel = &lender;
  if (LANEWISE_CONTEXT_HAS(context, profiler))
    whole.profiler = context->profiler;
  if (LANEWISE_CONTEXT_HAS(context, state))
    whole.state = context->state;

  uintptr_t origin = (uintptr_t)lanewise_model_original(model);
  lanewise_entry *entry =
      (lanewise_entry *)(origin + (uintptr_t)(intptr_t)model->entry);
  const lanewise_call call = {model, inputs, outputs, context};
  if (whole.workspace && copies_any(&call))
    run_on_copies(&call, entry, &whole);
  else
    entry(inputs, outputs, &whole);
  return LANEWISE_OK;
}
