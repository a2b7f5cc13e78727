/*===- workloads.c - The workloads as plain loops, fused by hand ----------===*/

#include "loops.h"

#define INLINE static inline __attribute__((always_inline))

/* The reference's fixed-point product, for a constant ratio below one. */
INLINE int32_t rescale(int32_t x, double ratio) {
  /* frexp, in a form that the compiler folds. */
  int exponent = (int)(__builtin_bit_cast(int64_t, ratio) >> 52) - 1022;
  int32_t multiplier = ratio * (1LL << (31 - exponent)) + 0.5;
  int32_t high = ((int64_t)x * multiplier + (1 << 30)) >> 31;
  return exponent ? (high + (1 << (-exponent - 1)) - (high < 0)) >> -exponent
                  : high;
}

/* Takes and gives values without their zero points. */
INLINE int32_t add_scaled(int32_t a, float a_scale, int32_t b, float b_scale,
                          float scale, int shift) {
  double twice = 2.0 * fmaxf(a_scale, b_scale);
  return rescale(rescale(a * (1 << shift), a_scale / twice) +
                     rescale(b * (1 << shift), b_scale / twice),
                 twice / (1 << shift) / scale);
}

INLINE int8_t saturate(int x) { return clamp(x, -128, 127); }
INLINE int8_t quantize(float x, float scale, int zero_point) {
  return saturate((int)roundf(x / scale) + zero_point);
}

void add_f32(IN(float) a, IN(float) b, OUT(float) r) {
  FOR(i, ELEMENTS)
    r[i] = a[i] + b[i];
}

void add_f32_rgb(IN(float) a, IN(float) b, OUT(float) r) {
  FOR(p, 64 * 64)
    FOR(c, 3)
      r[p * 3 + c] = a[p * 3 + c] + b[c];
}

void add_f32_tiny(IN(float) a, IN(float) b, OUT(float) r) {
  FOR(i, 24)
    r[i] = a[i] + b[i];
}

void add_i8(IN(int8_t) a, IN(int8_t) b, OUT(int8_t) r) {
  FOR(i, ELEMENTS)
    r[i] = saturate(
        2 + add_scaled(a[i] + 3, 0.0471f, b[i] - 7, 0.0613f, 0.0817f, 20));
}

void add_q16(IN(int16_t) a, IN(int16_t) b, OUT(int16_t) r) {
  FOR(i, ELEMENTS)
    r[i] = clamp(add_scaled(a[i], 0.000184f, b[i], 0.000245f, 0.000319f, 15),
                 INT16_MIN, INT16_MAX);
}

void add_u8_channel(IN(uint8_t) a, IN(uint8_t) b, OUT(uint8_t) r) {
  FOR(p, PIXELS)
    FOR(c, 32) {
      int sum = add_scaled(a[p * 32 + c] - 125, 0.0471f, b[c] - 135, 0.0613f,
                           0.0817f, 20);
      r[p * 32 + c] = clamp(130 + sum, 0, 255);
    }
}

void add_u8_s16(IN(uint8_t) a, IN(int16_t) b, OUT(int16_t) r) {
  FOR(i, ELEMENTS)
    r[i] = clamp(a[i] + b[i], INT16_MIN, INT16_MAX);
}

/* The 2x2 window of output (y, x, c) in a 28x28x32 image. */
#define CELL(dy, dx) (((2 * y + (dy)) * 28 + 2 * x + (dx)) * 32 + c)
#define POOLED ((y * 14 + x) * 32 + c)

void avgpool_f32(IN(float) a, OUT(float) r) {
  FOR(y, 14)
    FOR(x, 14)
      FOR(c, 32)
        r[POOLED] =
            (a[CELL(0, 0)] + a[CELL(0, 1)] + a[CELL(1, 0)] + a[CELL(1, 1)]) / 4;
}

INLINE void average_window(IN(uint8_t) corner, int rows, int columns,
                           OUT(uint8_t) r) {
  FOR(c, 64) {
    uint16_t sum = rows * columns / 2;
    FOR(y, rows)
      FOR(x, columns)
        sum += corner[(y * 14 + x) * 64 + c];
    r[c] = sum / (rows * columns);
  }
}

INLINE void average_row(IN(uint8_t) top, int rows, OUT(uint8_t) r) {
  average_window(top, rows, 2, r);
  FOR(x, 12)
    average_window(top + x * 64, rows, 3, r + (x + 1) * 64);
  average_window(top + 12 * 64, rows, 2, r + 13 * 64);
}

void avgpool_u8(IN(uint8_t) a, OUT(uint8_t) r) {
  enum { ROW = 14 * 64 };
  average_row(a, 2, r);
  FOR(y, 12)
    average_row(a + y * ROW, 3, r + (y + 1) * ROW);
  average_row(a + 12 * ROW, 2, r + 13 * ROW);
}

void graph_add_relu_pool(IN(int8_t) a, IN(int8_t) b, OUT(int8_t) r) {
#define SUM(i) add_scaled(a[i] + 3, 0.0471f, b[i] - 7, 0.0613f, 0.0235294f, 20)
  FOR(y, 14)
    FOR(x, 14)
      FOR(c, 32)
        r[POOLED] = saturate(max(max(SUM(CELL(0, 0)), SUM(CELL(0, 1))),
                                 max(SUM(CELL(1, 0)), SUM(CELL(1, 1)))) -
                             128);
}

void graph_butterfly(IN(float) a, IN(float) b, OUT(float) r) {
  FOR(i, 64 * 64) {
    r[2 * i] = a[i] + b[i];
    r[2 * i + 1] = a[i] - b[i];
  }
}

void graph_norm_residual(IN(float) a, IN(float) gain, IN(float) bias,
                         IN(float) skip, OUT(float) r) {
  FOR(p, PIXELS)
    FOR(c, 32) {
      float sum = a[p * 32 + c] * gain[c] + bias[c] + skip[p * 32 + c];
      r[p * 32 + c] = fminf(fmaxf(sum, 0), 6);
    }
}

INLINE float largest(float a, float b, float c, float d) {
  return fmaxf(fmaxf(a, b), fmaxf(c, d));
}

void graph_pool_add(IN(float) a, IN(float) b, OUT(float) r) {
  FOR(y, 14)
    FOR(x, 14)
      FOR(c, 32)
        r[POOLED] = largest(a[CELL(0, 0)], a[CELL(0, 1)], a[CELL(1, 0)],
                            a[CELL(1, 1)]) +
                    b[POOLED];
}

void graph_preprocess(IN(uint8_t) a, OUT(int8_t) r) {
#pragma STDC FP_CONTRACT OFF
  static const float mean[] = {0.485f, 0.456f, 0.406f},
                     gain[] = {4.3668f, 4.4643f, 4.4444f};
  FOR(p, 64 * 64)
    FOR(c, 3)
      r[p * 3 + c] = quantize((a[p * 3 + c] * 0.00392157f - mean[c]) * gain[c],
                              0.0186584f, -14);
}

static int8_t sigmoid_table[256], swish_table[256];

__attribute__((constructor)) static void fill_tables(void) {
  for (int x = -128; x < 128; ++x) {
    int8_t gate = quantize(1 / (1 + expf(-0.0471f * (x + 3))), 0x1p-8f, -128);
    sigmoid_table[(uint8_t)x] = gate;
    swish_table[(uint8_t)x] = saturate(
        rescale((x + 3) * (gate + 128), 0.0471f * 0x1p-8f / 0.0251f) - 117);
  }
}

void graph_swish_i8(IN(uint8_t) a, OUT(int8_t) r) {
  FOR(i, ELEMENTS)
    r[i] = swish_table[a[i]];
}

void sigmoid_i8(IN(uint8_t) a, OUT(int8_t) r) {
  FOR(i, ELEMENTS)
    r[i] = sigmoid_table[a[i]];
}

void maxpool_f32_nchw(IN(float) a, OUT(float) r) {
  FOR(y, 8 * 28)
    FOR(x, 28) {
      const float *corner = a + 2 * y * 56 + 2 * x;
      r[y * 28 + x] = largest(corner[0], corner[1], corner[56], corner[57]);
    }
}

/* Reading a border cell twice does not change a maximum. */
void maxpool_i8(IN(int8_t) a, OUT(int8_t) r) {
  FOR(y, 28)
    FOR(x, 28)
      FOR(c, 32) {
        int8_t best = INT8_MIN;
        FOR(dy, 3)
          FOR(dx, 3)
            best = max(
                best,
                a[(max(2 * y + dy - 1, 0) * 56 + max(2 * x + dx - 1, 0)) * 32 +
                  c]);
        r[(y * 28 + x) * 32 + c] = best;
      }
}

void mean_i8(IN(int8_t) a, OUT(int8_t) r) {
  int16_t sums[320] = {0};
  FOR(p, 49)
    FOR(c, 320)
      sums[c] += a[p * 320 + c];
  FOR(c, 320)
    r[c] =
        saturate(2 + rescale(sums[c] + 3 * 49, (double)0.0471f / 0.0113f / 49));
}

void mul_i8_gate(IN(int8_t) a, IN(int8_t) b, OUT(int8_t) r) {
  FOR(p, PIXELS)
    FOR(c, 40)
      r[p * 40 + c] = saturate(2 + rescale((a[p * 40 + c] + 3) * (b[c] + 128),
                                           0.0471f * 0x1p-8f / 0.0393f));
}

void quantize_i8(IN(float) a, OUT(int8_t) r) {
  FOR(i, ELEMENTS)
    r[i] = quantize(a[i], 0.0471f, -3);
}

void stack_f32_middle(IN(float) a, IN(float) b, OUT(float) r) {
  FOR(p, 32 * 16)
    FOR(c, 24) {
      r[p * 48 + c] = a[p * 24 + c];
      r[p * 48 + 24 + c] = b[p * 24 + c];
    }
}

void stack_u8_last(IN(uint8_t) a, IN(uint8_t) b, IN(uint8_t) c,
                   OUT(uint8_t) r) {
  FOR(i, 64 * 64) {
    r[3 * i] = a[i];
    r[3 * i + 1] = b[i];
    r[3 * i + 2] = c[i];
  }
}

void transpose_i8(IN(int8_t) a, OUT(int8_t) r) {
  FOR(c, 32)
    FOR(p, PIXELS)
      r[c * PIXELS + p] = a[p * 32 + c];
}
