//===- QuantTest.cpp - Fixed-point primitives and tables ------------------===//

#include "lanewise/Quant/FixedPoint.h"
#include "lanewise/Quant/Tables.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

using namespace lanewise::fixed;

namespace {

constexpr Quantization kByte = {0.05F, -7, -128, 127};

TEST(Multiplier, SplitsLikeFrexp) {
  EXPECT_EQ(Multiplier::get(1), (Multiplier{1 << 30, 1}));
  EXPECT_EQ(Multiplier::get(0.375), (Multiplier{3 << 29, -1}));
  EXPECT_EQ(Multiplier::get(-0.5), (Multiplier{-(1 << 30), 0}));
}

TEST(Multiplier, CarriesIntoTheExponent) {
  EXPECT_EQ(Multiplier::get(1 - 0x1p-40), Multiplier::get(1));
}

TEST(Multiplier, TakesRatiosOutOfRange) {
  EXPECT_EQ(Multiplier::get(0x1p-32), (Multiplier{1 << 30, -31}));
  for (double ratio : {0.0, 0x1p-33, double{NAN}})
    EXPECT_EQ(Multiplier::get(ratio), Multiplier());
  for (double ratio : {0x1p40, HUGE_VAL})
    EXPECT_EQ(Multiplier::get(ratio), (Multiplier{INT32_MAX, 31}));
}

TEST(Multiplier, FloorsAMean) {
  EXPECT_EQ(Multiplier::get(1).dividedBy(49), (Multiplier{701219150, -4}));
  EXPECT_EQ(Multiplier::get(0x1p-32).dividedBy(4), (Multiplier{1 << 28, -31}));
}

TEST(Multiplier, ShortMantissaRoundsAndSaturates) {
  EXPECT_EQ((Multiplier{0x40008000, 0}).getShortMantissa(), 0x4001);
  EXPECT_EQ((Multiplier{INT32_MAX, 0}).getShortMantissa(), INT16_MAX);
}

TEST(FixedPoint, HighProductRoundsTiesUp) {
  EXPECT_EQ(multiplyHigh(1, 1 << 30), 1);
  EXPECT_EQ(multiplyHigh(-1, 1 << 30), 0);
  EXPECT_EQ(multiplyHigh(INT32_MIN, INT32_MIN), INT32_MAX);
}

TEST(FixedPoint, ShiftRoundsTiesAway) {
  for (int count = 0; count < 6; ++count)
    for (int value = -100; value <= 100; ++value)
      EXPECT_EQ(shiftRightRounding(value, count),
                std::lround(std::ldexp(value, -count)));
}

TEST(FixedPoint, ExponentialIsCloseToTheRealOne) {
  EXPECT_EQ(exponential(0), INT32_MAX);
  std::mt19937 random(1);
  for (int i = 0; i < 1000; ++i) {
    int32_t value = -static_cast<int32_t>(random() >> (1 + i % 12));
    EXPECT_NEAR(exponential(value) * 0x1p-31, std::exp(value * 0x1p-26), 3e-7);
  }
}

TEST(Tables, StoreRoundsAwaySaturatesAndTakesNaNToZero) {
  EXPECT_EQ(kByte.store(-2.5F), -10);
  EXPECT_EQ(kByte.store(INFINITY), 127);
  EXPECT_EQ(kByte.store(-1e30F), -128);
  EXPECT_EQ(kByte.store(NAN), -7);
}

TEST(Tables, StartAtTheLowestInput) {
  Table table = tabulate([](float x) { return -x; }, kByte, kByte);
  ASSERT_EQ(table.size(), 256U);
  EXPECT_EQ(table.front(), 114);
  EXPECT_EQ(table[128 - 7], -7);
  EXPECT_EQ(table.back(), -128);
}

TEST(Tables, SegmentsFollowTheFunction) {
  Table table = tabulateSegments([](float x) { return std::sin(x); },
                                 {0x1p-13F, 0, INT16_MIN, INT16_MAX},
                                 {0x1p-14F, 0, INT16_MIN, INT16_MAX});
  ASSERT_EQ(table.size(), 513U);
  for (int i = 0; i <= 512; ++i)
    EXPECT_NEAR(table[i], std::sin((i * 65535.0 / 512 - 32768) / 8192) * 16384,
                2);
}

TEST(Tables, HardSwishIsWithinAStep) {
  EXPECT_FALSE(hasFixedPointHardSwish(kByte, {0.05F / 128, 0, -128, 127}));
  for (float scale : {0.005F, 0.05F}) {
    Quantization type = {scale, -7, -128, 127};
    ASSERT_TRUE(hasFixedPointHardSwish(type, type));
    Table table = tabulateHardSwish(type, type);
    for (int i = 0; i < 256; ++i) {
      double x = (i - 121) * double{scale};
      EXPECT_NEAR(table[i] + 7, x * std::clamp(x + 3, 0.0, 6.0) / 6 / scale, 1);
    }
  }
}

TEST(Tables, LogisticHasLiteRTsEntriesAndScaling) {
  Table table = getLogisticTable();
  EXPECT_EQ(table[0], 32768);
  EXPECT_EQ(table[4], 35493);
  EXPECT_EQ(table[255], 65535);
  EXPECT_EQ(getLogisticScaling(0x1p-12F, false).multiplier, 3);
  EXPECT_EQ(getLogisticScaling(0x1p-11F, true).multiplier, 6);
  EXPECT_EQ(getLogisticScaling(0x1p-11F, false).multiplier, 6 << 12);
  EXPECT_EQ(getLogisticScaling(0x1p-11F, false).shift, 12);
}

TEST(Tables, SoftmaxExponentialEndsAtItsRadius) {
  Table table = tabulateSoftmaxExponential(0.25F, 2);
  EXPECT_NEAR(table[2] * 0x1p-31, std::exp(-1), 1e-6);
  EXPECT_GT(table[31], 0);
  EXPECT_EQ(table[32], 0);
}

} // namespace
