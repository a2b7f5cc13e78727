//===- PartsTest.cpp - Sharing a graph with another runtime ---------------===//

#include "lanewise/Support/Parts.h"

#include <gtest/gtest.h>

using lanewise::groupIntoParts;
using Lists = std::vector<std::vector<unsigned>>;

TEST(Parts, NoPathLeavesAPartAndComesBack) {
  EXPECT_EQ(groupIntoParts({{1, 2}, {2}, {}}, {true, false, true}),
            (Lists{{0}, {2}}));
}

TEST(Parts, ANodeRunsAsLateAsItCan) {
  EXPECT_EQ(groupIntoParts({{3}, {2}, {3}, {}}, {true, true, false, true}),
            (Lists{{1}, {0, 3}}));
}

TEST(Parts, NoneIsEmpty) {
  EXPECT_EQ(groupIntoParts({{1}, {2}, {}}, {true, false, false}), (Lists{{0}}));
  EXPECT_EQ(groupIntoParts({}, {}), Lists());
}
