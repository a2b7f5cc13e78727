//===- Seams.cpp - Joins two models into one ------------------------------===//

#include "Seams.h"

#include "lanewise/Dialect/LW/LWOps.h"
#include "lanewise/Dialect/LW/State.h"
#include "lanewise/Dialect/LW/Values.h"
#include "lanewise/Import/GraphBuilder.h"
#include "lanewise/Import/ImportedFunction.h"
#include "lanewise/Import/SourceGraph.h"
#include "lanewise/Support/SizeValues.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace lanewise {

std::vector<Port> getOwnOutputs(const Signature &signature) {
  return ArrayRef(signature.outputs)
      .take_front(signature.countOwnOutputs())
      .vec();
}

std::vector<Port> getGivenPorts(const Signature &signature) {
  std::vector<Port> ports = getOwnOutputs(signature);
  for (Port &port : ports)
    port.type = port.getCountedType();
  return ports;
}

/// Whether output `given` can feed input `taken`. A plain integer tensor fits a
/// quantized one of the same storage type, as a `.npy` file does.
static bool fits(const Port &given, const Port &taken) {
  Type from = given.type.getElementType(), to = taken.type.getElementType();
  return &given.getStorage() == &taken.getStorage() &&
         (!lw::isQuantized(from) || !lw::isQuantized(to) ||
          lw::haveSameElements(from, to)) &&
         llvm::equal(given.type.getShape(), taken.type.getShape(),
                     [](int64_t size, int64_t wanted) {
                       return size == wanted || ShapedType::isDynamic(wanted);
                     });
}

LogicalResult checkSeam(ArrayRef<Port> given, StringRef giver,
                        ArrayRef<Port> taken, StringRef taker,
                        Location location) {
  auto list = [](ArrayRef<Port> ports) {
    return "(" +
           llvm::join(llvm::map_to_vector(getNames(ports), quoteName), ", ") +
           ")";
  };
  if (given.size() != taken.size())
    return emitError(location)
           << giver << " gives " << given.size() << " " << list(given)
           << ", but " << taker << " takes " << taken.size() << " "
           << list(taken) << "; each output must feed one input";
  for (auto [output, input] : llvm::zip(given, taken))
    if (!fits(output, input))
      return emitError(location)
             << "output " << quoteName(output.name) << " of " << giver << " is "
             << output.describeType() << ", but input " << quoteName(input.name)
             << " of " << taker << " is " << input.describeType();
  return success();
}

FailureOr<Model> buildCounter(const Model &model, ArrayRef<Port> bounds) {
  OpBuilder position(model.file.getContext());
  ImportedFunction function(position, model.file);
  std::vector<Port> ports = getGivenPorts(model.signature);
  lw::GraphBuilder builder(position, model.file, &function.getSizes());
  for (auto [port, most] : llvm::zip(ports, bounds)) {
    lw::Tensor x(builder, function.addInput(port.name, port.type, model.file));
    for (auto [axis, bound] : llvm::enumerate(most.type.getShape())) {
      if (!port.type.isDynamicDim(axis) || ShapedType::isDynamic(bound))
        continue;
      Size length = x.extent(int64_t(axis));
      Sizes pads(2 * port.type.getRank(), 0);
      pads[port.type.getRank() + axis] = bound - length;
      // This cannot fail: the length is a new symbol with no other conditions.
      (void)builder.requireNonNegative(bound - length);
      x = x.padBy(pads).crop(
          int64_t(axis),
          {0, builder.takeCount(builder.fromSizes(builder.getI64Type(), length),
                                bound)});
    }
    function.addOutput(port.name, x);
  }
  Model counter{
      builder.hasFailed() ? nullptr : function.finish(), {}, model.file};
  if (!counter.module || failed(counter.check()))
    return failure();
  return counter;
}

/// Converts output `index` of a model to an input of `type`. Axes that have
/// counts are cut to their real lengths.
static Value adapt(ImplicitLocOpBuilder &builder, ValueRange outputs,
                   size_t index, const Port &port, RankedTensorType type) {
  Value tensor = outputs[index];
  if (lw::getTensorType(tensor).getElementType() != type.getElementType())
    tensor = lw::BitcastOp::create(
        builder, lw::getTensorType(tensor).clone(type.getElementType()),
        tensor);
  if (tensor.getType() == type)
    return tensor;
  SmallVector<Value> sizes;
  for (int64_t axis : llvm::seq(type.getRank())) {
    if (!type.isDynamicDim(axis))
      continue;
    sizes.push_back(builder.createOrFold<tensor::DimOp>(tensor, axis));
    if (auto count = port.counts.find(axis); count != port.counts.end())
      sizes.back() =
          createCount(builder, builder.getLoc(),
                      lw::IndexOp::create(builder, builder.getIndexType(),
                                          outputs[count->second]),
                      sizes.back());
  }
  SmallVector<Value> starts(type.getRank(),
                            arith::ConstantIndexOp::create(builder, 0));
  if (port.counts.empty())
    return lw::DynamicReshapeOp::create(builder, type, tensor, sizes);
  return lw::DynamicSliceOp::create(builder, type, tensor, starts, sizes,
                                    nullptr);
}

LogicalResult joinModels(Model giver, Model &taker, unsigned first) {
  func::FuncOp from = giver.getEntry(), to = taker.getEntry();
  MLIRContext *context = to.getContext();
  context->loadDialect<lw::LWDialect>();
  Block &body = to.front();
  Operation *exit = from.front().getTerminator();
  SmallVector<Value> results = exit->getOperands();
  exit->erase();
  ImplicitLocOpBuilder builder(giver.file, &body.front());
  body.getOperations().splice(body.begin(), from.front().getOperations());

  size_t fed = giver.signature.countOwnOutputs();
  for (auto [index, input] :
       llvm::enumerate(body.getArguments().slice(first, fed)))
    input.replaceAllUsesWith(adapt(builder, results, index,
                                   giver.signature.outputs[index],
                                   lw::getTensorType(input)));
  llvm::BitVector replaced(to.getNumArguments());
  replaced.set(first, first + fed);
  (void)to.eraseArguments(replaced);

  size_t inputs = giver.signature.inputs.size();
  for (auto [index, argument] : llvm::enumerate(from.getArguments())) {
    unsigned place = index < inputs ? first + index : to.getNumArguments();
    (void)to.insertArgument(place, argument.getType(),
                            from.getArgAttrDict(index), argument.getLoc());
    argument.replaceAllUsesWith(to.getArgument(place));
  }
  exit = body.getTerminator();
  for (size_t index :
       llvm::seq(giver.signature.outputs.size(), results.size())) {
    exit->insertOperands(exit->getNumOperands(), results[index]);
    (void)to.insertResult(to.getNumResults(), results[index].getType(),
                          from.getResultAttrDict(index));
  }
  return taker.check();
}

} // namespace lanewise
