//===- GraphBuilderTest.cpp - Tests of the importers' builder -------------===//

// Released programs include it by this path.
#include "lanewise/Conversion/GraphBuilder.h"

#include <gmock/gmock.h>

using namespace mlir;
using namespace lanewise;
using testing::ElementsAre;
using testing::HasSubstr;

namespace {

class RecordingBuilder : public lw::GraphBuilder {
public:
  using GraphBuilder::GraphBuilder;

  std::vector<std::string> finished;

protected:
  Value finishOp(Value result) override {
    finished.emplace_back(result.getDefiningOp()->getName().stripDialect());
    return result;
  }
};

class GraphBuilderTest : public testing::Test {
protected:
  GraphBuilderTest() {
    context.loadDialect<lw::LWDialect>();
    builder.setInsertionPointToEnd(&block);
    x = {builder,
         block.addArgument(builder.getTensorType({4, 6}, builder.getF32Type()),
                           builder.getLoc())};
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  std::vector<std::string> errors;
  ScopedDiagnosticHandler handler{
      &context, [this](Diagnostic &error) { errors.push_back(error.str()); }};
  Block block;
  RecordingBuilder builder{OpBuilder(&context), UnknownLoc::get(&context)};
  lw::Tensor x;
};

TEST_F(GraphBuilderTest, MakesOnlyTheOpsThatChangeSomething) {
  lw::Tensor y = x.reshape({4, 6}).transpose({0, 1}).broadcast({4, 6});
  EXPECT_EQ(Value(y), Value(x));
  y = y.sliceAxes({3, 0}, {2, 3}, {-2, 2}).transpose({1, 0});
  EXPECT_THAT(y.shape(), ElementsAre(3, 2));
  EXPECT_THAT(builder.finished, ElementsAre("slice", "transpose"));
}

TEST_F(GraphBuilderTest, ReportsOnlyTheFirstFailure) {
  EXPECT_FALSE(x.reshape({5, 5}).transpose({7}) + x);
  EXPECT_TRUE(builder.hasFailed());
  EXPECT_THAT(errors, ElementsAre(HasSubstr("shape [5, 5]")));
  EXPECT_TRUE(block.empty());
  EXPECT_TRUE(builder.finished.empty());
}

TEST_F(GraphBuilderTest, FailsAtAnAxisThatIsNotThere) {
  Value index = block.addArgument(builder.getIndexType(), builder.getLoc());
  for (int64_t axis : {-1, 2}) {
    EXPECT_FALSE(builder.attempt([&] { x.slice(axis, 0, 1); }));
    EXPECT_FALSE(builder.attempt([&] { x.moveAxis(axis, 0); }));
    EXPECT_FALSE(builder.attempt([&] { x.moveAxis(0, axis); }));
    EXPECT_FALSE(builder.attempt([&] { x.update(axis, index, x); }));
  }
  EXPECT_FALSE(x.at(2, index));
  EXPECT_THAT(errors, ElementsAre("needs a tensor with an axis 2"));
}

} // namespace
