//===- RuntimeTest.cpp - Tensor handles, and each status of a call --------===//

#include "lanewise/descriptor.h"

#include <gmock/gmock.h>

#include <cfenv>
#include <cstdlib>
#include <memory>
#include <random>
#include <set>

using testing::ElementsAre;

namespace {

lanewise_tensor describe(lanewise_type type, std::vector<int64_t> shape) {
  lanewise_tensor tensor;
  EXPECT_EQ(lanewise_tensor_describe(&tensor, type, shape.size(), shape.data()),
            LANEWISE_OK);
  return tensor;
}

TEST(Status, EachHasItsOwnMessage) {
  std::set<std::string> messages;
  for (int status = LANEWISE_OK; status <= LANEWISE_WRONG_FLOAT_MODE; ++status)
    messages.insert(lanewise_status_message(lanewise_status(status)));
  EXPECT_EQ(messages.size(), LANEWISE_WRONG_FLOAT_MODE + 1U);
  EXPECT_FALSE(messages.contains("unknown status"));
}

TEST(Tensor, IsDescribedDensely) {
  lanewise_tensor tensor = describe(LANEWISE_INT16, {2, 3, 5});
  EXPECT_THAT(std::vector(tensor.strides, tensor.strides + 3),
              ElementsAre(15, 5, 1));
  size_t bytes;
  EXPECT_EQ(lanewise_tensor_bytes(&tensor, &bytes), LANEWISE_OK);
  EXPECT_EQ(bytes, 60U);
  tensor = describe(LANEWISE_INT64, {});
  EXPECT_EQ(lanewise_tensor_bytes(&tensor, &bytes), LANEWISE_OK);
  EXPECT_EQ(bytes, 8U);
}

TEST(Tensor, RefusesBadDescriptions) {
  lanewise_tensor tensor;
  auto status = [&](int type, std::vector<int64_t> shape) {
    return lanewise_tensor_describe(&tensor, lanewise_type(type), shape.size(),
                                    shape.data());
  };
  EXPECT_EQ(status(0, {1}), LANEWISE_WRONG_TYPE);
  EXPECT_EQ(status(LANEWISE_INT8, {3, -2}), LANEWISE_WRONG_SHAPE);
  EXPECT_EQ(status(LANEWISE_INT8, std::vector<int64_t>(17, 1)),
            LANEWISE_WRONG_SHAPE);
  EXPECT_EQ(status(LANEWISE_FLOAT32, {1LL << 31, 1LL << 30}),
            LANEWISE_TOO_LARGE);
  EXPECT_EQ(status(LANEWISE_INT8, {0, INT64_MAX, 2}), LANEWISE_TOO_LARGE);
  EXPECT_EQ(lanewise_tensor_describe(&tensor, LANEWISE_INT8, 1, nullptr),
            LANEWISE_INVALID_ARGUMENT);
  EXPECT_EQ(lanewise_tensor_describe(nullptr, LANEWISE_INT8, 0, nullptr),
            LANEWISE_INVALID_ARGUMENT);
}

TEST(Tensor, OwnsWhatItAllocates) {
  int live = 0;
  lanewise_allocator allocator = {
      [](void *count, size_t bytes, size_t alignment) {
        ++*static_cast<int *>(count);
        return std::aligned_alloc(alignment, bytes);
      },
      [](void *count, void *memory) {
        --*static_cast<int *>(count);
        std::free(memory);
      },
      &live};
  lanewise_tensor tensor = describe(LANEWISE_UINT8, {3});
  ASSERT_EQ(lanewise_tensor_allocate(&tensor, &allocator), LANEWISE_OK);
  char text[3] = {};
  // Either would lose the memory.
  EXPECT_EQ(lanewise_tensor_allocate(&tensor, &allocator),
            LANEWISE_INVALID_ARGUMENT);
  EXPECT_EQ(lanewise_tensor_wrap(&tensor, text, 3), LANEWISE_INVALID_ARGUMENT);
  EXPECT_EQ(live, 1);

  EXPECT_EQ(lanewise_tensor_copy_in(&tensor, "ab", 3), LANEWISE_OK);
  EXPECT_EQ(lanewise_tensor_copy_out(&tensor, text, 3), LANEWISE_OK);
  EXPECT_STREQ(text, "ab");
  lanewise_tensor_release(&tensor);
  lanewise_tensor_release(&tensor);
  EXPECT_EQ(live, 0);
  EXPECT_EQ(lanewise_tensor_copy_in(&tensor, "ab", 3), LANEWISE_NO_DATA);
}

TEST(Tensor, ReportsAnEmptyAllocator) {
  lanewise_allocator allocator = {
      [](void *, size_t, size_t) -> void * { return nullptr; }};
  lanewise_tensor tensor = describe(LANEWISE_UINT8, {3});
  EXPECT_EQ(lanewise_tensor_allocate(&tensor, &allocator),
            LANEWISE_OUT_OF_MEMORY);
  tensor = describe(LANEWISE_UINT8, {3, 0});
  EXPECT_EQ(lanewise_tensor_allocate(&tensor, &allocator), LANEWISE_OK);
  EXPECT_EQ(lanewise_tensor_copy_in(&tensor, nullptr, 0), LANEWISE_OK);
}

TEST(Tensor, WrapsOnlyWhatCoversIt) {
  int16_t memory[8];
  lanewise_tensor tensor = describe(LANEWISE_INT16, {2, 3});
  EXPECT_EQ(lanewise_tensor_wrap(&tensor, memory, 11), LANEWISE_WRONG_SIZE);
  EXPECT_EQ(lanewise_tensor_wrap(&tensor, nullptr, 12), LANEWISE_NO_DATA);
  EXPECT_EQ(
      lanewise_tensor_wrap(&tensor, reinterpret_cast<char *>(memory) + 1, 12),
      LANEWISE_MISALIGNED);
  tensor.strides[0] = 6;
  EXPECT_EQ(lanewise_tensor_wrap(&tensor, memory, 16), LANEWISE_WRONG_SIZE);
  tensor.strides[0] = -3;
  EXPECT_EQ(lanewise_tensor_wrap(&tensor, memory, 16), LANEWISE_WRONG_STRIDES);
  tensor.strides[0] = 5;
  EXPECT_EQ(lanewise_tensor_wrap(&tensor, memory, 16), LANEWISE_OK);
}

TEST(Tensor, CopiesFollowStrides) {
  int16_t memory[7] = {}, dense[] = {1, 2, 3, 4, 5, 6};
  lanewise_tensor tensor = describe(LANEWISE_INT16, {2, 3});
  tensor.strides[0] = 4;
  ASSERT_EQ(lanewise_tensor_wrap(&tensor, memory, sizeof memory), LANEWISE_OK);
  EXPECT_EQ(lanewise_tensor_copy_in(&tensor, dense, 14), LANEWISE_WRONG_SIZE);
  EXPECT_EQ(lanewise_tensor_copy_in(&tensor, dense, 12), LANEWISE_OK);
  EXPECT_THAT(memory, ElementsAre(1, 2, 3, 0, 4, 5, 6));
  tensor.strides[0] = 1;
  tensor.strides[1] = 2;
  EXPECT_EQ(lanewise_tensor_copy_out(&tensor, dense, 12), LANEWISE_OK);
  EXPECT_THAT(dense, ElementsAre(1, 3, 4, 2, 0, 5));
}

/// Version 1 of the descriptor, written out: from int8 `x` [n, 2], quantized
/// per tensor, and `z` [n, 2], per axis, to int16 `y` [2n], with 64 + n bytes
/// of workspace. The model adds.
struct Descriptor {
#define AT(field) lanewise_offset(offsetof(Descriptor, field))
  lanewise_model model = {1, 0,         AT(names),     0, 2,
                          1, AT(ports), AT(workspace), 2};
  lanewise_port ports[3] = {
      {AT(names) + 4, LANEWISE_INT8, 2, AT(inputShape), -1, 1, AT(scales),
       AT(zeroPoints)},
      {AT(names) + 6, LANEWISE_INT8, 2, AT(inputShape), 1, 2, AT(scales),
       AT(zeroPoints)},
      {AT(names) + 8, LANEWISE_INT16, 1, AT(outputShape), -1, 0, 0, 0}};
  lanewise_extent inputShape[2] = {-AT(rows), 2};
  lanewise_extent outputShape[1] = {-AT(elements)};
  lanewise_extent workspace[2] = {64, -AT(rows)};
  lanewise_product rows = {1, 1, AT(firstAxis)};
  lanewise_product elements = {2, 1, AT(firstAxis)};
  lanewise_port_layout layouts[3] = {{0, 0, 0}, {1, 0, 0}, {0, 1, AT(alias)}};
  void becomeVersion2() {
    model.abi_version = 2;
    model.layouts = AT(layouts);
  }
#undef AT
  uint32_t alias = 1;

  lanewise_input_dimension firstAxis = {0, 0};
  float scales[2] = {0.5F, 0.25F};
  int32_t zeroPoints[2] = {-3, 4};
  char names[10] = "add\0x\0z\0y";
};

void add(const lanewise_tensor *inputs, const lanewise_tensor *outputs,
         const lanewise_context *) {
  for (int64_t i = 0; i < outputs->shape[0]; ++i)
    static_cast<int16_t *>(outputs->data)[i] =
        static_cast<int8_t *>(inputs[0].data)[i] +
        static_cast<int8_t *>(inputs[1].data)[i];
}

/// Static, to lie within an offset's reach of `add`.
Descriptor descriptor;

class Call : public testing::Test {
protected:
  void SetUp() override {
    descriptor = {};
    descriptor.model.entry =
        reinterpret_cast<intptr_t>(add) - reinterpret_cast<intptr_t>(model);
    const int64_t shape[] = {3, 2};
    for (size_t i = 0; i < 2; ++i) {
      ASSERT_FALSE(lanewise_model_describe_input(model, i, &inputs[i]));
      ASSERT_FALSE(lanewise_tensor_set_shape(&inputs[i], shape));
      ASSERT_FALSE(lanewise_tensor_wrap(&inputs[i], x, sizeof x));
    }
    ASSERT_FALSE(lanewise_model_describe_output(model, 0, inputs, &output));
    ASSERT_FALSE(lanewise_tensor_wrap(&output, y, sizeof y));
  }

  void expectRefusal(lanewise_status status, const char *message) {
    EXPECT_EQ(lanewise_invoke(model, inputs, inputCount, &output, 1, &context),
              status);
    EXPECT_STREQ(context.message, message);
    EXPECT_THAT(y, testing::Each(0));
  }

  const lanewise_model *model = &descriptor.model;
  lanewise_tensor inputs[2], output;
  size_t inputCount = 2;
  int8_t x[6] = {1, 2, 3, 4, 5, 127};
  int16_t y[6] = {};
  alignas(64) char workspace[128];
  lanewise_context context = lanewise_make_context(workspace, 67);
};

TEST_F(Call, ModelDescribesItself) {
  EXPECT_STREQ(lanewise_model_name(model), "add");
  EXPECT_STREQ(lanewise_model_input_name(model, 1), "z");
  EXPECT_STREQ(lanewise_model_output_name(model, 0), "y");
  EXPECT_EQ(lanewise_model_output_name(model, 1), nullptr);
  EXPECT_EQ(inputs[0].quantization.scale, 0.5F);
  EXPECT_EQ(inputs[1].quantization.zero_points[1], 4);
  EXPECT_EQ(output.shape[0], 6);

  size_t bytes;
  EXPECT_EQ(lanewise_model_workspace_bytes(model, inputs, &bytes), LANEWISE_OK);
  EXPECT_EQ(bytes, 67U);
  EXPECT_EQ(lanewise_model_workspace_bytes(model, nullptr, &bytes),
            LANEWISE_INVALID_ARGUMENT);
  EXPECT_EQ(lanewise_model_describe_input(model, 2, &output),
            LANEWISE_INVALID_ARGUMENT);
  EXPECT_EQ(lanewise_model_describe_output(model, 0, nullptr, &output),
            LANEWISE_OK);
  EXPECT_EQ(output.shape[0], LANEWISE_OPEN_DIMENSION);
}

TEST_F(Call, ValidatesWithoutRunning) {
  EXPECT_EQ(lanewise_validate(model, inputs, 2, &output, 1, &context),
            LANEWISE_OK);
  EXPECT_THAT(y, testing::Each(0));
  EXPECT_EQ(lanewise_invoke(model, inputs, 2, &output, 1, &context),
            LANEWISE_OK);
  EXPECT_STREQ(context.message, "");
  EXPECT_THAT(y, ElementsAre(2, 4, 6, 8, 10, 254));
}

TEST_F(Call, InvalidArgument) {
  context.context_bytes = 0;
  expectRefusal(LANEWISE_INVALID_ARGUMENT, "");
  context.context_bytes = sizeof context;
  model = nullptr;
  expectRefusal(LANEWISE_INVALID_ARGUMENT,
                "an argument is NULL, out of range or in the wrong state");
}

TEST_F(Call, UnsupportedABI) {
  descriptor.model.abi_version = LANEWISE_ABI_VERSION + 1;
  expectRefusal(LANEWISE_UNSUPPORTED_ABI, "the model needs a newer runtime");
  EXPECT_EQ(lanewise_model_input_count(model), 0U);
}

TEST_F(Call, WrongCount) {
  inputCount = 1;
  expectRefusal(LANEWISE_WRONG_COUNT,
                "the model has 2 inputs and 1 outputs, not 1 and 1");
}

TEST_F(Call, WrongType) {
  output.type = LANEWISE_FLOAT16;
  expectRefusal(LANEWISE_WRONG_TYPE, "output 'y' has type float16, not int16");
}

TEST_F(Call, WrongShape) {
  inputs[1].shape[0] = -20;
  expectRefusal(LANEWISE_WRONG_SHAPE, "input 'z' has shape [-20,2], not [3,2]");
  inputs[0].rank = 0;
  expectRefusal(LANEWISE_WRONG_SHAPE, "input 'x' has shape [], not [?,2]");
  lanewise_model_describe_input(model, 0, &inputs[0]);
  expectRefusal(LANEWISE_WRONG_SHAPE, "input 'x' still has the open shape "
                                      "[?,2]; call lanewise_tensor_set_shape");
}

TEST_F(Call, WrongQuantization) {
  const float scales[] = {0.5F, 0.5F};
  inputs[1].quantization.scales = scales;
  expectRefusal(LANEWISE_WRONG_QUANTIZATION,
                "input 'z': a tensor has the wrong scale or zero point");
  inputs[0].quantization.zero_point = 0;
  expectRefusal(LANEWISE_WRONG_QUANTIZATION,
                "input 'x': a tensor has the wrong scale or zero point");
}

TEST_F(Call, WrongStrides) {
  inputs[0].strides[0] = 1;
  expectRefusal(
      LANEWISE_WRONG_STRIDES,
      "input 'x' has strides that the model was not compiled for, and "
      "copying it needs 1152 bytes of workspace, not 67");
  inputs[0].strides[0] = -2;
  expectRefusal(LANEWISE_WRONG_STRIDES,
                "input 'x': a tensor has strides that are not supported");
  inputs[0].strides[0] = 2;
  output.strides[0] = 0;
  expectRefusal(LANEWISE_WRONG_STRIDES,
                "output 'y': a tensor has strides that are not supported");
}

TEST_F(Call, CopiesViewsThroughTheWorkspace) {
  int8_t padded[] = {10, 20, -1, 30, 40, -1, 50, 60};
  int16_t spaced[11] = {};
  inputs[0].data = padded;
  inputs[0].strides[0] = 3;
  output.data = spaced;
  output.strides[0] = 2;
  size_t bytes;
  ASSERT_FALSE(lanewise_call_workspace_bytes(model, inputs, &output, &bytes));
  std::unique_ptr<void, decltype(&free)> memory(std::aligned_alloc(64, bytes),
                                                free);
  context = lanewise_make_context(memory.get(), bytes);
  ASSERT_FALSE(lanewise_invoke(model, inputs, 2, &output, 1, &context));
  EXPECT_THAT(spaced, ElementsAre(11, 0, 22, 0, 33, 0, 44, 0, 55, 0, 187));
}

/// Compares the verdict on views of one buffer with their sets of bytes.
TEST_F(Call, NeverMissesAnOverlap) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): failures must repeat.
  std::mt19937 random;
  alignas(64) static char room[2048];
  alignas(2) char frame[256];
  context = lanewise_make_context(room, sizeof room);
  int interleaved = 0;
  for (int round = 0; round < 20000; ++round) {
    size_t read = random() % 24, written = random() % 12 * 2;
    inputs[0].data = frame + read;
    inputs[0].strides[0] = int64_t(random() % 24);
    inputs[0].strides[1] = int64_t(random() % 8);
    output.data = frame + written;
    output.strides[0] = int64_t(random() % 12 + 1);
    bool shared = false;
    for (int64_t i = 0; i < 6; ++i)
      for (int64_t j = 0; j < 6; ++j)
        shared |= (read + i / 2 * inputs[0].strides[0] +
                   i % 2 * inputs[0].strides[1]) /
                      2 ==
                  written / 2 + j * output.strides[0];
    lanewise_status status =
        lanewise_validate(model, inputs, 2, &output, 1, &context);
    ASSERT_TRUE(status == LANEWISE_OVERLAP ||
                (status == LANEWISE_OK && !shared))
        << round;
    interleaved += status == LANEWISE_OK && read > written &&
                   read < written + 10 * output.strides[0];
  }
  EXPECT_GT(interleaved, 100);
}

TEST_F(Call, FloatMode) {
  descriptor.becomeVersion2();
  std::fesetround(FE_UPWARD);
  EXPECT_EQ(lanewise_validate(model, inputs, 2, &output, 1, &context),
            LANEWISE_OK);
  descriptor.model.flags = LANEWISE_MODEL_COMPUTES_FLOATS;
  expectRefusal(LANEWISE_WRONG_FLOAT_MODE,
                "this thread flushes subnormals or does not round to nearest, "
                "which would change the results");
  context.any_float_mode = 1;
  EXPECT_EQ(lanewise_validate(model, inputs, 2, &output, 1, &context),
            LANEWISE_OK);
  std::fesetround(FE_TONEAREST);
}

TEST_F(Call, TellsItsLayouts) {
  EXPECT_EQ(lanewise_model_input_strided_axes(model, 1), 0);
  EXPECT_FALSE(lanewise_model_may_alias(model, 0, 1));
  descriptor.becomeVersion2();
  EXPECT_EQ(lanewise_model_input_strided_axes(model, 1), 1);
  EXPECT_EQ(lanewise_model_input_strided_axes(model, 2), 0);
  EXPECT_EQ(lanewise_model_output_strided_axes(model, 0), 0);
  EXPECT_FALSE(lanewise_model_may_alias(model, 0, 0));
  EXPECT_TRUE(lanewise_model_may_alias(model, 0, 1));
  EXPECT_FALSE(lanewise_model_may_alias(model, 1, 1));
}

TEST_F(Call, ReadsOnlyTheContextThatTheCallerKnows) {
  const lanewise_parallel parallel = {};
  context.parallel = &parallel;
  expectRefusal(LANEWISE_INVALID_ARGUMENT,
                "the context's parallel or profiler lacks a function");
  context.context_bytes = offsetof(lanewise_context, parallel);
  EXPECT_EQ(lanewise_invoke(model, inputs, 2, &output, 1, &context),
            LANEWISE_OK);
}

TEST_F(Call, NoData) {
  lanewise_tensor_release(&output);
  expectRefusal(LANEWISE_NO_DATA, "output 'y': a tensor has no data");
}

TEST_F(Call, Misaligned) {
  context.workspace = workspace + 32;
  expectRefusal(LANEWISE_MISALIGNED,
                "the workspace is not aligned to 64 bytes");
  output.data = workspace + 1;
  expectRefusal(LANEWISE_MISALIGNED, "output 'y': a buffer is not aligned");
}

TEST_F(Call, Overlap) {
  inputs[1].data = workspace + 66;
  expectRefusal(LANEWISE_OVERLAP, "'workspace' overlaps input 'z'");
  inputs[1].data = workspace + 67;
  output.data = workspace + 72;
  expectRefusal(LANEWISE_OVERLAP, "'y' overlaps input 'z'");
  output.data = workspace + 74;
  expectRefusal(LANEWISE_OK, "");
}

TEST_F(Call, WorkspaceTooSmall) {
  context.workspace_bytes = 66;
  expectRefusal(LANEWISE_WORKSPACE_TOO_SMALL,
                "the workspace has 66 bytes, but needs 67");
  EXPECT_EQ(lanewise_invoke(model, inputs, 2, &output, 1, nullptr),
            LANEWISE_WORKSPACE_TOO_SMALL);
}

TEST_F(Call, TooLarge) {
  inputs[0].shape[0] = INT64_MAX;
  expectRefusal(LANEWISE_TOO_LARGE,
                "input 'x': a size is too large to address");
}

} // namespace
