//===- ArithmeticSearchTest.cpp - The evaluator and the searches ----------===//

#include "lanewise/Codegen/Arithmetic/ByteSearch.h"
#include "lanewise/Codegen/Arithmetic/CubicSearch.h"
#include "lanewise/Codegen/Arithmetic/Half.h"
#include "llvm/ADT/APFloat.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <cmath>

using namespace lanewise;
using testing::ElementsAre;
using enum Program::Opcode;

/// The results of one instruction on operands of `from` bits.
static Column compute(Program::Instruction instruction, unsigned from,
                      const std::vector<Column> &operands) {
  Program program;
  for (unsigned i = 0; i < operands.size(); ++i) {
    program.instructions.push_back({Input, from, {}, i});
    instruction.operands.push_back(i);
  }
  program.instructions.push_back(instruction);
  return program.run(operands, operands.front().size());
}

static int64_t bitsOf(float x) { return std::bit_cast<int32_t>(x); }

TEST(Program, WrapsAtTheResultsWidth) {
  EXPECT_THAT(compute({Add, 8}, 8, {{127, -128}, {1, -1}}),
              ElementsAre(-128, 127));
  EXPECT_THAT(compute({Mul, 16}, 16, {{300}, {300}}), ElementsAre(24464));
  EXPECT_THAT(compute({Resize, 8}, 16, {{0x1ff}}), ElementsAre(-1));
  EXPECT_THAT(compute({Div, 64}, 64, {{INT64_MIN, 7}, {-1, -2}}),
              ElementsAre(INT64_MIN, -3));
}

TEST(Program, ReadsUnsignedOperands) {
  EXPECT_THAT(compute({ExtendUnsigned, 16}, 8, {{-1}}), ElementsAre(255));
  EXPECT_THAT(compute({Max, 8, {}, true}, 8, {{-1}, {5}}), ElementsAre(-1));
  EXPECT_THAT(compute({ShiftRight, 8, {}, true}, 8, {{-128}, {7}}),
              ElementsAre(1));
  EXPECT_THAT(compute({Less, 1, {}, true}, 8, {{5, -1}, {-1, 5}}),
              ElementsAre(-1, 0));
  EXPECT_THAT(compute({Lookup, 8, {}, 0, {7, 9}}, 8, {{1, 2, -1}}),
              ElementsAre(9, 0, 0));
}

TEST(Program, RescalesWithTwoTieRules) {
  Column halves(6, 1 << 30);
  EXPECT_THAT(compute({RescaleDouble, 32}, 32,
                      {{1, -1, 1, -1, 2, -2}, halves, {0, 0, -1, -1, -1, -1}}),
              ElementsAre(1, 0, 1, 0, 1, -1));
}

TEST(Program, RoundsFloatsToTheirOwnWidth) {
  int64_t nearOne = bitsOf(1 + 0x1p-23F), nan = bitsOf(NAN);
  EXPECT_THAT(compute({MulFloat, 32}, 32, {{nearOne}, {nearOne}}),
              ElementsAre(bitsOf(1 + 0x1p-22F)));
  EXPECT_THAT(
      compute({Fma, 32}, 32, {{nearOne}, {nearOne}, {bitsOf(-1 - 0x1p-22F)}}),
      ElementsAre(bitsOf(0x1p-46F)));
  EXPECT_THAT(compute({MaxFloat, 32}, 32, {{nan, nearOne}, {nearOne, nan}}),
              ElementsAre(nan, nan));
  EXPECT_THAT(compute({Round, 32}, 32, {{bitsOf(-2.5), nan, bitsOf(1e20)}}),
              ElementsAre(-3, 0, INT32_MAX));
  EXPECT_THAT(compute({Round, 32, {}, true}, 32, {{bitsOf(-2.5)}}),
              ElementsAre(-2));
}

TEST(Program, RunsPastOneBatch) {
  EXPECT_EQ(compute({Abs, 8}, 8, {repeat({-3, 4, -5}, 1, 333)}),
            repeat({3, 4, 5}, 1, 333));
}

TEST(Agree, CountsStepsInTheGivenOrder) {
  EXPECT_TRUE(agree({127}, {-128}, 1, 8, /*isUnsigned=*/true));
  EXPECT_FALSE(agree({127}, {-128}, 1, 8, /*isUnsigned=*/false));
  EXPECT_FALSE(agree({3}, {4}, 0, 8, /*isUnsigned=*/false));
}

/// `real` of signed bytes, floored and saturated.
template <typename Real>
static ByteFunction tabulate(int rows, Real real, int64_t tolerance = 0) {
  Column values;
  for (int y = 0; y < rows; ++y)
    for (int x = 0; x < 256; ++x)
      values.push_back(std::clamp<double>(
          std::floor(real(int8_t(x), int8_t(y))), -128, 127));
  return {values, tolerance};
}

TEST(ByteFunction, TellsSignedFromUnsigned) {
  ByteFunction function =
      tabulate(256, [](int8_t x, int8_t y) { return (uint8_t(x) + y) / 3; });
  EXPECT_TRUE(function.xIsUnsigned);
  EXPECT_FALSE(function.yIsUnsigned);
  EXPECT_FALSE(function.resultIsUnsigned);
}

TEST(PairSearch, SpendsTermsOnlyOnPrecision) {
  auto coarse = [](int x, int y) { return 0.75 * x - 0.25 * y + 0.6; };
  auto fine = [](int x, int y) {
    return x / std::sqrt(3) + y / std::sqrt(2) + 0.3;
  };
  EXPECT_TRUE(findPairForm(tabulate(256, coarse), 1));
  EXPECT_FALSE(findPairForm(tabulate(256, fine), 1));
  EXPECT_TRUE(findPairForm(tabulate(256, fine), 4));
  EXPECT_TRUE(findPairForm(tabulate(256, fine, /*tolerance=*/1), 1));
}

TEST(PairSearch, RefusesWhatIsNoPlane) {
  EXPECT_FALSE(findPairForm(
      tabulate(256, [](int x, int y) { return x * y / 128.0; }), 4));
}

TEST(RowSearch, NeedsTwoSidesForTiesAwayFromZero) {
  ByteFunction function =
      tabulate(1, [](int x, int) { return std::round(x / 2.0); });
  EXPECT_FALSE(findRowForm(function, RowForm::Kind::Product));
  EXPECT_TRUE(findRowForm(function, RowForm::Kind::Slope, /*pivot=*/0));
}

TEST(SegmentSearch, NeedsMoreExcessForSharperCurves) {
  auto wave = [](double length) {
    return tabulate(1, [=](int x, int) { return 120 * std::sin(x / length); });
  };
  EXPECT_TRUE(findSegmentForm(wave(50), /*excessBits=*/1));
  EXPECT_FALSE(findSegmentForm(wave(19), /*excessBits=*/1));
  EXPECT_TRUE(findSegmentForm(wave(19), /*excessBits=*/2));
  EXPECT_FALSE(findSegmentForm(wave(5), /*excessBits=*/2));
}

static int16_t roundByLLVM(double x) {
  llvm::APFloat value(x);
  bool inexact = false;
  value.convert(llvm::APFloat::IEEEhalf(), llvm::APFloat::rmNearestTiesToEven,
                &inexact);
  return int16_t(value.bitcastToAPInt().getZExtValue());
}

TEST(Half, RoundsAsLLVMDoesAroundEveryTie) {
  for (int bits = 0; bits < halfInfinity; ++bits) {
    ASSERT_EQ(roundByLLVM(fromHalf(bits)), bits);
    double tie = (fromHalf(bits) + std::min(fromHalf(bits + 1), 0x1p16)) / 2;
    for (double x :
         {std::nextafter(tie, 0), tie, -tie, std::nextafter(tie, 1e9)})
      ASSERT_EQ(toHalf(x), roundByLLVM(x)) << x;
  }
  EXPECT_EQ(toHalf(1e300), halfInfinity);
  EXPECT_TRUE(std::isnan(fromHalf(toHalf(NAN))));
}

static Column tabulateHalves(double (*function)(double)) {
  Column results;
  for (int bits = 0; bits <= UINT16_MAX; ++bits)
    results.push_back(roundByLLVM(function(fromHalf(bits))));
  return results;
}

TEST(CubicSearch, MirrorsAnOddFunction) {
  std::optional<CubicPieces> pieces =
      findCubicPieces(tabulateHalves(std::tanh));
  EXPECT_THAT(pieces, testing::Optional(testing::AllOf(
                          testing::Field(&CubicPieces::isOdd, true),
                          testing::Field(&CubicPieces::width, 0.25))));
}

TEST(CubicSearch, GivesUpOnAStepAndOnAConstant) {
  EXPECT_FALSE(findCubicPieces(tabulateHalves(
      [](double x) { return std::floor(std::clamp(x, -3.0, 3.0)); })));
  EXPECT_FALSE(findCubicPieces(tabulateHalves([](double) { return 1.0; })));
}
