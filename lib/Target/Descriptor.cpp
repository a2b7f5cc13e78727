//===- Descriptor.cpp - What an object tells the runtime ------------------===//

#include "lanewise/Target/Descriptor.h"

#include "lanewise/Target/EntryPoints.h"
#include "lanewise/Target/ModelInterface.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace lanewise {

// Every target is little-endian with 64-bit pointers, so it lays the runtime's
// structures out as this machine does.
static_assert(endianness::native == endianness::little && sizeof(void *) == 8);

namespace {

/// Lays out the descriptor, all but the offset of the entry.
class DescriptorWriter {
public:
  explicit DescriptorWriter(const ModelInterface &interface)
      : interface(interface), sizeSources(interface.getSizeSources()) {}

  std::string write(uint32_t cpuFeatures, uint32_t flags) {
    const auto &[inputs, outputs] = interface.signature;
    std::vector<lanewise_port> ports;
    for (auto [port, shape] : zip_equal(inputs, interface.entry.inputShapes))
      ports.push_back(makePort(port, shape));
    for (auto [port, shape] : zip_equal(outputs, interface.entry.outputShapes))
      ports.push_back(makePort(port, shape));
    std::vector<lanewise_port_layout> layouts(ports.size());
    for (auto [port, layout] : enumerate(layouts))
      layout.strided_axes = int32_t(interface.getStridedAxes(port));
    for (auto [layout, aliases] :
         zip(drop_begin(layouts, inputs.size()), interface.entry.aliases)) {
      layout.alias_count = aliases.size();
      layout.aliases = append<uint32_t>(to_vector_of<uint32_t>(aliases));
    }
    std::vector<std::string> names = interface.getSizeNames();
    std::vector<lanewise_condition> conditions;
    for (const SizeCondition &condition : interface.entry.conditions)
      conditions.push_back({makeFormula(condition.size), condition.isEquality,
                            appendString(condition.format(names))});
    std::vector<lanewise_state_run> runs;
    for (const auto &[offset, length, pattern] : interface.getStateRuns())
      runs.push_back({uint64_t(offset), uint64_t(length),
                      uint32_t(pattern.size()), appendString(pattern)});
    std::vector<lanewise_counted_axis> counted;
    for (auto [output, port] : enumerate(outputs))
      for (auto [axis, count] : port.counts)
        counted.push_back({uint32_t(output), uint32_t(axis), uint32_t(count)});
    lanewise_model model = {
        .abi_version = LANEWISE_ABI_VERSION,
        .name = appendString(interface.name),
        .cpu_features = cpuFeatures,
        .input_count = uint32_t(inputs.size()),
        .output_count = uint32_t(outputs.size()),
        .ports = append<lanewise_port>(ports),
        .workspace_terms = appendExtents(interface.entry.workspace),
        .workspace_term_count = uint32_t(interface.entry.workspace.size()),
        .flags = flags | LANEWISE_MODEL_LISTS_COUNTS,
        .layouts = append<lanewise_port_layout>(layouts),
        .condition_count = uint32_t(conditions.size()),
        .conditions = append<lanewise_condition>(conditions),
        .state_run_count = uint32_t(runs.size()),
        .state_runs = append<lanewise_state_run>(runs),
        .counted_axis_count = uint32_t(counted.size()),
        .counted_axes = append<lanewise_counted_axis>(counted)};
    std::memcpy(bytes.data(), &model, sizeof model);
    return bytes;
  }

private:
  template <typename T>
  lanewise_offset append(ArrayRef<T> items) {
    size_t offset = alignTo(bytes.size(), alignof(T));
    bytes.resize(offset);
    bytes.append(reinterpret_cast<const char *>(items.begin()),
                 reinterpret_cast<const char *>(items.end()));
    return offset;
  }

  lanewise_offset appendString(const std::string &text) {
    return append(ArrayRef(text.c_str(), text.size() + 1));
  }

  lanewise_extent makeFormula(const Size &size) {
    static_assert(int(Size::Op::Add) == LANEWISE_FORMULA_ADD &&
                  int(Size::Op::Multiply) == LANEWISE_FORMULA_MULTIPLY &&
                  int(Size::Op::Divide) == LANEWISE_FORMULA_DIVIDE &&
                  int(Size::Op::Minimum) == LANEWISE_FORMULA_MINIMUM &&
                  int(Size::Op::Maximum) == LANEWISE_FORMULA_MAXIMUM);
    auto add = [&](int64_t op, int64_t lhs, int64_t rhs) {
      auto [entry, isNew] = formulas.try_emplace({op, lhs, rhs});
      if (isNew)
        entry->second =
            -append<lanewise_formula>(lanewise_formula{op, lhs, rhs}) - 1;
      return entry->second;
    };
    return size.fold<lanewise_extent>(
        [&](int64_t number) {
          return number < 0 ? add(LANEWISE_FORMULA_NUMBER, number, 0) : number;
        },
        [&](unsigned symbol) {
          auto [entry, isNew] = symbols.try_emplace(symbol);
          if (isNew)
            entry->second = makeExtent({1, {symbol}});
          return entry->second;
        },
        [&](Size::Op op, int64_t lhs, int64_t rhs) {
          return add(int64_t(op), lhs, rhs);
        });
  }

  lanewise_extent makeExtent(const SizeProduct &product) {
    if (product.rest != 1)
      return makeFormula(product.getSize());
    if (product.sizes.empty())
      return product.factor;
    auto dimensions = map_to_vector(
        product.sizes, [&](unsigned size) { return sizeSources[size]; });
    return -append<lanewise_product>(
        lanewise_product{product.factor, uint32_t(dimensions.size()),
                         append<lanewise_input_dimension>(dimensions)});
  }

  lanewise_offset appendExtents(ArrayRef<SizeProduct> products) {
    return append<lanewise_extent>(map_to_vector(
        products, [&](const SizeProduct &p) { return makeExtent(p); }));
  }

  lanewise_port makePort(const Port &port, ArrayRef<SizeProduct> shape) {
    Quantization quantization = port.getQuantization();
    return {.name = appendString(port.name),
            .type = port.getStorage().code,
            .rank = int32_t(shape.size()),
            .shape = appendExtents(shape),
            .quantized_axis = quantization.axis.value_or(-1),
            .scale_count = uint32_t(quantization.scales.size()),
            .scales = append<float>(quantization.scales),
            .zero_points = append<int32_t>(quantization.zeroPoints)};
  }

  const ModelInterface &interface;
  std::vector<lanewise_input_dimension> sizeSources;
  std::map<unsigned, lanewise_extent> symbols;
  std::map<std::array<int64_t, 3>, lanewise_extent> formulas;
  std::string bytes = std::string(sizeof(lanewise_model), '\0');
};

} // namespace

/// Whether the code does more with floats than move them.
static bool computesFloats(const Module &module) {
  auto isFloat = [](const Value *value) {
    return value->getType()->isFPOrFPVectorTy();
  };
  for (const Function &function : module) {
    for (const Instruction &instruction : instructions(function)) {
      const auto *call = dyn_cast<CallInst>(&instruction);
      bool moves =
          call ? call->mayReadOrWriteMemory()
               : isa<LoadInst, StoreInst, BitCastInst, PHINode, SelectInst,
                     ShuffleVectorInst, InsertElementInst, ExtractElementInst,
                     InsertValueInst, ExtractValueInst>(instruction);
      if (!moves &&
          (isFloat(&instruction) || any_of(instruction.operands(), isFloat)))
        return true;
    }
  }
  return false;
}

void addDescriptor(Function &run, const ModelInterface &interface,
                   uint32_t cpuFeatures) {
  LLVMContext &context = run.getContext();
  std::string bytes = DescriptorWriter(interface).write(
      cpuFeatures,
      computesFloats(*run.getParent()) ? LANEWISE_MODEL_COMPUTES_FLOATS : 0);
  auto getBytes = [&](size_t begin, size_t end) {
    return ConstantDataArray::getString(
        context, StringRef(bytes).slice(begin, end), /*AddNull=*/false);
  };
  constexpr size_t entryField = offsetof(lanewise_model, entry);
  Constant *before = getBytes(0, entryField);
  Constant *after =
      getBytes(entryField + sizeof(lanewise_offset), bytes.size());

  Type *i32 = Type::getInt32Ty(context), *i64 = Type::getInt64Ty(context);
  auto *type = StructType::get(
      context, {before->getType(), i32, after->getType()}, /*isPacked=*/true);
  auto *descriptor = new GlobalVariable(
      *run.getParent(), type, /*isConstant=*/true, Function::ExternalLinkage,
      nullptr, interface.getDescriptorSymbol());
  descriptor->setAlignment(Align(alignof(lanewise_extent)));
  descriptor->setDSOLocal(true);
  Constant *entryOffset = ConstantExpr::getSub(
      ConstantExpr::getPtrToInt(createCheckedEntry(run, interface), i64),
      ConstantExpr::getPtrToInt(descriptor, i64));
  descriptor->setInitializer(ConstantStruct::get(
      type, {before, ConstantExpr::getTrunc(entryOffset, i32), after}));
}

} // namespace lanewise
