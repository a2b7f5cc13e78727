//===- Cone.cpp - A value as a function that can be evaluated -------------===//

#include "Cone.h"

#include "Body.h"
#include "lanewise/Dialect/Kernel/ConstantReader.h"
#include "lanewise/Dialect/Kernel/ScalarSemantics.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace lanewise;

Column lanewise::toColumn(DenseElementsAttr values) {
  Column column;
  Type bits = IntegerType::get(values.getContext(),
                               getLaneWidth(values.getElementType()));
  for (const APInt &value : values.bitcast(bits).getValues<APInt>())
    column.push_back(value.getSExtValue());
  return column;
}

DenseElementsAttr lanewise::toAttribute(const Column &values, Type element,
                                        ArrayRef<int64_t> shape) {
  unsigned width = getLaneWidth(element);
  int64_t size = values.size();
  auto type = RankedTensorType::get(shape.empty() ? size : shape,
                                    withLaneWidth(element, width));
  auto bits = llvm::map_to_vector(values, [&](int64_t x) {
    return APInt(width, lwk::scalar::asUnsigned(x, width));
  });
  return DenseElementsAttr::get(type, bits).bitcast(element);
}

//===----------------------------------------------------------------------===//
// Channels
//===----------------------------------------------------------------------===//

static constexpr int64_t maxChannels = 1 << 13;

static lwk::DataOp getData(lwk::LoadOp load) {
  return lwk::getRootBuffer(load.getBuffer()).getDefiningOp<lwk::DataOp>();
}

std::optional<Channels> Channels::of(lwk::LoadOp load) {
  MemRefType type = load.getBuffer().getType();
  if (!getData(load) || load.getGuard() || !load.getIndices().empty() ||
      type.getElementType() != load.getType() ||
      getLaneWidth(load.getType()) % 8 != 0 || !type.hasStaticShape() ||
      type.getNumElements() > 8 * maxChannels)
    return std::nullopt;
  Channels channels;
  for (auto [dim, extent] : llvm::enumerate(lwk::getDomain(load))) {
    Channels one;
    one.extents[dim] = extent;
    if (load.getMap().isFunctionOfDim(dim) &&
        (extent <= 0 || extent > maxChannels || !channels.merge(one)))
      return std::nullopt;
  }
  return channels;
}

bool Channels::merge(const Channels &other) {
  extents.insert(other.extents.begin(), other.extents.end());
  return size() <= maxChannels;
}

size_t Channels::size() const {
  return llvm::product_of(llvm::make_second_range(extents), int64_t(1));
}

Column Channels::read(lwk::LoadOp load) const {
  SmallVector<int64_t> strides =
      computeStrides(load.getBuffer().getType().getShape());
  auto offsetAtOne = [&](unsigned dim) {
    SmallVector<int64_t> point(load.getMap().getNumDims());
    if (dim < point.size())
      point[dim] = 1;
    return linearize(load.getMap().compose(point), strides);
  };
  int64_t origin = offsetAtOne(load.getMap().getNumDims());
  Column offsets{origin};
  for (auto [dim, extent] : extents) {
    int64_t step = offsetAtOne(dim) - origin;
    offsets = repeat(offsets, extent, 1);
    for (auto [number, offset] : llvm::enumerate(offsets))
      offset += step * static_cast<int64_t>(number % extent);
  }

  lwk::ConstantReader reader(load);
  Column values;
  for (int64_t offset : offsets)
    values.push_back(reader.read(offset));
  return values;
}

Value Channels::build(LaneBuilder &b, const Column &values, Type type) const {
  if (llvm::all_equal(values))
    return b.bitcast(b.get(withLaneWidth(type, getLaneWidth(type)), values[0]),
                     type);
  Operation *user = &*b.getInsertionPoint();
  OpBuilder outside(user->getParentOfType<lwk::NestOp>());
  Value data = lwk::DataOp::create(
      outside, b.getLoc(),
      toAttribute(values, type,
                  llvm::to_vector(llvm::make_second_range(extents))));
  return lwk::LoadOp::create(
      b, data,
      AffineMap::getMultiDimMapWithTargets(
          lwk::getDomain(user).size(),
          llvm::to_vector(llvm::make_first_range(extents)), b.getContext()));
}

void lanewise::foldChannelConstants(Body &body) {
  body.forEach(
      [&](Operation *op) {
        // An extension is cheap, or free, and would only make the data larger.
        if (!isEvaluable(op) || isa<arith::ExtSIOp, arith::ExtUIOp>(op) ||
            getLaneWidth(op->getResult(0)) % 8 != 0)
          return;
        Value value = op->getResult(0);
        if (std::optional<Cone> cone = Cone::of(value, {})) {
          LaneBuilder b(op);
          const Channels &channels = cone->getChannels();
          body.replace(value, channels.build(b, cone->evaluate(channels, {}),
                                             value.getType()));
        }
      },
      /*backward=*/true);
}

//===----------------------------------------------------------------------===//
// Translation
//===----------------------------------------------------------------------===//

namespace {
struct Meaning {
  Program::Opcode opcode;
  int64_t immediate = 0;
  bool swapsOperands = false;
};
} // namespace

static Meaning getMeaning(arith::CmpIPredicate predicate) {
  using enum Program::Opcode;
  using enum arith::CmpIPredicate;
  if (predicate == eq || predicate == ne)
    return {predicate == eq ? Equal : NotEqual};
  auto is = [&](std::initializer_list<arith::CmpIPredicate> set) {
    return llvm::is_contained(set, predicate);
  };
  return {is({slt, sgt, ult, ugt}) ? Less : LessEqual, is({ult, ule, ugt, uge}),
          is({sgt, sge, ugt, uge})};
}

static Meaning getMeaning(arith::CmpFPredicate predicate) {
  int64_t orderings = 0;
  APFloat zero(0.0), one(1.0), nan = APFloat::getNaN(APFloat::IEEEdouble());
  for (const auto &[ordering, lhs, rhs] :
       {std::tuple(Program::IsEqual, zero, zero),
        std::tuple(Program::IsGreater, one, zero),
        std::tuple(Program::IsLess, zero, one),
        std::tuple(Program::IsUnordered, nan, zero)})
    if (arith::applyCmpPredicate(predicate, lhs, rhs))
      orderings |= ordering;
  return {Program::Opcode::CompareFloat, orderings};
}

static std::optional<Meaning> getMeaning(Operation *op) {
  using enum Program::Opcode;
  static const llvm::StringMap<Meaning> meanings = {
      {"arith.extsi", {Resize}},
      {"arith.trunci", {Resize}},
      {"arith.bitcast", {Resize}},
      {"arith.extui", {ExtendUnsigned}},
      {"arith.select", {Select}},
      {"arith.addi", {Add}},
      {"arith.subi", {Sub}},
      {"arith.muli", {Mul}},
      {"arith.divsi", {Div}},
      {"arith.divui", {Div, true}},
      {"math.absi", {Abs}},
      {"math.ctlz", {LeadingZeros}},
      {"arith.andi", {And}},
      {"arith.ori", {Or}},
      {"arith.xori", {Xor}},
      {"arith.shli", {ShiftLeft}},
      {"arith.shrsi", {ShiftRight}},
      {"arith.shrui", {ShiftRight, true}},
      {"arith.minsi", {Min}},
      {"arith.minui", {Min, true}},
      {"arith.maxsi", {Max}},
      {"arith.maxui", {Max, true}},
      {"arith.addf", {AddFloat}},
      {"arith.subf", {SubFloat}},
      {"arith.mulf", {MulFloat}},
      {"arith.divf", {DivFloat}},
      {"arith.negf", {NegFloat}},
      {"math.absf", {AbsFloat}},
      {"math.fma", {Fma}},
      {"math.sqrt", {Sqrt}},
      {"arith.minimumf", {MinFloat}},
      {"arith.maximumf", {MaxFloat}},
      {"arith.extf", {ResizeFloat}},
      {"arith.truncf", {ResizeFloat}},
      {"arith.sitofp", {ToFloat}},
      {"arith.uitofp", {ToFloat, true}},
      {"arith.fptosi", {ToInteger}},
      {"math.floor", {Floor}},
      {"math.ceil", {Ceil}},
      {"math.trunc", {Trunc}},
      {"math.round", {RoundFloat}},
      {"math.roundeven", {RoundFloat, true}},
      {"lwk.lookup", {Lookup}},
      {"lwk.div_round", {DivRound}},
      {"lwk.shift_round", {ShiftRound}},
      {"lwk.shift_sat", {ShiftSat}},
      {"lwk.join", {Join}}};
  return llvm::TypeSwitch<Operation *, std::optional<Meaning>>(op)
      .Case<arith::CmpIOp, arith::CmpFOp>(
          [](auto op) { return getMeaning(op.getPredicate()); })
      .Case([](lwk::RescaleOp op) {
        return Meaning{op.getRounding() == lwk::RescaleRounding::Double
                           ? RescaleDouble
                           : RescaleSingle};
      })
      .Case([](lwk::RoundOp op) {
        return Meaning{Round, op.getTies() == lwk::Ties::Even};
      })
      .Case(
          [](lwk::MulHighOp op) { return Meaning{MulHigh, op.getRounding()}; })
      .Case(
          [](lwk::NarrowOp op) { return Meaning{Narrow, op.getIsUnsigned()}; })
      .Case(
          [](lwk::AddSatOp op) { return Meaning{AddSat, op.getIsUnsigned()}; })
      .Case(
          [](lwk::SubSatOp op) { return Meaning{SubSat, op.getIsUnsigned()}; })
      .Case([](lwk::AbsDiffOp op) {
        return Meaning{AbsDiff, op.getIsUnsigned()};
      })
      .Default([](Operation *op) {
        auto entry = meanings.find(op->getName().getStringRef());
        return entry == meanings.end() ? std::nullopt
                                       : std::optional(entry->second);
      });
}

static bool isEvaluable(Type type) {
  return type.isF16() || type.isF32() || type.isF64() ||
         (type.isSignlessInteger() && getLaneWidth(type) <= 64);
}

bool lanewise::isEvaluable(Operation *op) {
  return op && getMeaning(op) && ::isEvaluable(op->getResult(0).getType()) &&
         llvm::all_of(op->getOperandTypes(),
                      [](Type type) { return ::isEvaluable(type); });
}

std::optional<unsigned> Cone::translate(Value value) {
  if (auto entry = positions.find(value); entry != positions.end())
    return entry->second;
  Program::Instruction instruction{Program::Opcode::Constant,
                                   getLaneWidth(value)};
  Operation *op = value.getDefiningOp();
  APFloat real(0.0);
  if (std::optional<int64_t> integer = matchInteger(value)) {
    instruction.immediate = *integer;
  } else if (matchPattern(value, m_ConstantFloat(&real))) {
    instruction.immediate = real.bitcastToAPInt().getSExtValue();
  } else if (auto load = dyn_cast_if_present<lwk::LoadOp>(op)) {
    std::optional<Channels> own = Channels::of(load);
    if (!own || !channels.merge(*own))
      return std::nullopt;
    instruction.opcode = Program::Opcode::Input;
    instruction.immediate = inputCount + loads.size();
    loads.push_back(load);
  } else if (lanewise::isEvaluable(op)) {
    for (Value operand : op->getOperands()) {
      std::optional<unsigned> position = translate(operand);
      if (!position)
        return std::nullopt;
      instruction.operands.push_back(*position);
    }
    Meaning meaning = *getMeaning(op);
    instruction.opcode = meaning.opcode;
    instruction.immediate = meaning.immediate;
    if (meaning.swapsOperands)
      std::ranges::reverse(instruction.operands);
    if (auto lookup = dyn_cast<lwk::LookupOp>(op))
      instruction.table = toColumn(cast<DenseElementsAttr>(lookup.getTable()));
    ops.push_back(op);
  } else {
    return std::nullopt;
  }
  program.instructions.push_back(std::move(instruction));
  return positions[value] = program.instructions.size() - 1;
}

std::optional<Cone> Cone::of(Value root, ArrayRef<Value> inputs) {
  Cone cone;
  for (Value input : inputs) {
    cone.positions[input] = cone.inputCount;
    cone.program.instructions.push_back(
        {Program::Opcode::Input,
         getLaneWidth(input),
         {},
         static_cast<int64_t>(cone.inputCount++)});
  }
  // Building a candidate can fold a truncation of an input into what that input
  // extends. So such sources must be known too: they are its low bits.
  for (auto [number, input] : llvm::enumerate(inputs))
    for (Operation *op = input.getDefiningOp();
         isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(op);
         op = op->getOperand(0).getDefiningOp()) {
      cone.positions.try_emplace(op->getOperand(0),
                                 cone.program.instructions.size());
      cone.program.instructions.push_back({Program::Opcode::Resize,
                                           getLaneWidth(op->getOperand(0)),
                                           {static_cast<unsigned>(number)}});
    }
  std::optional<unsigned> position = cone.translate(root);
  if (!position)
    return std::nullopt;
  // The root may be an input, and the last instruction gives the result.
  cone.program.instructions.resize(*position + 1);
  return cone;
}

Column Cone::evaluate(const Channels &all, std::vector<Column> inputs) const {
  size_t size = inputs.empty() ? all.size() : inputs.front().size();
  for (lwk::LoadOp load : loads)
    inputs.push_back(repeat(all.read(load), size / all.size(), 1));
  return program.run(inputs, size);
}

Column lanewise::evaluate(Value root, ArrayRef<Value> inputs,
                          const std::vector<Column> &columns,
                          const Channels &channels) {
  std::optional<Cone> cone = Cone::of(root, inputs);
  return cone ? cone->evaluate(channels, columns) : Column();
}
