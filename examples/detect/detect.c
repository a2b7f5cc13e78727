/* Prints what a detector finds in each NV12 frame on the standard input. The
 * detector is compiled with --image as model.o: docs/camera.md has the steps.
 */

#include "model.h"

#include <stdio.h>

static const float least_score = 0.4F;

static uint8_t luma[model_INPUT0_BYTES], chroma[model_INPUT1_BYTES];
/* One byte more, since C has no empty array. */
static _Alignas(64) char workspace[model_WORKSPACE_BYTES + 1];

int main(void) {
  /* The four outputs of an SSD detector. A box is top, left, bottom, right. */
  float boxes[model_OUTPUT1_ELEMENTS][4], classes[model_OUTPUT1_ELEMENTS],
      scores[model_OUTPUT2_ELEMENTS], count;

  for (long frame = 0; fread(luma, sizeof luma, 1, stdin) == 1 &&
                       fread(chroma, sizeof chroma, 1, stdin) == 1;
       ++frame) {
    model_run(luma, chroma, boxes[0], classes, scores, &count, workspace);
    for (int i = 0; i < (int)count; ++i) {
      if (scores[i] < least_score)
        continue;
      float box[4] = {boxes[i][1], boxes[i][0], boxes[i][3], boxes[i][2]};
      model_box_to_frame(box);
      printf("frame %ld: class %.0f, score %.2f, from (%.0f, %.0f) to (%.0f, "
             "%.0f)\n",
             frame, classes[i], scores[i], box[0], box[1], box[2], box[3]);
    }
  }
  return ferror(stdin);
}
