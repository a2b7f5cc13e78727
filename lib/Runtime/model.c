/*===- model.c - Reading a model's descriptor -----------------------------===*/

#include "internal.h"

lanewise_status lanewise_model_check(const lanewise_model *model) {
  if (!model)
    return LANEWISE_INVALID_ARGUMENT;
  if (model->abi_version < 1 || model->abi_version > LANEWISE_ABI_VERSION)
    return LANEWISE_UNSUPPORTED_ABI;
  return LANEWISE_OK;
}

const char *lanewise_model_name(const lanewise_model *model) {
  return lanewise_model_check(model) ? NULL
                                     : lanewise_model_at(model, model->name);
}

size_t lanewise_model_input_count(const lanewise_model *model) {
  return lanewise_model_check(model) ? 0 : model->input_count;
}

size_t lanewise_model_output_count(const lanewise_model *model) {
  return lanewise_model_check(model) ? 0 : model->output_count;
}

static const lanewise_port *find_input(const lanewise_model *model,
                                       size_t index) {
  if (index >= lanewise_model_input_count(model))
    return NULL;
  const lanewise_port *ports = lanewise_model_at(model, model->ports);
  return ports + index;
}

static const lanewise_port *find_output(const lanewise_model *model,
                                        size_t index) {
  if (index >= lanewise_model_output_count(model))
    return NULL;
  const lanewise_port *ports = lanewise_model_at(model, model->ports);
  return ports + model->input_count + index;
}

const char *lanewise_model_input_name(const lanewise_model *model,
                                      size_t index) {
  const lanewise_port *port = find_input(model, index);
  return port ? lanewise_model_at(model, port->name) : NULL;
}

const char *lanewise_model_output_name(const lanewise_model *model,
                                       size_t index) {
  const lanewise_port *port = find_output(model, index);
  return port ? lanewise_model_at(model, port->name) : NULL;
}

lanewise_port_layout lanewise_model_layout(const lanewise_model *model,
                                           size_t port) {
  if (model->abi_version < 2)
    return (lanewise_port_layout){0};
  const lanewise_port_layout *layouts =
      lanewise_model_at(model, model->layouts);
  return layouts[port];
}

int32_t lanewise_model_input_strided_axes(const lanewise_model *model,
                                          size_t index) {
  return find_input(model, index)
             ? lanewise_model_layout(model, index).strided_axes
             : 0;
}

int32_t lanewise_model_output_strided_axes(const lanewise_model *model,
                                           size_t index) {
  return find_output(model, index)
             ? lanewise_model_layout(model, model->input_count + index)
                   .strided_axes
             : 0;
}

int lanewise_model_may_alias(const lanewise_model *model, size_t output,
                             size_t input) {
  if (!find_output(model, output))
    return false;
  lanewise_port_layout layout =
      lanewise_model_layout(model, model->input_count + output);
  const uint32_t *aliases = lanewise_model_at(model, layout.aliases);
  for (uint32_t i = 0; i < layout.alias_count; ++i)
    if (aliases[i] == input)
      return true;
  return false;
}

/** Gives LANEWISE_OPEN_DIMENSION for all but a constant if `inputs` is NULL. */
static lanewise_status evaluate(const lanewise_model *model,
                                lanewise_extent extent,
                                const lanewise_tensor *inputs, int64_t *value) {
  if (extent < 0 && !inputs) {
    *value = LANEWISE_OPEN_DIMENSION;
    return LANEWISE_OK;
  }
  return lanewise_evaluate(model, extent, inputs, value);
}

static lanewise_quantization get_quantization(const lanewise_model *model,
                                              const lanewise_port *port) {
  const float *scales = lanewise_model_at(model, port->scales);
  const int32_t *zero_points = lanewise_model_at(model, port->zero_points);
  if (port->scale_count == 0)
    return (lanewise_quantization){0};
  if (port->quantized_axis < 0)
    return (lanewise_quantization){.scale = *scales,
                                   .zero_point = *zero_points};
  return (lanewise_quantization){.scales = scales,
                                 .zero_points = zero_points,
                                 .axis = port->quantized_axis};
}

lanewise_status lanewise_port_describe(const lanewise_model *model,
                                       const lanewise_port *port,
                                       const lanewise_tensor *inputs,
                                       lanewise_tensor *tensor) {
  lanewise_status status = lanewise_model_check(model);
  if (status)
    return status;
  if (!port || !tensor)
    return LANEWISE_INVALID_ARGUMENT;
  *tensor = (lanewise_tensor){.type = port->type,
                              .rank = port->rank,
                              .quantization = get_quantization(model, port)};
  const lanewise_extent *shape = lanewise_model_at(model, port->shape);
  bool open = false;
  for (int32_t i = 0; i < port->rank; ++i) {
    if ((status = evaluate(model, shape[i], inputs, &tensor->shape[i])))
      return status;
    open |= tensor->shape[i] == LANEWISE_OPEN_DIMENSION;
  }
  return open ? LANEWISE_OK : lanewise_tensor_set_shape(tensor, tensor->shape);
}

lanewise_status lanewise_model_describe_input(const lanewise_model *model,
                                              size_t index,
                                              lanewise_tensor *tensor) {
  return lanewise_port_describe(model, find_input(model, index), NULL, tensor);
}

lanewise_status lanewise_model_describe_output(const lanewise_model *model,
                                               size_t index,
                                               const lanewise_tensor *inputs,
                                               lanewise_tensor *tensor) {
  const lanewise_port *port = find_output(model, index);
  lanewise_status status = port && inputs
                               ? lanewise_check_conditions(model, inputs, NULL)
                               : LANEWISE_OK;
  return status ? status : lanewise_port_describe(model, port, inputs, tensor);
}

lanewise_status lanewise_model_workspace_bytes(const lanewise_model *model,
                                               const lanewise_tensor *inputs,
                                               size_t *bytes) {
  lanewise_status status = lanewise_model_check(model);
  if (status)
    return status;
  if (!bytes)
    return LANEWISE_INVALID_ARGUMENT;
  if (inputs && (status = lanewise_check_conditions(model, inputs, NULL)))
    return status;
  const lanewise_extent *terms =
      lanewise_model_at(model, model->workspace_terms);
  int64_t total = 0, term;
  for (uint32_t i = 0; i < model->workspace_term_count; ++i) {
    if ((status = evaluate(model, terms[i], inputs, &term)))
      return status;
    if (term == LANEWISE_OPEN_DIMENSION)
      return LANEWISE_INVALID_ARGUMENT;
    if (!lanewise_add_product(&total, term, 1))
      return LANEWISE_TOO_LARGE;
  }
  *bytes = (size_t)total;
  return LANEWISE_OK;
}
