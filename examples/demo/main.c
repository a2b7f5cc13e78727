/* Runs model.mlir, compiled as blend.o, and checks it against real numbers. */

#include "blend.h"

#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 16, HALF = SIDE / 2, CHANNELS = 8 };

static uint8_t left[SIDE][SIDE][CHANNELS], right[SIDE][SIDE][CHANNELS];
static uint8_t pooled[2][HALF][HALF][CHANNELS];
/* One byte more, since C has no empty array. */
static _Alignas(64) char workspace[blend_WORKSPACE_BYTES + 1];

static float real_sum(int y, int x, int c) {
  return blend_INPUT0_SCALE * (left[y][x][c] - blend_INPUT0_ZERO_POINT) +
         blend_INPUT1_SCALE * (right[y][x][c] - blend_INPUT1_ZERO_POINT);
}

/* The sum and the average each round by up to half a step. */
static int is_right(uint8_t stored, float real) {
  float error = stored - blend_OUTPUT0_ZERO_POINT - real / blend_OUTPUT0_SCALE;
  return error >= -1 && error <= 1;
}

static int count_right(int y, int x, int c) {
  float max = real_sum(2 * y, 2 * x, c), total = 0;
  for (int i = 0; i < 4; ++i) {
    float sum = real_sum(2 * y + i / 2, 2 * x + i % 2, c);
    max = sum > max ? sum : max;
    total += sum;
  }
  return is_right(pooled[0][y][x][c], max) +
         is_right(pooled[1][y][x][c], total / 4);
}

int main(void) {
  for (size_t i = 0; i < sizeof left; ++i) {
    ((uint8_t *)left)[i] = (uint8_t)rand();
    ((uint8_t *)right)[i] = (uint8_t)rand();
  }

  blend_run((uint8_t *)left, (uint8_t *)right, (uint8_t *)pooled, workspace);

  int count = 0;
  for (int y = 0; y < HALF; ++y)
    for (int x = 0; x < HALF; ++x)
      for (int c = 0; c < CHANNELS; ++c)
        count += count_right(y, x, c);
  printf("%d of %d results are right\n", count, blend_OUTPUT0_ELEMENTS);
  return count == blend_OUTPUT0_ELEMENTS ? EXIT_SUCCESS : EXIT_FAILURE;
}
