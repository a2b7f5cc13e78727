/* Listens for a wake word with a streaming model, compiled as model.o.
 * docs/streaming.md has the steps. */

#include "model.h"

#include <stdio.h>

/* A word counts as heard when the mean of so many scores, of 0 to 255, is high.
 */
enum { smoothed = 3, threshold = 200 };

static _Alignas(8) char state[model_STATE_BYTES];
/* One byte more, since C has no empty array. */
static _Alignas(64) char workspace[model_WORKSPACE_BYTES + 1];

int main(void) {
  int8_t features[model_INPUT0_ELEMENTS];
  uint8_t scores[smoothed] = {0};
  int was_high = 0;

  model_reset(state);
  for (long frame = 0; fread(features, sizeof features, 1, stdin) == 1;
       ++frame) {
    model_run(features, &scores[frame % smoothed], state, workspace);
    int total = 0;
    for (int i = 0; i < smoothed; ++i)
      total += scores[i];
    int is_high = total > smoothed * threshold;
    if (is_high && !was_high)
      printf("heard it at frame %ld\n", frame);
    was_high = is_high;
  }
  return ferror(stdin);
}
