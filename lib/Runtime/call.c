/*===- call.c - The checked call ------------------------------------*- C
 * -*-===*/

#include "internal.h"

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>

static uint32_t get_cpu_features(void) {
  unsigned long capabilities = getauxval(AT_HWCAP);
  return (capabilities & HWCAP_ASIMDRDM ? LANEWISE_CPU_RDM : 0) |
         (capabilities & HWCAP_ASIMDDP ? LANEWISE_CPU_DOTPROD : 0) |
         (capabilities & HWCAP_ASIMDHP ? LANEWISE_CPU_FP16 : 0);
}
#else
/* Every Mac has them all, and bare metal is built for its one CPU. */
static uint32_t get_cpu_features(void) { return UINT32_MAX; }
#endif

/** The tensors of a call, which are numbered like the model's ports. */
typedef struct call {
  const lanewise_model *model;
  const lanewise_tensor *inputs;
  const lanewise_tensor *outputs;
  lanewise_context *context;
} call;

static const lanewise_tensor *get_tensor(const call *c, size_t index) {
  size_t inputs = c->model->input_count;
  return index < inputs ? &c->inputs[index] : &c->outputs[index - inputs];
}

static const lanewise_port *get_port(const call *c, size_t index) {
  const lanewise_port *ports = lanewise_model_at(c->model, c->model->ports);
  return &ports[index];
}

static const char *get_name(const call *c, size_t index) {
  return lanewise_model_at(c->model, get_port(c, index)->name);
}

static const char *get_role(const call *c, size_t index) {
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

static lanewise_status check_storage(const lanewise_tensor *tensor) {
  size_t bytes;
  lanewise_status status = lanewise_tensor_span(tensor, &bytes);
  if (status || bytes == 0)
    return status;
  if (!lanewise_tensor_is_dense(tensor))
    return LANEWISE_WRONG_STRIDES;
  if (!tensor->data)
    return LANEWISE_NO_DATA;
  if ((uintptr_t)tensor->data % lanewise_type_bytes(tensor->type))
    return LANEWISE_MISALIGNED;
  return LANEWISE_OK;
}

static lanewise_status check_tensor(const call *c, size_t index) {
  const lanewise_tensor *got = get_tensor(c, index);
  const char *role = get_role(c, index), *name = get_name(c, index);
  lanewise_tensor want;
  lanewise_status status =
      lanewise_port_describe(c->model, get_port(c, index), c->inputs, &want);
  if (!status && got->type != want.type)
    return lanewise_report(
        c->context, LANEWISE_WRONG_TYPE, "%s '%s' has type %s, not %s", role,
        name, lanewise_type_name(got->type), lanewise_type_name(want.type));
  if (!status && !have_same_shape(got, &want))
    return lanewise_report(c->context, LANEWISE_WRONG_SHAPE,
                           "%s '%s' has shape %S, not %S", role, name, got,
                           &want);
  if (!status && !has_quantization(&got->quantization, &want))
    status = LANEWISE_WRONG_QUANTIZATION;
  if (status || (status = check_storage(got)))
    return lanewise_report(c->context, status, "%s '%s': %s", role, name,
                           lanewise_status_message(status));
  return LANEWISE_OK;
}

/** Fails if memory that is written overlaps one of the first `count` tensors.
 */
static lanewise_status check_apart(const call *c, const char *name,
                                   const void *data, size_t bytes,
                                   size_t count) {
  for (size_t i = 0; i < count && bytes; ++i) {
    const lanewise_tensor *other = get_tensor(c, i);
    size_t other_bytes = 0;
    lanewise_tensor_bytes(other, &other_bytes);
    uintptr_t a = (uintptr_t)data, b = (uintptr_t)other->data;
    if (other_bytes && (a < b ? b - a < bytes : a - b < other_bytes))
      return lanewise_report(c->context, LANEWISE_OVERLAP,
                             "'%s' overlaps %s '%s'", name, get_role(c, i),
                             get_name(c, i));
  }
  return LANEWISE_OK;
}

static lanewise_status report_plainly(const call *c, lanewise_status status) {
  return lanewise_report(c->context, status, "%s",
                         lanewise_status_message(status));
}

static lanewise_status check_workspace(const call *c, size_t tensor_count) {
  size_t needed;
  lanewise_status status =
      lanewise_model_workspace_bytes(c->model, c->inputs, &needed);
  if (status)
    return report_plainly(c, status);
  if (needed == 0)
    return LANEWISE_OK;
  const void *workspace = c->context ? c->context->workspace : NULL;
  size_t bytes = workspace ? c->context->workspace_bytes : 0;
  if (bytes < needed)
    return lanewise_report(c->context, LANEWISE_WORKSPACE_TOO_SMALL,
                           "the workspace has %d bytes, but needs %d",
                           (int64_t)bytes, (int64_t)needed);
  if ((uintptr_t)workspace % LANEWISE_WORKSPACE_ALIGNMENT)
    return lanewise_report(c->context, LANEWISE_MISALIGNED,
                           "the workspace is not aligned to %d bytes",
                           (int64_t)LANEWISE_WORKSPACE_ALIGNMENT);
  return check_apart(c, "workspace", workspace, needed, tensor_count);
}

lanewise_status
lanewise_validate(const lanewise_model *model, const lanewise_tensor *inputs,
                  size_t input_count, const lanewise_tensor *outputs,
                  size_t output_count, lanewise_context *context) {
  if (context && context->context_bytes < sizeof *context)
    return LANEWISE_INVALID_ARGUMENT;
  const call c = {model, inputs, outputs, context};
  lanewise_status status = lanewise_model_check(model);
  if (status)
    return report_plainly(&c, status);
  if (model->cpu_features & ~get_cpu_features())
    return report_plainly(&c, LANEWISE_UNSUPPORTED_CPU);
  if (input_count != model->input_count || output_count != model->output_count)
    return lanewise_report(
        context, LANEWISE_WRONG_COUNT,
        "the model has %d inputs and %d outputs, not %d and %d",
        (int64_t)model->input_count, (int64_t)model->output_count,
        (int64_t)input_count, (int64_t)output_count);
  if ((input_count && !inputs) || (output_count && !outputs))
    return report_plainly(&c, LANEWISE_INVALID_ARGUMENT);

  size_t count = input_count + output_count;
  for (size_t i = 0; i < count; ++i)
    if ((status = check_tensor(&c, i)))
      return status;
  for (size_t i = input_count; i < count; ++i) {
    const lanewise_tensor *output = get_tensor(&c, i);
    size_t bytes = 0;
    lanewise_tensor_bytes(output, &bytes);
    if ((status = check_apart(&c, get_name(&c, i), output->data, bytes, i)))
      return status;
  }
  if ((status = check_workspace(&c, count)))
    return status;
  return lanewise_report(context, LANEWISE_OK, "");
}

lanewise_status
lanewise_invoke(const lanewise_model *model, const lanewise_tensor *inputs,
                size_t input_count, const lanewise_tensor *outputs,
                size_t output_count, lanewise_context *context) {
  lanewise_status status = lanewise_validate(model, inputs, input_count,
                                             outputs, output_count, context);
  if (status)
    return status;
  static const lanewise_context empty = {.context_bytes = sizeof empty};
  lanewise_entry *entry =
      (lanewise_entry *)((uintptr_t)model + (uintptr_t)(intptr_t)model->entry);
  entry(inputs, outputs, context ? context : &empty);
  return LANEWISE_OK;
}
