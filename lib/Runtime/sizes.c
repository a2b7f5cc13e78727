/*===- sizes.c - Computing with open dimensions ---------------------------===*/

#include "internal.h"

static lanewise_status multiply_dimensions(const lanewise_model *model,
                                           const lanewise_product *product,
                                           const lanewise_tensor *inputs,
                                           int64_t *value) {
  const lanewise_input_dimension *dimensions =
      lanewise_model_at(model, product->dimensions);
  *value = product->factor;
  for (uint32_t i = 0; i < product->count; ++i) {
    const lanewise_tensor *input = &inputs[dimensions[i].input];
    int32_t axis = (int32_t)dimensions[i].axis;
    if (axis >= input->rank || input->shape[axis] < 0)
      return LANEWISE_WRONG_SHAPE;
    int64_t multiplied = 0;
    if (!lanewise_add_product(&multiplied, *value, input->shape[axis]))
      return LANEWISE_TOO_LARGE;
    *value = multiplied;
  }
  return LANEWISE_OK;
}

/** No operand and no result is INT64_MIN, so each can be negated. */
static lanewise_status combine(int64_t op, int64_t a, int64_t b,
                               int64_t *value) {
  switch (op) {
  case LANEWISE_FORMULA_ADD:
    if (b < 0 ? a < -INT64_MAX - b : a > INT64_MAX - b)
      return LANEWISE_TOO_LARGE;
    *value = a + b;
    return LANEWISE_OK;
  case LANEWISE_FORMULA_MULTIPLY:
    if (b != 0 && (a < 0 ? -a : a) > INT64_MAX / (b < 0 ? -b : b))
      return LANEWISE_TOO_LARGE;
    *value = a * b;
    return LANEWISE_OK;
  case LANEWISE_FORMULA_DIVIDE:
    if (b < 1)
      return LANEWISE_WRONG_SHAPE;
    *value = a / b - (a % b < 0);
    return LANEWISE_OK;
  default:
    *value = (a < b) == (op == LANEWISE_FORMULA_MINIMUM) ? a : b;
    return LANEWISE_OK;
  }
}

lanewise_status lanewise_evaluate(const lanewise_model *model,
                                  lanewise_extent extent,
                                  const lanewise_tensor *inputs,
                                  int64_t *value) {
  if (extent >= 0) {
    *value = extent;
    return LANEWISE_OK;
  }
  if (model->abi_version < 3 || extent % 2 == 0)
    return multiply_dimensions(model, lanewise_model_at(model, -extent), inputs,
                               value);
  const lanewise_formula *formula = lanewise_model_at(model, -extent - 1);
  if (formula->op == LANEWISE_FORMULA_NUMBER) {
    *value = formula->lhs;
    return *value == INT64_MIN ? LANEWISE_TOO_LARGE : LANEWISE_OK;
  }
  int64_t a, b;
  lanewise_status status = lanewise_evaluate(model, formula->lhs, inputs, &a);
  if (status || (status = lanewise_evaluate(model, formula->rhs, inputs, &b)))
    return status;
  return combine(formula->op, a, b, value);
}

lanewise_status lanewise_check_conditions(const lanewise_model *model,
                                          const lanewise_tensor *inputs,
                                          lanewise_context *context) {
  if (model->abi_version < 3)
    return LANEWISE_OK;
  const lanewise_condition *conditions =
      lanewise_model_at(model, model->conditions);
  for (uint32_t i = 0; i < model->condition_count; ++i) {
    int64_t value;
    lanewise_status status =
        lanewise_evaluate(model, conditions[i].value, inputs, &value);
    if (status || value < 0 || (value > 0 && conditions[i].is_equality))
      return lanewise_report(
          context, status ? status : LANEWISE_WRONG_SHAPE,
          "the inputs' sizes break the condition %s",
          (const char *)lanewise_model_at(model, conditions[i].text));
  }
  return LANEWISE_OK;
}
