//===- SizeTest.cpp - Formulas of open sizes, against plain numbers -------===//

#include "lanewise/Support/SizeFacts.h"

#include "llvm/Support/MathExtras.h"

#include <gtest/gtest.h>

#include <functional>
#include <random>

using namespace lanewise;

namespace {

/// A formula, and the same steps on numbers.
struct Twin {
  Size size;
  std::function<int64_t(int64_t, int64_t)> compute;
};

Twin draw(std::mt19937 &random, int depth) {
  int64_t number = int64_t(random() % 13) - 4, divisor = 1 + random() % 6;
  unsigned kind = depth == 0 ? random() % 3 : 3 + random() % 6;
  if (kind == 0)
    return {number, [=](int64_t, int64_t) { return number; }};
  if (kind < 3)
    return {Size::symbol(kind - 1),
            [=](int64_t x, int64_t y) { return kind == 1 ? x : y; }};
  Twin a = draw(random, depth - 1), b = draw(random, int(random() % depth));
  auto apply = [=](const auto &lhs, const auto &rhs, auto least, auto most,
                   auto divide) {
    return kind == 3   ? lhs + rhs
           : kind == 4 ? lhs - rhs
           : kind == 5 ? lhs * rhs
           : kind == 6 ? least(lhs, rhs)
           : kind == 7 ? most(lhs, rhs)
                       : divide(lhs, divisor);
  };
  return {apply(a.size, b.size, minimum, maximum, floorDivide),
          [=](int64_t x, int64_t y) {
            return apply(a.compute(x, y), b.compute(x, y), std::ranges::min,
                         std::ranges::max, [](int64_t n, int64_t d) {
                           return llvm::divideFloorSigned(n, d);
                         });
          }};
}

/// Calls `check` with pairs of sizes from 0 to 11.
void forAllSizes(llvm::function_ref<void(int64_t, int64_t)> check) {
  for (int64_t pair = 0; pair < 144; ++pair)
    check(pair / 12, pair % 12);
}

TEST(Size, CanonicalFormKeepsTheValue) {
  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    Twin twin = draw(random, 3);
    forAllSizes([&](int64_t x, int64_t y) {
      ASSERT_EQ(twin.size.evaluate({x, y}), twin.compute(x, y))
          << twin.size.format({"x", "y"});
    });
  }
}

TEST(Size, EqualFormulasCompareEqual) {
  Size x = Size::symbol(0), y = Size::symbol(1);
  EXPECT_EQ((x + y) * (x - y), x * x - y * y);
  EXPECT_EQ(floorDivide(x * 4 + 3, 2), x * 2 + 1);
  EXPECT_EQ(floorDivide(floorDivide(x, 2), 3), floorDivide(x, 6));
  EXPECT_EQ((x * y * 6).divideExactly(y * 2), x * 3);
  EXPECT_EQ((x * y + 1).divideExactly(y), std::nullopt);
}

TEST(Size, SurvivesAnEmptyInsertion) {
  Sizes sizes{Size::symbol(0)}, none;
  sizes.insert(sizes.begin(), none.begin(), none.end());
  EXPECT_EQ(sizes.front(), Size::symbol(0));
}

TEST(Size, OverflowIsInvalid) {
  Size huge = Size(INT64_MAX) * 2;
  EXPECT_FALSE(huge.isValid());
  EXPECT_FALSE(minimum(huge, 1).isValid());
  EXPECT_EQ((Size::symbol(0) * Size::symbol(0)).evaluate(INT64_MAX),
            std::nullopt);
}

TEST(SizeFacts, EveryAnswerHoldsWhereTheConditionsDo) {
  std::mt19937 random(2);
  int proofs = 0;
  for (int round = 0; round < 2000; ++round) {
    SizeFacts facts;
    facts.addSymbol();
    facts.addSymbol();
    Twin bound = draw(random, 2), tie = draw(random, 1),
         asked = draw(random, 3);
    bool ties = random() % 4 == 0;
    bool isPossible = facts.requireNonNegative(bound.size) &&
                      (!ties || facts.requireEqual(tie.size, 0));
    bool isProven = isPossible && facts.provesNonNegative(asked.size);
    proofs += isProven;
    Size simple = facts.simplify(asked.size);
    std::optional<int64_t> most = facts.findUpperBound(asked.size);
    std::vector<SizeCondition> conditions = facts.listConditions();
    forAllSizes([&](int64_t x, int64_t y) {
      bool holds =
          bound.compute(x, y) >= 0 && (!ties || tie.compute(x, y) == 0);
      ASSERT_EQ(holds, isPossible && llvm::all_of(conditions,
                                                  [&](const SizeCondition &c) {
                                                    return c.holds({x, y});
                                                  }))
          << "round " << round;
      if (!holds)
        return;
      int64_t value = asked.compute(x, y);
      ASSERT_EQ(simple.evaluate({x, y}), value) << "round " << round;
      ASSERT_TRUE(!isProven || value >= 0) << "round " << round;
      ASSERT_LE(value, most.value_or(value)) << "round " << round;
    });
  }
  EXPECT_GT(proofs, 500);
}

TEST(SizeFacts, AnAnswerChangesWithTheFactsButNotWithTheirCopy) {
  SizeFacts facts;
  Size a = facts.addSymbol(), b = facts.addSymbol();
  for (const Size &question : {a - 3, a - b}) {
    SizeFacts copy = facts;
    EXPECT_FALSE(copy.provesNonNegative(question));
    EXPECT_TRUE(copy.requireNonNegative(question));
    EXPECT_TRUE(copy.provesNonNegative(question));
    EXPECT_FALSE(facts.provesNonNegative(question));
  }
}

TEST(SizeFacts, AConditionOnACountMustHoldForAllOfItsValues) {
  SizeFacts facts;
  Size length = facts.addSymbol(), count = facts.addCount(length * 2);
  EXPECT_TRUE(facts.dependsOnData(count + length));
  EXPECT_FALSE(facts.dependsOnData(length));
  EXPECT_EQ(facts.getMost(count * 3 + 1), length * 6 + 1);
  EXPECT_TRUE(facts.provesNonNegative(length * 2 - count));
  EXPECT_FALSE(facts.provesNonNegative(length - count));
  EXPECT_FALSE(facts.requireNonNegative(count - 1));
  EXPECT_FALSE(facts.requireEqual(count, length));
  EXPECT_FALSE(facts.supposeNonNegative(count * -1 - 1));
  EXPECT_TRUE(facts.supposeNonNegative(count - 2));
  EXPECT_TRUE(facts.provesNonNegative(count - 1));
}

} // namespace
