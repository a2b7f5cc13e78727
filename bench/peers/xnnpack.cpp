//===- xnnpack.cpp - The workloads in Debian's XNNPACK --------------------===//
//
// Each function builds a subgraph and runs it once; only a second run counts.
// The workloads that are missing have no subgraph op in this version.
//
//===----------------------------------------------------------------------===//

#include <xnnpack.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

using Shape = std::vector<size_t>;

struct Element {
  xnn_datatype type;
  float scale = 0;
  int zeroPoint = 0;
};

constexpr uint32_t mostBuffers = 8, intermediate = XNN_INVALID_VALUE_ID;

xnn_subgraph_t graph;
xnn_runtime_t runtime;
std::vector<xnn_external_value> externals;

void check(xnn_status status) {
  if (status != xnn_status_success) {
    std::fprintf(stderr, "XNNPACK failed with status %d\n", status);
    std::exit(1);
  }
}

uint32_t define(const Shape &shape, Element element,
                uint32_t buffer = intermediate, uint32_t flags = 0,
                const void *data = nullptr) {
  uint32_t id;
  check(element.scale
            ? xnn_define_quantized_tensor_value(
                  graph, element.type, element.zeroPoint, element.scale,
                  shape.size(), shape.data(), data, buffer, flags, &id)
            : xnn_define_tensor_value(graph, element.type, shape.size(),
                                      shape.data(), data, buffer, flags, &id));
  if (buffer != intermediate)
    externals.push_back({id, nullptr});
  return id;
}
uint32_t input(uint32_t buffer, const Shape &shape, Element element) {
  return define(shape, element, buffer, XNN_VALUE_FLAG_EXTERNAL_INPUT);
}
uint32_t output(uint32_t buffer, const Shape &shape, Element element) {
  return define(shape, element, buffer, XNN_VALUE_FLAG_EXTERNAL_OUTPUT);
}

/// Each op returns its result, `r`.
uint32_t binary(decltype(xnn_define_add2) op, uint32_t a, uint32_t b,
                uint32_t r, float low = -INFINITY, float high = INFINITY) {
  check(op(graph, low, high, a, b, r, 0));
  return r;
}
uint32_t unary(decltype(xnn_define_convert) op, uint32_t x, uint32_t r) {
  check(op(graph, x, r, 0));
  return r;
}
uint32_t maxPool(uint32_t size, uint32_t pad, uint32_t x, uint32_t r) {
  check(xnn_define_max_pooling_2d(graph, pad, pad, pad, pad, size, size, 2, 2,
                                  1, 1, -INFINITY, INFINITY, x, r, 0));
  return r;
}

constexpr auto add = xnn_define_add2, multiply = xnn_define_multiply2;
constexpr Element f32 = {xnn_datatype_fp32};
constexpr Element i8(float scale, int zeroPoint) {
  return {xnn_datatype_qint8, scale, zeroPoint};
}
constexpr Element u8(float scale, int zeroPoint) {
  return {xnn_datatype_quint8, scale, zeroPoint};
}
constexpr Element activation = i8(0.0471f, -3), gate = i8(0x1p-8f, -128);

const Shape image = {1, 28, 28, 32}, halved = {1, 14, 14, 32},
            rgb = {1, 64, 64, 3};

} // namespace

extern "C" void bench_run() { check(xnn_invoke_runtime(runtime)); }

static void prepare(void (*defineGraph)(), void **buffers) {
  check(xnn_initialize(nullptr));
  check(xnn_create_subgraph(mostBuffers, 0, &graph));
  defineGraph();
  for (xnn_external_value &value : externals)
    value.data = buffers[value.id];
  check(xnn_create_runtime(graph, &runtime));
  check(xnn_setup_runtime(runtime, externals.size(), externals.data()));
  bench_run();
}

#define WORKLOAD(name)                                                         \
  static void define_##name();                                                 \
  extern "C" void name(void **buffers) { prepare(define_##name, buffers); }    \
  static void define_##name()

WORKLOAD(add_f32) {
  binary(add, input(0, image, f32), input(1, image, f32),
         output(2, image, f32));
}

WORKLOAD(add_f32_rgb) {
  binary(add, input(0, rgb, f32), input(1, {3}, f32), output(2, rgb, f32));
}

WORKLOAD(add_f32_tiny) {
  binary(add, input(0, {24}, f32), input(1, {24}, f32), output(2, {24}, f32));
}

WORKLOAD(add_i8) {
  binary(add, input(0, image, activation), input(1, image, i8(0.0613f, 7)),
         output(2, image, i8(0.0817f, 2)));
}

WORKLOAD(add_u8_channel) {
  binary(add, input(0, image, u8(0.0471f, 125)),
         input(1, {32}, u8(0.0613f, 135)), output(2, image, u8(0.0817f, 130)));
}

WORKLOAD(avgpool_f32) {
  check(xnn_define_average_pooling_2d(graph, 0, 0, 0, 0, 2, 2, 2, 2, -INFINITY,
                                      INFINITY, input(0, image, f32),
                                      output(1, halved, f32), 0));
}

WORKLOAD(graph_add_relu_pool) {
  Element bounded = i8(0.0235294f, -128);
  uint32_t sum =
      binary(add, input(0, image, activation), input(1, image, i8(0.0613f, 7)),
             define(image, bounded), 0, 6);
  maxPool(2, 0, sum, output(2, halved, bounded));
}

WORKLOAD(graph_norm_residual) {
  uint32_t x = binary(multiply, input(0, image, f32), input(1, {32}, f32),
                      define(image, f32));
  x = binary(add, x, input(2, {32}, f32), define(image, f32));
  binary(add, x, input(3, image, f32), output(4, image, f32), 0, 6);
}

WORKLOAD(graph_pool_add) {
  uint32_t pooled = maxPool(2, 0, input(0, image, f32), define(halved, f32));
  binary(add, pooled, input(1, halved, f32), output(2, halved, f32));
}

WORKLOAD(graph_preprocess) {
  // The library reads past the ends.
  static const float mean[8] = {0.485f, 0.456f, 0.406f},
                     gain[8] = {4.3668f, 4.4643f, 4.4444f};
  uint32_t x = unary(xnn_define_convert, input(0, rgb, u8(0.00392157f, 0)),
                     define(rgb, f32));
  x = binary(xnn_define_subtract, x, define({3}, f32, intermediate, 0, mean),
             define(rgb, f32));
  x = binary(multiply, x, define({3}, f32, intermediate, 0, gain),
             define(rgb, f32));
  unary(xnn_define_convert, x, output(1, rgb, i8(0.0186584f, -14)));
}

WORKLOAD(graph_swish_i8) {
  uint32_t x = input(0, image, activation);
  binary(multiply, x, unary(xnn_define_sigmoid, x, define(image, gate)),
         output(1, image, i8(0.0251f, -117)));
}

WORKLOAD(maxpool_i8) {
  maxPool(3, 1, input(0, {1, 56, 56, 32}, activation),
          output(1, image, activation));
}

WORKLOAD(mean_i8) {
  check(xnn_define_global_average_pooling_2d(
      graph, -INFINITY, INFINITY, input(0, {1, 7, 7, 320}, activation),
      output(1, {1, 1, 1, 320}, i8(0.0113f, 2)), 0));
}

WORKLOAD(mul_i8_gate) {
  Shape shape = {1, 28, 28, 40};
  binary(multiply, input(0, shape, activation), input(1, {40}, gate),
         output(2, shape, i8(0.0393f, 2)));
}

WORKLOAD(quantize_i8) {
  unary(xnn_define_convert, input(0, image, f32), output(1, image, activation));
}

WORKLOAD(sigmoid_i8) {
  unary(xnn_define_sigmoid, input(0, image, activation),
        output(1, image, gate));
}
