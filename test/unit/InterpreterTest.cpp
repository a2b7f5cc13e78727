//===- InterpreterTest.cpp - Tests of the interpreter's interface ---------===//

#include "lanewise/Reference/Interpreter.h"

#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Dialect/LW/LWOps.h"
#include "mlir/Parser/Parser.h"

#include <gmock/gmock.h>

using namespace mlir;
using namespace lanewise;
using testing::ElementsAre;
using testing::HasSubstr;

namespace {

std::vector<int> elementsOf(const TensorValue &value) {
  return {reinterpret_cast<const int8_t *>(value.bytes.data()),
          reinterpret_cast<const int8_t *>(value.bytes.data()) +
              value.bytes.size()};
}

class InterpreterTest : public testing::Test {
protected:
  func::FuncOp parse(StringRef source) {
    context.loadDialect<lw::LWDialect, func::FuncDialect>();
    module = parseSourceString<ModuleOp>(source, &context);
    EXPECT_TRUE(module) << error;
    return module->lookupSymbol<func::FuncOp>("main");
  }

  TensorValue bytes(ArrayRef<int64_t> shape, std::vector<char> elements) {
    return {RankedTensorType::get(shape, IntegerType::get(&context, 8)),
            std::move(elements)};
  }

  std::string refusal(StringRef source, ArrayRef<TensorValue> inputs) {
    EXPECT_TRUE(failed(interpret(parse(source), inputs)));
    return error;
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  std::string error;
  ScopedDiagnosticHandler handler{
      &context, [this](Diagnostic &diagnostic) { error = diagnostic.str(); }};
  OwningOpRef<ModuleOp> module;
};

constexpr StringLiteral openSum = R"(
  func.func @main(%a: tensor<?xi8>, %b: tensor<?xi8>) -> tensor<?x2xi8> {
    %sum = lw.add %a, %b : (tensor<?xi8>, tensor<?xi8>) -> tensor<?xi8>
    %pairs = lw.stack %a, %sum axis = 1 : (tensor<?xi8>, tensor<?xi8>) -> tensor<?x2xi8>
    return %pairs : tensor<?x2xi8>
  })";

TEST_F(InterpreterTest, InputsDecideOpenDimensions) {
  auto results = interpret(
      parse(openSum), {bytes({3}, {1, 2, 100}), bytes({3}, {10, 20, 100})});
  ASSERT_TRUE(succeeded(results)) << error;
  EXPECT_EQ(results->front().type, bytes({3, 2}, {}).type);
  EXPECT_THAT(elementsOf(results->front()),
              ElementsAre(1, 11, 2, 22, 100, 127));
}

TEST_F(InterpreterTest, ObserverSeesEachResultInOrder) {
  std::vector<std::vector<int>> seen;
  ASSERT_TRUE(
      succeeded(interpret(parse(openSum), {bytes({1}, {1}), bytes({1}, {2})},
                          [&](OpResult, const TensorValue &value) {
                            seen.push_back(elementsOf(value));
                          })));
  EXPECT_THAT(seen, ElementsAre(ElementsAre(3), ElementsAre(1, 3)));
}

TEST_F(InterpreterTest, OpenDimensionNeverBroadcasts) {
  EXPECT_THAT(
      refusal(openSum, {bytes({2}, {1, 2}), bytes({1}, {1})}),
      HasSubstr("needs a dimension of 2 where a '?' turns out to be 1"));
}

TEST_F(InterpreterTest, RefusesWrongInputs) {
  EXPECT_THAT(refusal(openSum, {}), HasSubstr("expected 2 inputs, but got 0"));
  EXPECT_THAT(refusal(openSum, {bytes({1}, {1}), bytes({1, 1}, {1})}),
              HasSubstr("input 1 must be a 'tensor<?xi8>'"));
  EXPECT_THAT(refusal(openSum, {bytes({2}, {1}), bytes({2}, {1, 2})}),
              HasSubstr("of 1 bytes"));
}

TEST_F(InterpreterTest, ReshapeKeepsTheCountOfElements) {
  func::FuncOp flatten = parse(R"(
    func.func @main(%a: tensor<?x2xi8>) -> tensor<?xi8> {
      %r = lw.reshape %a : (tensor<?x2xi8>) -> tensor<?xi8>
      return %r : tensor<?xi8>
    })");
  auto results = interpret(flatten, {bytes({2, 2}, {1, 2, 3, 4})});
  ASSERT_TRUE(succeeded(results)) << error;
  EXPECT_EQ(results->front().type, bytes({4}, {}).type);
}

TEST_F(InterpreterTest, LongFloatSumDoesNotDrift) {
  auto results = interpret(parse(R"(
    func.func @main() -> tensor<f32> {
      %c = arith.constant dense<0.1> : tensor<300000xf32>
      %r = lw.reduce mean %c axes = [0] : (tensor<300000xf32>) -> tensor<f32>
      return %r : tensor<f32>
    })"),
                           {});
  ASSERT_TRUE(succeeded(results)) << error;
  float mean = 0;
  std::memcpy(&mean, results->front().bytes.data(), sizeof(mean));
  EXPECT_NEAR(mean, 0.1, 1e-6);
}

TEST_F(InterpreterTest, RefusesOtherDialects) {
  EXPECT_THAT(refusal(R"(
    func.func @main(%a: tensor<1xi8>) -> tensor<1xi8> {
      %r = arith.addi %a, %a : tensor<1xi8>
      return %r : tensor<1xi8>
    })",
                      {bytes({1}, {1})}),
              HasSubstr("'arith.addi' op is not supported"));
}

TEST_F(InterpreterTest, RefusesFunctionWithoutBody) {
  EXPECT_THAT(refusal("func.func private @main()", {}),
              HasSubstr("exactly one block"));
}

TEST_F(InterpreterTest, RefusesHugeTensor) {
  EXPECT_THAT(refusal(R"(
    func.func @main(%a: tensor<1xi8>) -> tensor<99999999999xi8> {
      %r = lw.broadcast %a : (tensor<1xi8>) -> tensor<99999999999xi8>
      return %r : tensor<99999999999xi8>
    })",
                      {bytes({1}, {1})}),
              HasSubstr("too large for the reference interpreter"));
}

TEST_F(InterpreterTest, FoldsOnlyWhatIsConstantAndDoesNotGrow) {
  Operation *end = parse(R"(
    func.func @main(%a: tensor<2xi8>) -> (tensor<2xi8>, tensor<2xi8>, tensor<9000x2xi8>) {
      %c = arith.constant dense<[3, 4]> : tensor<2xi8>
      %square = lw.mul %c, %c : (tensor<2xi8>, tensor<2xi8>) -> tensor<2xi8>
      %scaled = lw.mul %c, %a : (tensor<2xi8>, tensor<2xi8>) -> tensor<2xi8>
      %many = lw.broadcast %c : (tensor<2xi8>) -> tensor<9000x2xi8>
      return %square, %scaled, %many : tensor<2xi8>, tensor<2xi8>, tensor<9000x2xi8>
    })")
                       .front()
                       .getTerminator();
  OpBuilder builder(&context);
  Value square = foldWithInterpreter(builder, end->getOperand(0));
  EXPECT_EQ(square, end->getOperand(0));
  auto constant = lw::ConstantBytes::get(square);
  ASSERT_TRUE(constant);
  EXPECT_THAT(constant->bytes().vec(), ElementsAre(9, 16));
  for (Value value : end->getOperands().drop_front())
    EXPECT_EQ(foldWithInterpreter(builder, value), value);
}

} // namespace
