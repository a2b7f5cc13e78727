/*===- state.c - What a model keeps between calls -------------------------===*/

#include "internal.h"

static uint32_t count_runs(const lanewise_model *model) {
  return lanewise_model_check(model) || model->abi_version < 3
             ? 0
             : model->state_run_count;
}

size_t lanewise_model_state_bytes(const lanewise_model *model) {
  uint32_t count = count_runs(model);
  if (count == 0)
    return 0;
  const lanewise_state_run *runs = lanewise_model_at(model, model->state_runs);
  return (size_t)(runs[count - 1].offset + runs[count - 1].bytes);
}

lanewise_status lanewise_model_reset(const lanewise_model *model, void *state,
                                     size_t state_bytes) {
  lanewise_status status = lanewise_model_check(model);
  if (status)
    return status;
  if ((state ? state_bytes : 0) < lanewise_model_state_bytes(model))
    return LANEWISE_WRONG_STATE;
  for (uint32_t i = 0; state && i < count_runs(model); ++i) {
    const lanewise_state_run *runs =
        lanewise_model_at(model, model->state_runs);
    const char *pattern = lanewise_model_at(model, runs[i].pattern);
    char *first = (char *)state + runs[i].offset;
    for (uint64_t byte = 0; byte < runs[i].bytes; ++byte)
      first[byte] = pattern[byte % runs[i].pattern_bytes];
  }
  return LANEWISE_OK;
}
