/* Unwinds from a profiler's hook, which a kernel of `blend` calls. */

#include "blend.h"
#include "lanewise/runtime.h"

#include <stdio.h>
#include <unwind.h>

int main(void);

static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *found) {
  if (_Unwind_GetRegionStart(frame) == (uintptr_t)main)
    *(int *)found = 1;
  return _URC_NO_REASON;
}

static void unwind(void *found, const char *name) {
  _Unwind_Backtrace(visit, found);
}

int main(void) {
  static uint8_t frame[blend_INPUT0_BYTES], pooled[blend_OUTPUT0_BYTES];
  static _Alignas(64) char workspace[blend_WORKSPACE_BYTES + 1];
  lanewise_tensor inputs[2], output;
  for (size_t i = 0; i < 2; ++i) {
    lanewise_model_describe_input(&blend_descriptor, i, &inputs[i]);
    lanewise_tensor_wrap(&inputs[i], frame, sizeof frame);
  }
  lanewise_model_describe_output(&blend_descriptor, 0, inputs, &output);
  lanewise_tensor_wrap(&output, pooled, sizeof pooled);

  int found = 0;
  lanewise_profiler profiler = {unwind, unwind, &found};
  lanewise_context context = lanewise_make_context(workspace, sizeof workspace);
  context.profiler = &profiler;
  lanewise_invoke(&blend_descriptor, inputs, 2, &output, 1, &context);
  puts(found ? "reached main" : "stopped in the model");
}
