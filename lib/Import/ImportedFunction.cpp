//===- ImportedFunction.cpp - The function that importers fill ------------===//

#include "lanewise/Import/ImportedFunction.h"

#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Dialect/LW/LWOps.h"
#include "lanewise/Dialect/LW/State.h"
#include "lanewise/Dialect/LW/Values.h"
#include "lanewise/Import/GraphBuilder.h"
#include "lanewise/Import/SourceGraph.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace lanewise {

static func::FuncOp addEntry(OpBuilder &builder, ModuleOp module) {
  builder.setInsertionPointToEnd(module.getBody());
  auto function = func::FuncOp::create(builder, module.getLoc(), "main",
                                       builder.getFunctionType({}, {}));
  builder.setInsertionPointToEnd(function.addEntryBlock());
  return function;
}

ImportedFunction::ImportedFunction(OpBuilder &builder, Location file)
    : module(ModuleOp::create(file)), function(addEntry(builder, *module)),
      sizes(getBody()) {}

DictionaryAttr ImportedFunction::getNameAttr(StringRef name) {
  Builder builder(function.getContext());
  return builder.getDictionaryAttr(
      builder.getNamedAttr("lw.name", builder.getStringAttr(name)));
}

Value ImportedFunction::addInput(StringRef name, Type type, Location loc,
                                 const ImportOptions &options) {
  inputNames.push_back(getNameAttr(name));
  Value input = getBody().addArgument(type, loc);
  auto bounds = options.bounds.find(name.str());
  sizes.addInput(input, name,
                 bounds == options.bounds.end() ? std::map<unsigned, Interval>()
                                                : bounds->second);
  return input;
}

/// Real zeros, as stored values.
static DenseElementsAttr getZeros(RankedTensorType type) {
  Type storage = lw::getStorageType(type);
  if (lw::isFloat(type))
    return cast<DenseElementsAttr>(
        Builder(type.getContext()).getZeroAttr(type));
  return DenseElementsAttr::get(
      type.clone(storage),
      APInt(64, lw::getZeroPoint(type)).trunc(storage.getIntOrFloatBitWidth()));
}

BlockArgument ImportedFunction::addState(RankedTensorType type, Location loc,
                                         Value initial) {
  BlockArgument state = getBody().addArgument(type, loc);
  auto first = initial ? dyn_cast<DenseElementsAttr>(
                             initial.getDefiningOp<lw::ConstantOp>().getValue())
                       : getZeros(type);
  if (!first)
    first = DenseElementsAttr::getFromRawBuffer(
        type.clone(lw::getStorageType(type)),
        lw::ConstantBytes::get(initial)->bytes());
  states[state] = {first, nullptr};
  return state;
}

void ImportedFunction::setNextState(BlockArgument state, Value next) {
  states[state].next = next;
}

void ImportedFunction::addOutput(StringRef name, Value value) {
  outputNames.push_back(getNameAttr(name));
  outputs.push_back(value);
}

LogicalResult ImportedFunction::addCounts() {
  std::map<Size, int64_t, Size::Order> known;
  for (size_t index : llvm::seq(outputs.size())) {
    lw::GraphBuilder builder(OpBuilder::atBlockEnd(&getBody()),
                             outputs[index].getLoc(), &sizes);
    lw::Tensor output(builder, outputs[index]);
    SmallVector<int64_t> counts(output.rank(), -1);
    Sizes pads(2 * counts.size(), 0);
    for (auto [axis, size] : llvm::enumerate(output.sizes())) {
      if (!sizes.getFacts().dependsOnData(size))
        continue;
      pads[counts.size() + axis] = sizes.getFacts().getMost(size) - size;
      auto [count, isNew] = known.try_emplace(size, outputs.size());
      counts[axis] = count->second;
      if (!isNew)
        continue;
      bool isFirst = llvm::count(counts, -1) + 1 == output.rank();
      addOutput(
          outputNames[index].getAs<StringAttr>("lw.name").str() + "_count" +
              (isFirst ? "" : std::to_string(axis)),
          builder.fromSizes(builder.getI64Type(), size, /*isList=*/false));
    }
    if (llvm::count(counts, -1) == output.rank())
      continue;
    outputs[index] = output.padBy(pads);
    if (builder.hasFailed())
      return failure();
    NamedAttrList attributes(outputNames[index]);
    attributes.set(lw::countsAttrName, builder.getDenseI64ArrayAttr(counts));
    outputNames[index] = attributes.getDictionary(function.getContext());
  }
  return success();
}

OwningOpRef<ModuleOp> ImportedFunction::finish() {
  if (failed(addCounts()))
    return nullptr;
  auto builder = OpBuilder::atBlockEnd(&getBody());
  SmallVector<BlockArgument> unchanged;
  for (auto [argument, state] : states) {
    if (!state.next) {
      unchanged.push_back(argument);
      continue;
    }
    inputNames.push_back(lw::describeState(state.first));
    outputNames.push_back(lw::describeState(builder.getUnitAttr()));
    outputs.push_back(state.next);
  }
  auto exit = func::ReturnOp::create(builder, function.getLoc(), outputs);
  builder.setInsertionPointToStart(&getBody());
  for (BlockArgument state : unchanged) {
    state.replaceAllUsesWith(lw::ConstantOp::create(
        builder, state.getLoc(), state.getType(), states[state].first));
    getBody().eraseArgument(state.getArgNumber());
  }
  sizes.finish();
  eraseUnusedOps(getBody());
  function.setType(builder.getFunctionType(getBody().getArgumentTypes(),
                                           exit.getOperandTypes()));
  function.setAllArgAttrs(inputNames);
  function.setAllResultAttrs(outputNames);
  return std::move(module);
}

void eraseUnusedOps(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (isOpTriviallyDead(&op)) {
      op.erase();
      continue;
    }
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        eraseUnusedOps(inner);
  }
}

/// The index of the port `name` among the first `count`.
static FailureOr<unsigned> findPort(ArrayAttr ports, unsigned count,
                                    StringRef name, StringRef role,
                                    Location file) {
  for (unsigned i = 0; ports && i < count; ++i)
    if (auto own = cast<DictionaryAttr>(ports[i]).getAs<StringAttr>("lw.name");
        own && own == name)
      return i;
  return emitError(file) << "--state: the model has no " << role << " "
                         << quoteName(name) << " that is not state already";
}

/// Updates the results' `lw.counts` after result `erased` has been removed.
static void renumberCounts(func::FuncOp entry, int64_t erased) {
  for (unsigned result : llvm::seq(entry.getNumResults())) {
    auto old = entry.getResultAttrOfType<DenseI64ArrayAttr>(result,
                                                            lw::countsAttrName);
    if (!old)
      continue;
    auto counts = llvm::map_to_vector(old.asArrayRef(), [&](int64_t count) {
      return count == erased ? -1 : count - (count > erased);
    });
    entry.setResultAttr(result, lw::countsAttrName,
                        DenseI64ArrayAttr::get(entry.getContext(), counts));
  }
}

LogicalResult tieStates(func::FuncOp entry, const ImportOptions &options,
                        Location file) {
  for (const auto &[inputName, outputName] : options.states) {
    unsigned count = lw::countStates(entry);
    FailureOr<unsigned> input =
        findPort(entry.getArgAttrsAttr(), entry.getNumArguments() - count,
                 inputName, "input", file);
    if (failed(input))
      return failure();
    FailureOr<unsigned> output =
        findPort(entry.getResAttrsAttr(), entry.getNumResults() - count,
                 outputName, "output", file);
    if (failed(output))
      return failure();
    BlockArgument old = entry.getArgument(*input);
    RankedTensorType type = lw::getTensorType(old);
    if (!type.hasStaticShape())
      return emitError(file) << "--state needs a fixed shape, but input "
                             << quoteName(inputName)
                             << " has open sizes; a cache that grows can stay "
                                "an input and an output";
    if (type != entry.getResultTypes()[*output] || lw::getQuantizedAxis(type))
      return emitError(file) << "--state needs one fixed type, but input "
                             << quoteName(inputName) << " is a " << type
                             << " and output " << quoteName(outputName) << " a "
                             << entry.getResultTypes()[*output];

    Builder builder(entry);
    (void)entry.insertArgument(entry.getNumArguments(), type,
                               lw::describeState(getZeros(type)), old.getLoc());
    old.replaceAllUsesWith(entry.getArguments().back());
    (void)entry.eraseArgument(*input);
    Operation *exit = entry.front().getTerminator();
    exit->insertOperands(exit->getNumOperands(), exit->getOperand(*output));
    exit->eraseOperand(*output);
    (void)entry.insertResult(entry.getNumResults(), type,
                             lw::describeState(builder.getUnitAttr()));
    (void)entry.eraseResult(*output);
    renumberCounts(entry, *output);
  }
  return success();
}

} // namespace lanewise
