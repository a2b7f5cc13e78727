//===- MutateTosa.cpp - Changes the tensors and ops of a .tosa file -------===//

#include "Mutate.h"

#include "TOSA_generated.h"
#include "llvm/ADT/STLForwardCompat.h"

namespace lanewise::fuzz {
namespace {
using namespace tosa_schema;

BlockT &getBlock(GraphT &graph) { return *graph.regions[0]->blocks[0]; }

std::unique_ptr<GraphT> unpack(llvm::StringRef file) {
  flatbuffers::Verifier verifier(file.bytes_begin(), file.size());
  if (!VerifyGraphBuffer(verifier))
    return nullptr;
  std::unique_ptr<GraphT> graph = UnPackGraph(file.data());
  if (graph->regions.empty() || graph->regions[0]->blocks.empty() ||
      getBlock(*graph).tensors.empty() || getBlock(*graph).operators.empty())
    return nullptr;
  // The schema lacks the kinds of options that have no fields.
  for (auto &region : graph->regions)
    for (auto &block : region->blocks)
      for (auto &op : block->operators)
        if (!op->options.value)
          op->options.Reset();
  return graph;
}

class Mutator {
public:
  Mutator(BlockT &block, Random &random) : block(block), random(random) {}

  void change();
  void append(BlockT &donor);

private:
  void changeOptions(OptionsUnion &options);
  void changeNames(std::vector<std::string> &names) {
    random.changeList(names, [&](const std::string &) {
      return random.pick(block.tensors)->name;
    });
  }
  void changeOneOf(std::initializer_list<std::vector<int32_t> *> lists) {
    random.changeIntegers(*random.pick(lists));
  }
  void changeAxis(int32_t &axis) { axis = int32_t(random.changeInteger(axis)); }
  /// The reader ignores bytes beyond the last element.
  void fitData(TensorT &tensor) {
    if (!tensor.data.empty())
      random.fitData(tensor.data, tensor.shape, sizeof(int64_t));
  }
  ElementType drawType() {
    return random.oneIn(8) ? ElementType::INT64
                           : ElementType(random.between(1, 9));
  }

  BlockT &block;
  Random &random;
};

void Mutator::changeOptions(OptionsUnion &options) {
  for (auto *own :
       {options.AsCONV2D(), options.AsCONV3D(), options.AsDEPTHWISE_CONV2D()})
    if (own)
      changeOneOf({&own->pad, &own->stride, &own->dilation});
  for (auto *own :
       {options.AsARGMAX(), options.AsREDUCE_MAX(), options.AsREDUCE_MIN()})
    if (own)
      changeAxis(own->axis);
  for (auto *own : {options.AsCONCAT(), options.AsREDUCE_ALL(),
                    options.AsREDUCE_ANY(), options.AsREDUCE_PRODUCT(),
                    options.AsREDUCE_SUM(), options.AsREVERSE()})
    if (own)
      changeAxis(own->axis);
  if (auto *own = options.AsAVG_POOL2D())
    changeOneOf({&own->kernel, &own->stride, &own->pad});
  if (auto *own = options.AsMAX_POOL2D())
    changeOneOf({&own->kernel, &own->stride, &own->pad});
  if (auto *own = options.AsTRANSPOSE_CONV2D())
    changeOneOf({&own->out_pad, &own->stride});
  if (auto *own = options.AsTRANSPOSE())
    changeOneOf({&own->permutation});
  if (auto *own = options.AsCLAMP())
    random.changeElement<float>(random.oneIn(2) ? own->low : own->high);
  if (auto *own = options.AsRESCALE())
    *random.pick({&own->scale32, &own->per_channel, &own->input_unsigned,
                  &own->output_unsigned}) ^= true;
}

void Mutator::change() {
  OperatorT &op = *random.pick(block.operators);
  TensorT &tensor = *random.pick(block.tensors);
  auto fit = [&](TensorT &changed) { fitData(changed); };
  switch (random.below(16)) {
  case 0:
    return changeNames(op.inputs);
  case 1:
    return changeNames(
        *random.pick({&op.outputs, &block.inputs, &block.outputs}));
  case 2:
    op.opcode = Opcode(random.below(llvm::to_underlying(Opcode::CUSTOM)));
    return op.options.Reset();
  case 3:
    tensor.type = drawType();
    return fitData(tensor);
  case 4:
  case 5:
    return changeTypeEverywhere(block.tensors, drawType(), random, fit);
  case 6:
  case 7:
    return changeSizeEverywhere(block.tensors, random, fit);
  case 8:
    random.changeIntegers(tensor.shape);
    return fitData(tensor);
  case 9:
  case 10:
    if (!block.shapes.empty())
      return random.changeElement<int64_t>(random.pick(block.shapes)->data);
    [[fallthrough]];
  case 11:
    return random.oneIn(2) ? random.changeElement<int32_t>(tensor.data)
                           : random.changeElement<int8_t>(tensor.data);
  default:
    return changeOptions(block.operators.back()->options);
  }
}

/// The donor's first input becomes one of the block's own tensors.
void Mutator::append(BlockT &donor) {
  if (donor.inputs.empty() || block.tensors.size() > 24)
    return;
  std::string joint = donor.inputs.front(),
              own = random.pick(block.tensors)->name,
              suffix = "_" + std::to_string(block.tensors.size());
  donor.inputs.erase(donor.inputs.begin());
  auto rename = [&](std::vector<std::string> &names) {
    for (std::string &name : names)
      name = name == joint ? own : name + suffix;
  };
  rename(donor.inputs);
  rename(donor.outputs);
  for (auto &op : donor.operators) {
    rename(op->inputs);
    rename(op->outputs);
  }
  for (auto &tensor : donor.tensors)
    tensor->name += suffix;
  for (auto &shape : donor.shapes)
    shape->name += suffix;
  moveToEnd(donor.tensors, block.tensors);
  moveToEnd(donor.shapes, block.shapes);
  moveToEnd(donor.operators, block.operators);
  moveToEnd(donor.inputs, block.inputs);
  moveToEnd(donor.outputs, block.outputs);
}

} // namespace

std::string mutateTosa(llvm::StringRef file, llvm::StringRef donor,
                       Random &random) {
  std::unique_ptr<GraphT> graph = unpack(file);
  if (!graph)
    return file.str();
  Mutator mutator(getBlock(*graph), random);
  if (auto other = random.oneIn(12) ? unpack(donor) : nullptr)
    mutator.append(getBlock(*other));
  else
    mutator.change();
  flatbuffers::FlatBufferBuilder builder;
  FinishGraphBuffer(builder, Graph::Pack(builder, graph.get()));
  return {builder.GetBufferPointer(),
          builder.GetBufferPointer() + builder.GetSize()};
}

} // namespace lanewise::fuzz
