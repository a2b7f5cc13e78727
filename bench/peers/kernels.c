/*===- kernels.c - The other kinds of kernel as plain loops ---------------===*/

#include "loops.h"

#include <stdbool.h>

void exp_f32(IN(float) a, OUT(float) r) {
  FOR(i, 14 * 14 * 32)
    r[i] = expf(a[i]);
}

void tanh_f32(IN(float) a, OUT(float) r) {
  FOR(i, 14 * 14 * 32)
    r[i] = tanhf(a[i]);
}

void gelu_f32(IN(float) a, OUT(float) r) {
  FOR(i, 14 * 14 * 32)
    r[i] = 0.5f * a[i] * (1 + erff(a[i] * (float)M_SQRT1_2));
}

void compare_f32(IN(float) a, IN(float) b, OUT(bool) r) {
  FOR(i, ELEMENTS)
    r[i] = a[i] < b[i];
}

void select_f32(IN(bool) mask, IN(float) a, IN(float) b, OUT(float) r) {
  FOR(i, ELEMENTS) {
    float on_true = a[i], on_false = b[i];
    r[i] = mask[i] ? on_true : on_false;
  }
}

void cast_u8_f32(IN(uint8_t) a, OUT(float) r) {
  FOR(i, ELEMENTS)
    r[i] = a[i];
}

void cast_f32_i32(IN(float) a, OUT(int32_t) r) {
  FOR(i, ELEMENTS)
    r[i] = a[i];
}

void concat_i8(IN(int8_t) a, IN(int8_t) b, OUT(int8_t) r) {
  FOR(p, PIXELS) {
    FOR(c, 24)
      r[p * 64 + c] = a[p * 24 + c];
    FOR(c, 40)
      r[p * 64 + 24 + c] = b[p * 40 + c];
  }
}

void pad_i8(IN(int8_t) a, OUT(int8_t) r) {
  enum { ROW = 30 * 24 };
  FOR(i, ROW)
    r[i] = r[29 * ROW + i] = 0;
  FOR(y, 28) {
    int8_t *row = r + (y + 1) * ROW;
    FOR(c, 24)
      row[c] = row[29 * 24 + c] = 0;
    FOR(i, 28 * 24)
      row[24 + i] = a[y * 28 * 24 + i];
  }
}

static inline long reflect(long i) { return i < 0 ? -i : i > 27 ? 54 - i : i; }

void pad_reflect_f32(IN(float) a, OUT(float) r) {
  FOR(y, 32)
    FOR(x, 32)
      FOR(c, 8)
        r[(y * 32 + x) * 8 + c] =
            a[(reflect(y - 2) * 28 + reflect(x - 2)) * 8 + c];
}

void slice_f32(IN(float) a, OUT(float) r) {
  FOR(p, PIXELS)
    FOR(c, 20)
      r[p * 20 + c] = a[p * 32 + 4 + c];
}

void slice_strided_u8(IN(uint8_t) a, OUT(uint8_t) r) {
  FOR(y, 64)
    FOR(x, 64)
      r[y * 64 + x] = a[2 * y * 128 + 2 * x];
}

void gather_f32(IN(float) table, IN(int32_t) indices, OUT(float) r) {
  FOR(i, 256) {
    long row = clamp(indices[i] < 0 ? indices[i] + 500 : indices[i], 0, 499);
    FOR(c, 48)
      r[i * 48 + c] = table[row * 48 + c];
  }
}

void resize_nearest_i8(IN(int8_t) a, OUT(int8_t) r) {
  FOR(y, 28)
    FOR(x, 28)
      FOR(c, 32)
        r[(y * 28 + x) * 32 + c] = a[(y / 2 * 14 + x / 2) * 32 + c];
}

void resize_bilinear_f32(IN(float) a, OUT(float) r) {
  FOR(y, 28)
    FOR(x, 28) {
      float v = y % 2 ? 0.25f : 0.75f, u = x % 2 ? 0.25f : 0.75f;
      const float *top = a + max((y - 1) >> 1, 0) * 14 * 16,
                  *bottom = a + min((y + 1) >> 1, 13) * 14 * 16;
      long left = max((x - 1) >> 1, 0) * 16, right = min((x + 1) >> 1, 13) * 16;
      FOR(c, 16)
        r[(y * 28 + x) * 16 + c] = top[left + c] * ((1 - v) * (1 - u)) +
                                   top[right + c] * ((1 - v) * u) +
                                   bottom[left + c] * (v * (1 - u)) +
                                   bottom[right + c] * (v * u);
    }
}

void sum_inner_f32(IN(float) a, OUT(float) r) {
  FOR(y, 96) {
    float sum = 0;
    FOR(x, 200)
      sum += a[y * 200 + x];
    r[y] = sum;
  }
}

void sum_outer_f32(IN(float) a, OUT(float) r) {
  FOR(x, 200)
    r[x] = 0;
  FOR(y, 96)
    FOR(x, 200)
      r[x] += a[y * 200 + x];
}

void max_inner_i8(IN(int8_t) a, OUT(int8_t) r) {
  FOR(y, 96) {
    int8_t best = INT8_MIN;
    FOR(x, 200)
      best = a[y * 200 + x] > best ? a[y * 200 + x] : best;
    r[y] = best;
  }
}

#define ARGMAX(type, rows, columns)                                            \
  FOR(y, rows) {                                                               \
    type best = a[y * (columns)];                                              \
    int32_t at = 0;                                                            \
    FOR(x, columns)                                                            \
      if (a[y * (columns) + x] > best) {                                       \
        best = a[y * (columns) + x];                                           \
        at = x;                                                                \
      }                                                                        \
    r[y] = at;                                                                 \
  }

void argmax_f32(IN(float) a, OUT(int32_t) r) { ARGMAX(float, 8, 1000) }

void argmax_i8(IN(int8_t) a, OUT(int32_t) r) { ARGMAX(int8_t, 32 * 32, 21) }

void softmax_f32(IN(float) a, OUT(float) r) {
  for (int row = 0; row < 64; ++row, a += 100, r += 100) {
    float largest = a[0], sum = 0;
    FOR(x, 100)
      largest = fmaxf(largest, a[x]);
    FOR(x, 100)
      sum += r[x] = expf(a[x] - largest);
    FOR(x, 100)
      r[x] /= sum;
  }
}

void layer_norm_f32(IN(float) a, IN(float) gain, IN(float) bias, OUT(float) r) {
  for (int row = 0; row < 64; ++row, a += 96, r += 96) {
    float mean = 0, variance = 0;
    FOR(x, 96)
      mean += a[x];
    mean /= 96;
    FOR(x, 96)
      variance += (a[x] - mean) * (a[x] - mean);
    float factor = 1 / sqrtf(variance / 96 + 1e-5f);
    FOR(x, 96)
      r[x] = (a[x] - mean) * factor * gain[x] + bias[x];
  }
}
