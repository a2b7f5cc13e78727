//===- acl.cpp - The workloads in Arm's Compute Library -------------------===//
//
// Each function sets a workload up and runs it once; only a second run counts.
// Shapes list the innermost dimension first, and are flat where they can be.
//
//===----------------------------------------------------------------------===//

#include <arm_compute/runtime/NEON/NEFunctions.h>
#include <arm_compute/runtime/Scheduler.h>
#include <arm_compute/runtime/Tensor.h>

#include <cstring>
#include <deque>

using namespace arm_compute;

namespace {

/// The library pads tensors as it sees fit, so each is a copy of a buffer.
struct Copy {
  Tensor tensor;
  void *buffer;

  void transfer(bool intoTensor) {
    const ITensorInfo &info = *tensor.info();
    size_t bytes = info.dimension(0) * info.element_size();
    Window rows;
    rows.use_tensor_dimensions(info.tensor_shape(), Window::DimY);
    auto *dense = static_cast<uint8_t *>(buffer);
    execute_window_loop(rows, [&](const Coordinates &at) {
      uint8_t *padded = tensor.ptr_to_element(at);
      std::memcpy(intoTensor ? padded : dense, intoTensor ? dense : padded,
                  bytes);
      dense += bytes;
    });
  }
};

struct Element {
  DataType type;
  float scale = 0;
  int zeroPoint = 0;
};

std::deque<Copy> copies;
std::vector<std::unique_ptr<IFunction>> steps;

/// `buffer` is null for an intermediate tensor.
ITensor *tensor(void *buffer, const TensorShape &shape, Element element,
                DataLayout layout = DataLayout::NHWC) {
  TensorInfo info(shape, 1, element.type);
  if (element.scale)
    info.set_quantization_info({element.scale, element.zeroPoint});
  info.set_data_layout(layout);
  Copy &copy = copies.emplace_back();
  copy.buffer = buffer;
  copy.tensor.allocator()->init(info);
  return &copy.tensor;
}

template <typename Function, typename... Arguments>
void step(const Arguments &...arguments) {
  auto function = std::make_unique<Function>();
  function->configure(arguments...);
  steps.push_back(std::move(function));
}

using Activation = ActivationLayerInfo::ActivationFunction;
const ActivationLayerInfo relu6(Activation::BOUNDED_RELU, 6);

void add(ITensor *a, ITensor *b, ITensor *r) {
  step<NEArithmeticAddition>(a, b, r, ConvertPolicy::SATURATE);
}
void subtract(ITensor *a, ITensor *b, ITensor *r) {
  step<NEArithmeticSubtraction>(a, b, r, ConvertPolicy::SATURATE);
}
void multiply(ITensor *a, ITensor *b, ITensor *r) {
  step<NEPixelWiseMultiplication>(a, b, r, 1.0f, ConvertPolicy::SATURATE,
                                  RoundingPolicy::TO_ZERO);
}
void pool(PoolingType type, unsigned size, unsigned stride, unsigned pad,
          ITensor *x, ITensor *r) {
  step<NEPoolingLayer>(x, r,
                       PoolingLayerInfo(type, size, x->info()->data_layout(),
                                        PadStrideInfo(stride, stride, pad, pad),
                                        /*exclude_padding=*/true));
}
void stack(const std::vector<ITensor *> &inputs, int axis, ITensor *r) {
  step<NEStackLayer>(inputs, axis, r);
}

constexpr Element f32 = {DataType::F32};
constexpr Element i8(float scale, int zeroPoint) {
  return {DataType::QASYMM8_SIGNED, scale, zeroPoint};
}
constexpr Element u8(float scale, int zeroPoint) {
  return {DataType::QASYMM8, scale, zeroPoint};
}
constexpr Element i16(float scale) { return {DataType::QSYMM16, scale}; }
constexpr Element activation = i8(0.0471f, -3), gate = i8(0x1p-8f, -128);

const TensorShape flat(28 * 28 * 32), pixels(32, 28 * 28), channels(32),
    image(32, 28, 28), halved(32, 14, 14), rgb(3, 64 * 64), colour(3);

} // namespace

extern "C" void bench_run() {
  for (const std::unique_ptr<IFunction> &function : steps)
    function->run();
}

static void prepare(void (*define)(void **), void **buffers) {
  Scheduler::set(Scheduler::Type::ST);
  define(buffers);
  for (Copy &copy : copies) {
    copy.tensor.allocator()->allocate();
    if (copy.buffer)
      copy.transfer(/*intoTensor=*/true);
  }
  bench_run();
  for (Copy &copy : copies)
    if (copy.buffer)
      copy.transfer(/*intoTensor=*/false);
}

#define WORKLOAD(name)                                                         \
  static void define_##name(void **b);                                         \
  extern "C" void name(void **buffers) { prepare(define_##name, buffers); }    \
  static void define_##name(void **b)

WORKLOAD(add_f32) {
  add(tensor(b[0], flat, f32), tensor(b[1], flat, f32),
      tensor(b[2], flat, f32));
}

WORKLOAD(add_f32_rgb) {
  add(tensor(b[0], rgb, f32), tensor(b[1], colour, f32),
      tensor(b[2], rgb, f32));
}

WORKLOAD(add_f32_tiny) {
  TensorShape tiny(24);
  add(tensor(b[0], tiny, f32), tensor(b[1], tiny, f32),
      tensor(b[2], tiny, f32));
}

WORKLOAD(add_i8) {
  add(tensor(b[0], flat, activation), tensor(b[1], flat, i8(0.0613f, 7)),
      tensor(b[2], flat, i8(0.0817f, 2)));
}

WORKLOAD(add_q16) {
  add(tensor(b[0], flat, i16(0.000184f)), tensor(b[1], flat, i16(0.000245f)),
      tensor(b[2], flat, i16(0.000319f)));
}

WORKLOAD(add_u8_channel) {
  add(tensor(b[0], pixels, u8(0.0471f, 125)),
      tensor(b[1], channels, u8(0.0613f, 135)),
      tensor(b[2], pixels, u8(0.0817f, 130)));
}

WORKLOAD(add_u8_s16) {
  add(tensor(b[0], flat, {DataType::U8}), tensor(b[1], flat, {DataType::S16}),
      tensor(b[2], flat, {DataType::S16}));
}

WORKLOAD(avgpool_f32) {
  pool(PoolingType::AVG, 2, 2, 0, tensor(b[0], image, f32),
       tensor(b[1], halved, f32));
}

WORKLOAD(avgpool_u8) {
  TensorShape shape(64, 14, 14);
  pool(PoolingType::AVG, 3, 1, 1, tensor(b[0], shape, u8(0.0471f, 125)),
       tensor(b[1], shape, u8(0.0471f, 125)));
}

/// The sum's type ends at 0 and 6 by itself.
WORKLOAD(graph_add_relu_pool) {
  Element bounded = i8(0.0235294f, -128);
  ITensor *sum = tensor(nullptr, image, bounded);
  add(tensor(b[0], image, activation), tensor(b[1], image, i8(0.0613f, 7)),
      sum);
  pool(PoolingType::MAX, 2, 2, 0, sum, tensor(b[2], halved, bounded));
}

WORKLOAD(graph_butterfly) {
  TensorShape shape(64 * 64);
  ITensor *x = tensor(b[0], shape, f32), *y = tensor(b[1], shape, f32);
  ITensor *sum = tensor(nullptr, shape, f32),
          *difference = tensor(nullptr, shape, f32);
  add(x, y, sum);
  subtract(x, y, difference);
  stack({sum, difference}, 0, tensor(b[2], {2, 64 * 64}, f32));
}

WORKLOAD(graph_norm_residual) {
  ITensor *scaled = tensor(nullptr, pixels, f32),
          *shifted = tensor(nullptr, pixels, f32),
          *sum = tensor(nullptr, pixels, f32);
  multiply(tensor(b[0], pixels, f32), tensor(b[1], channels, f32), scaled);
  add(scaled, tensor(b[2], channels, f32), shifted);
  add(shifted, tensor(b[3], pixels, f32), sum);
  step<NEActivationLayer>(sum, tensor(b[4], pixels, f32), relu6);
}

WORKLOAD(graph_pool_add) {
  ITensor *pooled = tensor(nullptr, halved, f32);
  pool(PoolingType::MAX, 2, 2, 0, tensor(b[0], image, f32), pooled);
  add(pooled, tensor(b[1], halved, f32), tensor(b[2], halved, f32));
}

WORKLOAD(graph_preprocess) {
  static float mean[] = {0.485f, 0.456f, 0.406f},
               gain[] = {4.3668f, 4.4643f, 4.4444f};
  ITensor *real = tensor(nullptr, rgb, f32),
          *centred = tensor(nullptr, rgb, f32),
          *scaled = tensor(nullptr, rgb, f32);
  step<NEDequantizationLayer>(tensor(b[0], rgb, u8(0.00392157f, 0)), real);
  subtract(real, tensor(mean, colour, f32), centred);
  multiply(centred, tensor(gain, colour, f32), scaled);
  step<NEQuantizationLayer>(scaled, tensor(b[1], rgb, i8(0.0186584f, -14)));
}

WORKLOAD(graph_swish_i8) {
  ITensor *x = tensor(b[0], flat, activation),
          *sigmoid = tensor(nullptr, flat, gate);
  step<NEActivationLayer>(x, sigmoid, Activation::LOGISTIC);
  multiply(x, sigmoid, tensor(b[1], flat, i8(0.0251f, -117)));
}

WORKLOAD(maxpool_f32_nchw) {
  pool(PoolingType::MAX, 2, 2, 0,
       tensor(b[0], {56, 56, 8}, f32, DataLayout::NCHW),
       tensor(b[1], {28, 28, 8}, f32, DataLayout::NCHW));
}

WORKLOAD(maxpool_i8) {
  pool(PoolingType::MAX, 3, 2, 1, tensor(b[0], {32, 56, 56}, activation),
       tensor(b[1], image, activation));
}

WORKLOAD(mean_i8) {
  pool(PoolingType::AVG, 7, 1, 0, tensor(b[0], {320, 7, 7}, activation),
       tensor(b[1], {320, 1, 1}, i8(0.0113f, 2)));
}

WORKLOAD(mul_i8_gate) {
  TensorShape shape(40, 28 * 28);
  multiply(tensor(b[0], shape, activation), tensor(b[1], TensorShape(40), gate),
           tensor(b[2], shape, i8(0.0393f, 2)));
}

WORKLOAD(quantize_i8) {
  step<NEQuantizationLayer>(tensor(b[0], flat, f32),
                            tensor(b[1], flat, activation));
}

WORKLOAD(sigmoid_i8) {
  step<NEActivationLayer>(tensor(b[0], flat, activation),
                          tensor(b[1], flat, gate), Activation::LOGISTIC);
}

WORKLOAD(stack_f32_middle) {
  TensorShape shape(24, 32 * 16);
  stack({tensor(b[0], shape, f32), tensor(b[1], shape, f32)}, 1,
        tensor(b[2], {24, 2, 32 * 16}, f32));
}

WORKLOAD(stack_u8_last) {
  auto plane = [&](int i) {
    return tensor(b[i], TensorShape(64 * 64), {DataType::U8});
  };
  stack({plane(0), plane(1), plane(2)}, 0, tensor(b[3], rgb, {DataType::U8}));
}

WORKLOAD(transpose_i8) {
  step<NETranspose>(tensor(b[0], pixels, activation),
                    tensor(b[1], {28 * 28, 32}, activation));
}
