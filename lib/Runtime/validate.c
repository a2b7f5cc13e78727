/*===- validate.c - Checking a call before it is made ---------------------===*/

#include "internal.h"

static const lanewise_port *get_port(const lanewise_call *c, size_t index) {
  const lanewise_port *ports = lanewise_model_at(c->model, c->model->ports);
  return &ports[index];
}

static const char *get_name(const lanewise_call *c, size_t index) {
  return lanewise_model_at(c->model, get_port(c, index)->name);
}

static const char *get_role(const lanewise_call *c, size_t index) {
  return index < c->model->input_count ? "input" : "output";
}

static bool have_same_shape(const lanewise_tensor *a,
                            const lanewise_tensor *b) {
  if (a->rank != b->rank)
    return false;
  for (int32_t i = 0; i < a->rank; ++i)
    if (a->shape[i] != b->shape[i])
      return false;
  return true;
}

static bool has_open_dimension(const lanewise_tensor *tensor) {
  for (int32_t i = 0; i < tensor->rank; ++i)
    if (tensor->shape[i] == LANEWISE_OPEN_DIMENSION)
      return true;
  return false;
}

static bool has_quantization(const lanewise_quantization *got,
                             const lanewise_tensor *expected) {
  const lanewise_quantization *want = &expected->quantization;
  if (!want->scales)
    return !got->scales && got->scale == want->scale &&
           got->zero_point == want->zero_point;
  if (!got->scales || !got->zero_points || got->axis != want->axis)
    return false;
  for (int64_t i = 0; i < expected->shape[want->axis]; ++i)
    if (got->scales[i] != want->scales[i] ||
        got->zero_points[i] != want->zero_points[i])
      return false;
  return true;
}

static lanewise_status check_storage(const lanewise_tensor *tensor,
                                     bool written) {
  size_t bytes;
  lanewise_status status = lanewise_tensor_span(tensor, &bytes);
  if (status || bytes == 0)
    return status;
  if (written && lanewise_tensor_may_overlap_itself(tensor))
    return LANEWISE_WRONG_STRIDES;
  if (!tensor->data)
    return LANEWISE_NO_DATA;
  if ((uintptr_t)tensor->data % lanewise_type_bytes(tensor->type))
    return LANEWISE_MISALIGNED;
  return LANEWISE_OK;
}

static lanewise_status check_tensor(const lanewise_call *c, size_t index) {
  const lanewise_tensor *got = lanewise_call_tensor(c, index);
  const char *role = get_role(c, index), *name = get_name(c, index);
  lanewise_tensor want;
  lanewise_status status =
      lanewise_port_describe(c->model, get_port(c, index), NULL, &want);
  /* Compute the open dimensions from the inputs only if this tensor has the
   * right rank and a complete shape. */
  bool plausible =
      !status && got->rank == want.rank && !has_open_dimension(got);
  if (plausible && has_open_dimension(&want))
    status =
        lanewise_port_describe(c->model, get_port(c, index), c->inputs, &want);

  if (!status && got->type != want.type)
    return lanewise_report(
        c->context, LANEWISE_WRONG_TYPE, "%s '%s' has type %s, not %s", role,
        name, lanewise_type_name(got->type), lanewise_type_name(want.type));
  if (!status && !plausible && have_same_shape(got, &want))
    return lanewise_report(
        c->context, LANEWISE_WRONG_SHAPE,
        "%s '%s' still has the open shape %S; call lanewise_tensor_set_shape",
        role, name, got);
  if (!status && !have_same_shape(got, &want))
    return lanewise_report(c->context, LANEWISE_WRONG_SHAPE,
                           "%s '%s' has shape %S, not %S", role, name, got,
                           &want);
  if (!status && !has_quantization(&got->quantization, &want))
    status = LANEWISE_WRONG_QUANTIZATION;
  if (status || (status = check_storage(got, index >= c->model->input_count)))
    return lanewise_report(c->context, status, "%s '%s': %s", role, name,
                           lanewise_status_message(status));
  return LANEWISE_OK;
}

/** Fails if `written` overlaps one of the call's first `index` tensors, unless
 *  it is an output that may take the place of that input. */
static lanewise_status check_apart(const lanewise_call *c, const char *name,
                                   const lanewise_tensor *written,
                                   size_t index) {
  for (size_t i = 0; i < index; ++i) {
    const lanewise_tensor *other = lanewise_call_tensor(c, i);
    if (lanewise_tensors_may_overlap(written, other) &&
        !(lanewise_model_may_alias(c->model, index - c->model->input_count,
                                   i) &&
          lanewise_tensors_coincide(written, other)))
      return lanewise_report(c->context, LANEWISE_OVERLAP,
                             "'%s' overlaps %s '%s'", name, get_role(c, i),
                             get_name(c, i));
  }
  return LANEWISE_OK;
}

static lanewise_status report_plainly(const lanewise_call *c,
                                      lanewise_status status) {
  return lanewise_report(c->context, status, "%s",
                         lanewise_status_message(status));
}

static lanewise_status report_small_workspace(const lanewise_call *c,
                                              int64_t bytes, int64_t needed) {
  for (size_t i = 0; i < lanewise_call_count(c); ++i)
    if (lanewise_call_must_copy(c, i))
      return lanewise_report(
          c->context, LANEWISE_WRONG_STRIDES,
          "%s '%s' has strides that the model was not compiled for, and "
          "copying it needs %d bytes of workspace, not %d",
          get_role(c, i), get_name(c, i), needed, bytes);
  return lanewise_report(c->context, LANEWISE_WORKSPACE_TOO_SMALL,
                         "the workspace has %d bytes, but needs %d", bytes,
                         needed);
}

static lanewise_tensor describe_bytes(void *data, size_t bytes) {
  return (lanewise_tensor){.data = data,
                           .type = LANEWISE_UINT8,
                           .rank = 1,
                           .shape = {(int64_t)bytes},
                           .strides = {1}};
}

static lanewise_status check_workspace(const lanewise_call *c) {
  size_t needed;
  lanewise_status status =
      lanewise_call_workspace_bytes(c->model, c->inputs, c->outputs, &needed);
  if (status)
    return report_plainly(c, status);
  if (needed == 0)
    return LANEWISE_OK;
  void *workspace = c->context ? c->context->workspace : NULL;
  size_t bytes = workspace ? c->context->workspace_bytes : 0;
  if (bytes < needed)
    return report_small_workspace(c, (int64_t)bytes, (int64_t)needed);
  if ((uintptr_t)workspace % LANEWISE_WORKSPACE_ALIGNMENT)
    return lanewise_report(c->context, LANEWISE_MISALIGNED,
                           "the workspace is not aligned to %d bytes",
                           (int64_t)LANEWISE_WORKSPACE_ALIGNMENT);
  const lanewise_tensor used = describe_bytes(workspace, needed);
  return check_apart(c, "workspace", &used, lanewise_call_count(c));
}

/** The workspace has been checked. */
static lanewise_status check_state(const lanewise_call *c) {
  size_t needed = lanewise_model_state_bytes(c->model), scratch = 0;
  if (needed == 0)
    return LANEWISE_OK;
  void *state =
      LANEWISE_CONTEXT_HAS(c->context, state_bytes) ? c->context->state : NULL;
  size_t bytes = state ? c->context->state_bytes : 0;
  if (bytes < needed)
    return lanewise_report(c->context, LANEWISE_WRONG_STATE,
                           "the state has %d bytes, but needs %d",
                           (int64_t)bytes, (int64_t)needed);
  if ((uintptr_t)state % LANEWISE_STATE_ALIGNMENT)
    return lanewise_report(c->context, LANEWISE_MISALIGNED,
                           "the state is not aligned to %d bytes",
                           (int64_t)LANEWISE_STATE_ALIGNMENT);
  lanewise_call_workspace_bytes(c->model, c->inputs, c->outputs, &scratch);
  const lanewise_tensor used = describe_bytes(state, needed),
                        workspace =
                            describe_bytes(c->context->workspace, scratch);
  if (lanewise_tensors_may_overlap(&used, &workspace))
    return lanewise_report(c->context, LANEWISE_OVERLAP,
                           "the state overlaps the workspace");
  return check_apart(c, "state", &used, lanewise_call_count(c));
}

static bool has_whole_hooks(const lanewise_context *context) {
  if (LANEWISE_CONTEXT_HAS(context, parallel) && context->parallel &&
      !context->parallel->parallel_for)
    return false;
  return !LANEWISE_CONTEXT_HAS(context, profiler) || !context->profiler ||
         (context->profiler->begin && context->profiler->end);
}

static lanewise_status check_machine(const lanewise_call *c) {
  const lanewise_model *model = c->model;
  if (model->cpu_features && model->cpu_features & ~lanewise_get_cpu_features())
    return LANEWISE_UNSUPPORTED_CPU;
  if (model->abi_version >= 2 &&
      model->flags & LANEWISE_MODEL_COMPUTES_FLOATS &&
      !(LANEWISE_CONTEXT_HAS(c->context, any_float_mode) &&
        c->context->any_float_mode) &&
      lanewise_get_float_mode())
    return LANEWISE_WRONG_FLOAT_MODE;
  return LANEWISE_OK;
}

lanewise_status
lanewise_validate(const lanewise_model *model, const lanewise_tensor *inputs,
                  size_t input_count, const lanewise_tensor *outputs,
                  size_t output_count, lanewise_context *context) {
  if (context && context->context_bytes < offsetof(lanewise_context, parallel))
    return LANEWISE_INVALID_ARGUMENT;
  const lanewise_call c = {model, inputs, outputs, context};
  lanewise_status status = lanewise_model_check(model);
  if (status || (status = check_machine(&c)))
    return report_plainly(&c, status);
  if (!has_whole_hooks(context))
    return lanewise_report(
        context, LANEWISE_INVALID_ARGUMENT,
        "the context's parallel or profiler lacks a function");
  if (input_count != model->input_count || output_count != model->output_count)
    return lanewise_report(
        context, LANEWISE_WRONG_COUNT,
        "the model has %d inputs and %d outputs, not %d and %d",
        (int64_t)model->input_count, (int64_t)model->output_count,
        (int64_t)input_count, (int64_t)output_count);
  if ((input_count && !inputs) || (output_count && !outputs))
    return report_plainly(&c, LANEWISE_INVALID_ARGUMENT);

  size_t count = input_count + output_count;
  for (size_t i = 0; i < input_count; ++i)
    if ((status = check_tensor(&c, i)))
      return status;
  if ((status = lanewise_check_conditions(model, inputs, context)))
    return status;
  for (size_t i = input_count; i < count; ++i)
    if ((status = check_tensor(&c, i)))
      return status;
  for (size_t i = input_count; i < count; ++i)
    if ((status =
             check_apart(&c, get_name(&c, i), lanewise_call_tensor(&c, i), i)))
      return status;
  if ((status = check_workspace(&c)) || (status = check_state(&c)))
    return status;
  return lanewise_report(context, LANEWISE_OK, "");
}
