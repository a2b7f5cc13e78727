//===- DLPackTest.cpp - Handles to and from DLPack ------------------------===//

#include "lanewise/dlpack.h"

#include <gtest/gtest.h>

namespace {

class DLPack : public testing::Test {
protected:
  int16_t memory[16] = {};
  int64_t shape[2] = {2, 3}, strides[2] = {5, 1};
  DLTensor source = {memory, {kDLCPU, 0}, 2, {kDLInt, 16, 1},
                     shape,  strides,     4};
  lanewise_tensor tensor = {};
};

TEST_F(DLPack, ViewsSurviveTheRoundTrip) {
  const lanewise_quantization quantization = {0.5F, -3};
  ASSERT_FALSE(lanewise_tensor_from_dlpack(&tensor, &source, &quantization));
  EXPECT_EQ(tensor.type, LANEWISE_INT16);
  EXPECT_EQ(tensor.quantization.zero_point, -3);
  DLTensor back;
  ASSERT_FALSE(lanewise_tensor_to_dlpack(&tensor, &back));
  EXPECT_EQ(back.data, memory + 2);
  EXPECT_EQ(back.byte_offset, 0U);
  EXPECT_EQ(back.ndim, 2);
  EXPECT_EQ(back.shape[1], 3);
  EXPECT_EQ(back.strides[0], 5);

  source.strides = nullptr;
  ASSERT_FALSE(lanewise_tensor_from_dlpack(&tensor, &source, nullptr));
  EXPECT_EQ(tensor.strides[0], 3);
}

TEST_F(DLPack, Types) {
  source.byte_offset = 0;
  alignas(8) char aligned[64];
  source.data = aligned;
  for (auto [code, bits, type] : {std::tuple(2, 16, LANEWISE_FLOAT16),
                                  {2, 32, LANEWISE_FLOAT32},
                                  {2, 64, LANEWISE_FLOAT64},
                                  {0, 8, LANEWISE_INT8},
                                  {0, 64, LANEWISE_INT64},
                                  {1, 8, LANEWISE_UINT8},
                                  {1, 64, LANEWISE_UINT64},
                                  {6, 8, LANEWISE_BOOL}}) {
    source.dtype = {uint8_t(code), uint8_t(bits), 1};
    ASSERT_FALSE(lanewise_tensor_from_dlpack(&tensor, &source, nullptr));
    EXPECT_EQ(tensor.type, type);
  }
}

TEST_F(DLPack, Refusals) {
  auto convert = [&] {
    return lanewise_tensor_from_dlpack(&tensor, &source, nullptr);
  };
  source.byte_offset = 1;
  EXPECT_EQ(convert(), LANEWISE_MISALIGNED);
  strides[0] = -5;
  EXPECT_EQ(convert(), LANEWISE_WRONG_STRIDES);
  source.ndim = LANEWISE_MAX_RANK + 1;
  EXPECT_EQ(convert(), LANEWISE_WRONG_SHAPE);
  source.dtype.code = kDLBfloat;
  EXPECT_EQ(convert(), LANEWISE_WRONG_TYPE);
  source.device.device_type = kDLCUDA;
  EXPECT_EQ(convert(), LANEWISE_INVALID_ARGUMENT);

  ASSERT_FALSE(lanewise_tensor_describe(&tensor, LANEWISE_INT8, 2, shape));
  EXPECT_EQ(lanewise_tensor_to_dlpack(&tensor, &source), LANEWISE_NO_DATA);
}

} // namespace
