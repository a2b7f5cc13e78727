//===- Descriptor.cpp - What an object tells the runtime ------------------===//

#include "lanewise/Target/Descriptor.h"

#include "lanewise/Target/ModelInterface.h"

#include "llvm/IR/IRBuilder.h"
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

  std::string write(uint32_t cpuFeatures) {
    const auto &[inputs, outputs] = interface.signature;
    std::vector<lanewise_port> ports;
    for (auto [port, shape] : zip_equal(inputs, interface.entry.inputShapes))
      ports.push_back(makePort(port, shape));
    for (auto [port, shape] : zip_equal(outputs, interface.entry.outputShapes))
      ports.push_back(makePort(port, shape));
    lanewise_model model = {
        .abi_version = LANEWISE_ABI_VERSION,
        .name = appendString(interface.name),
        .cpu_features = cpuFeatures,
        .input_count = uint32_t(inputs.size()),
        .output_count = uint32_t(outputs.size()),
        .ports = append<lanewise_port>(ports),
        .workspace_terms = appendExtents(interface.entry.workspace),
        .workspace_term_count = uint32_t(interface.entry.workspace.size())};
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

  lanewise_extent makeExtent(const SizeProduct &product) {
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
  std::string bytes = std::string(sizeof(lanewise_model), '\0');
};

} // namespace

/// Creates the `lanewise_entry` that unpacks handles into `run`'s arguments.
static Function *createEntry(Function &run, const ModelInterface &interface) {
  IRBuilder<> builder(run.getContext());
  Type *pointer = builder.getPtrTy();
  Function *entry = Function::Create(
      FunctionType::get(builder.getVoidTy(), {pointer, pointer, pointer},
                        /*isVarArg=*/false),
      Function::InternalLinkage, interface.name + "_entry", run.getParent());
  builder.SetInsertPoint(BasicBlock::Create(run.getContext(), "", entry));
  Value *inputs = entry->getArg(0), *outputs = entry->getArg(1),
        *context = entry->getArg(2);

  SmallVector<Value *> arguments;
  auto pass = [&](Type *type, Value *base, uint64_t offset) {
    arguments.push_back(builder.CreateLoad(
        type, builder.CreatePtrAdd(base, builder.getInt64(offset))));
  };
  constexpr size_t handle = sizeof(lanewise_tensor);
  for (size_t i = 0; i < interface.signature.inputs.size(); ++i)
    pass(pointer, inputs, i * handle + offsetof(lanewise_tensor, data));
  for (size_t i = 0; i < interface.signature.outputs.size(); ++i)
    pass(pointer, outputs, i * handle + offsetof(lanewise_tensor, data));
  pass(pointer, context, offsetof(lanewise_context, workspace));
  for (auto [input, axis] : interface.getSizeSources())
    pass(builder.getInt64Ty(), inputs,
         input * handle + offsetof(lanewise_tensor, shape) +
             axis * sizeof(int64_t));

  CallInst *call = builder.CreateCall(&run, arguments);
  call->setTailCall();
  call->setIsNoInline();
  builder.CreateRetVoid();
  return entry;
}

void addDescriptor(Function &run, const ModelInterface &interface,
                   uint32_t cpuFeatures) {
  LLVMContext &context = run.getContext();
  std::string bytes = DescriptorWriter(interface).write(cpuFeatures);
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
      ConstantExpr::getPtrToInt(createEntry(run, interface), i64),
      ConstantExpr::getPtrToInt(descriptor, i64));
  descriptor->setInitializer(ConstantStruct::get(
      type, {before, ConstantExpr::getTrunc(entryOffset, i32), after}));
}

} // namespace lanewise
