//===- ReadTosa.cpp - From a .tosa file to MLIR's TOSA dialect ------------===//

#include "lanewise/Import/ReadTosa.h"

#include "Attributes.h"
#include "Elements.h"
#include "lanewise/Conversion/TosaToLW.h"
#include "lanewise/Import/GraphBuilder.h"
#include "lanewise/Import/SourceGraph.h"
#include "lanewise/Limits.h"
#include "lanewise/Target/Signature.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/STLForwardCompat.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/Path.h"

using namespace mlir;

namespace lanewise::tosa_file {
namespace {

/// Many tables of a FlatBuffer may share one name or constant. The totals of
/// names and of constants may each be this many times the file's size, which
/// bounds the time and memory that a small file can take.
constexpr size_t maxSharing = 64;

StringRef getText(const flatbuffers::String *text) {
  return text ? StringRef(text->c_str(), text->size()) : "";
}

/// Builds one block of the file as a function.
class BlockReader {
public:
  BlockReader(const schema::Block &block, StringRef file, ModuleOp module)
      : block(block), file(file), loc(module.getLoc()),
        builder(OpBuilder::atBlockEnd(module.getBody())) {}

  LogicalResult read(StringRef name);

private:
  LogicalResult checkNameBytes();
  LogicalResult listNames();
  LogicalResult checkOpcodes();
  LogicalResult readOperators();
  LogicalResult readOperator(const schema::Operator &op);
  FailureOr<Type> readType(StringRef name);
  FailureOr<ElementsAttr> readConstant(StringRef name, Type type);
  LogicalResult define(StringRef name, Value value);
  LogicalResult reportUndefined(StringRef name);
  Location locate(StringRef name) {
    return NameLoc::get(builder.getStringAttr(name), loc);
  }
  Location locate(const schema::Operator &op) {
    auto outputs = getList(op.outputs());
    return outputs.empty() ? loc : locate(getText(*outputs.begin()));
  }

  const schema::Block &block;
  StringRef file;
  Location loc;
  OpBuilder builder;
  llvm::StringMap<const schema::Tensor *> tensors;
  llvm::StringMap<const schema::Shape *> shapes;
  llvm::StringMap<Value> values;
  size_t constantBytes = 0;
};

std::string getOpName(const schema::Operator &op) {
  StringRef name = schema::EnumNameOpcode(op.opcode());
  return name.empty() ? "op_" + llvm::utostr(llvm::to_underlying(op.opcode()))
                      : name.lower();
}

/// Many tables may point at one long name, and each use of it takes time.
LogicalResult BlockReader::checkNameBytes() {
  size_t total = 0;
  auto fits = [&](const flatbuffers::String *name) {
    return (total += getText(name).size() + 1) <= maxSharing * file.size();
  };
  auto allFit = [&](auto *names) { return llvm::all_of(getList(names), fits); };
  auto ownFits = [&](auto *table) { return fits(table->name()); };
  if (allFit(block.inputs()) && allFit(block.outputs()) &&
      llvm::all_of(getList(block.tensors()), ownFits) &&
      llvm::all_of(getList(block.shapes()), ownFits) &&
      llvm::all_of(getList(block.operators()), [&](const schema::Operator *op) {
        return allFit(op->inputs()) && allFit(op->outputs());
      }))
    return success();
  return emitError(loc, "the model's names would be far larger than its file");
}

LogicalResult BlockReader::listNames() {
  auto refuse = [&](const flatbuffers::String *name) {
    return emitError(locate(getText(name)), "two tensors have this name");
  };
  for (const schema::Tensor *tensor : getList(block.tensors()))
    if (!tensors.try_emplace(getText(tensor->name()), tensor).second)
      return refuse(tensor->name());
  for (const schema::Shape *shape : getList(block.shapes()))
    if (tensors.contains(getText(shape->name())) ||
        !shapes.try_emplace(getText(shape->name()), shape).second)
      return refuse(shape->name());
  return success();
}

/// Reports each kind of op once.
LogicalResult BlockReader::checkOpcodes() {
  llvm::StringSet<> seen = {"const_shape"};
  for (const SupportedOp &op : getSupportedTosaOps())
    seen.insert(op.name);
  bool isComplete = true;
  for (const schema::Operator *op : getList(block.operators())) {
    if (!seen.insert(getOpName(*op)).second)
      continue;
    emitError(locate(*op)) << "'tosa." << getOpName(*op)
                           << "' is not supported";
    isComplete = false;
  }
  return success(isComplete);
}

FailureOr<Type> BlockReader::readType(StringRef name) {
  auto refuse = [&](const Twine &reason) {
    return emitError(locate(name), reason);
  };
  if (const schema::Shape *shape = shapes.lookup(name)) {
    // A padding has two numbers for each axis.
    if (shape->rank() > 2 * lw::kMaxRank)
      return refuse("a shape of " + Twine(shape->rank()) +
                    " sizes is too long");
    return Type(builder.getType<tosa::shapeType>(shape->rank()));
  }
  const schema::Tensor *tensor = tensors.lookup(name);
  if (!tensor)
    return refuse("the file has no tensor of this name");
  if (tensor->is_variable())
    return refuse("variables are not supported");
  if (tensor->is_unranked())
    return refuse("a tensor without a rank is not supported");
  if (tensor->scale_type() != schema::ElementType::UNKNOWN)
    return refuse("scales for blocks are not supported");
  if (llvm::range_size(getList(tensor->shape())) > lw::kMaxRank)
    return refuse("a tensor has at most " + Twine(lw::kMaxRank) + " axes");
  lw::Shape shape(getList(tensor->shape())), least = shape;
  llvm::replace(least, -1, 1);
  if (!lw::isWithinLimits(least))
    return refuse("a size is negative, or the tensor is too large");
  llvm::replace(shape, int64_t{-1}, ShapedType::kDynamic);
  FailureOr<Type> element = readElementType(tensor->type(), locate(name));
  if (failed(element))
    return failure();
  return Type(RankedTensorType::get(shape, *element));
}

FailureOr<ElementsAttr> BlockReader::readConstant(StringRef name, Type type) {
  if (auto shape = dyn_cast<tosa::shapeType>(type))
    return readElements(
        RankedTensorType::get(shape.getRank(), builder.getIndexType()),
        getBytes(shapes.at(name)->data()), locate(name));
  if (!cast<RankedTensorType>(type).hasStaticShape())
    return emitError(locate(name), "a constant has an open dimension");
  const schema::Tensor &tensor = *tensors.at(name);
  StringRef bytes = tensor.offset() > 1
                        ? file.substr(tensor.offset(), tensor.size())
                        : getBytes(tensor.data());
  // Tensors may share their bytes, and each gets a copy.
  if ((constantBytes += bytes.size()) > maxSharing * file.size())
    return emitError(locate(name), kTooManyConstants);
  return readElements(cast<RankedTensorType>(type), bytes, locate(name));
}

LogicalResult BlockReader::define(StringRef name, Value value) {
  if (!values.try_emplace(name, value).second)
    return emitError(locate(name), "the tensor is written twice");
  return success();
}

LogicalResult BlockReader::reportUndefined(StringRef name) {
  return emitError(locate(name),
                   "the tensor is no input, and no op can compute it");
}

LogicalResult BlockReader::readOperator(const schema::Operator &op) {
  OperationState state(locate(op), "tosa." + getOpName(op));
  if (llvm::range_size(getList(op.outputs())) != 1)
    return emitError(state.location)
           << "'" << state.name << "' must have one output";
  StringRef output = getText(op.outputs()->Get(0));
  FailureOr<Type> type = readType(output);
  if (failed(type))
    return failure();
  bool isShape = op.opcode() == schema::Opcode::CONST_SHAPE;
  if (isShape != isa<tosa::shapeType>(*type))
    return emitError(state.location) << "'" << state.name << "' must give a "
                                     << (isShape ? "shape" : "tensor");
  state.addTypes(*type);
  for (const flatbuffers::String *input : getList(op.inputs()))
    state.addOperands(values.at(getText(input)));
  if (isShape || op.opcode() == schema::Opcode::CONST) {
    FailureOr<ElementsAttr> elements = readConstant(output, *type);
    if (failed(elements))
      return failure();
    state.addAttribute("values", *elements);
  }
  if (failed(readAttributes(op, state)))
    return failure();
  Operation *built = builder.create(state);
  if (failed(verify(built)))
    return failure();
  return define(output, built->getResult(0));
}

/// The file may list an op before those whose results it takes.
LogicalResult BlockReader::readOperators() {
  struct Pending {
    const schema::Operator *op;
    /// How many of its first inputs are known to be there.
    unsigned found = 0;
  };
  llvm::MapVector<StringRef, SmallVector<Pending, 1>> waiting;
  for (const schema::Operator *listed : getList(block.operators())) {
    SmallVector<Pending> stack = {{listed}};
    while (!stack.empty()) {
      auto [op, found] = stack.pop_back_val();
      unsigned count = llvm::range_size(getList(op->inputs()));
      while (found < count &&
             values.contains(getText(op->inputs()->Get(found))))
        ++found;
      if (found < count) {
        waiting[getText(op->inputs()->Get(found))].push_back({op, found});
        continue;
      }
      if (failed(readOperator(*op)))
        return failure();
      stack.append(waiting.lookup(getText(op->outputs()->Get(0))));
    }
  }
  for (StringRef name : llvm::make_first_range(waiting))
    if (!values.contains(name))
      return reportUndefined(name);
  return success();
}

LogicalResult BlockReader::read(StringRef name) {
  auto inputs = getList(block.inputs()), outputs = getList(block.outputs());
  if (failed(checkFileCount(llvm::range_size(getList(block.operators())),
                            lw::kMaxOps, "ops", loc)) ||
      failed(checkFileCount(llvm::range_size(inputs), lw::kMaxPorts, "inputs",
                            loc)) ||
      failed(checkFileCount(llvm::range_size(outputs), lw::kMaxPorts, "outputs",
                            loc)) ||
      failed(checkNameBytes()) || failed(checkOpcodes()) || failed(listNames()))
    return failure();

  auto function =
      func::FuncOp::create(builder, loc, name, builder.getFunctionType({}, {}));
  Block *body = function.addEntryBlock();
  builder.setInsertionPointToEnd(body);
  for (StringRef input : llvm::map_range(inputs, getText)) {
    FailureOr<Type> type = readType(input);
    if (failed(type) ||
        failed(define(input, body->addArgument(*type, locate(input)))))
      return failure();
  }
  if (failed(readOperators()))
    return failure();
  SmallVector<Value> results;
  for (StringRef output : llvm::map_range(outputs, getText))
    if (!results.emplace_back(values.lookup(output)))
      return reportUndefined(output);
  func::ReturnOp::create(builder, loc, results);

  auto getAttributes = [&](const flatbuffers::String *port) -> Attribute {
    return builder.getDictionaryAttr(NamedAttribute(
        Signature::nameAttr, builder.getStringAttr(getText(port))));
  };
  function.setType(
      builder.getFunctionType(body->getArgumentTypes(), ValueRange(results)));
  function.setAllArgAttrs(llvm::map_to_vector(inputs, getAttributes));
  function.setAllResultAttrs(llvm::map_to_vector(outputs, getAttributes));
  return success();
}

/// The first block of the region that is named `entry`. Without that name, of
/// the one named "main", or else of the first.
FailureOr<const schema::Block *> selectBlock(const schema::Graph &graph,
                                             StringRef entry, Location loc) {
  const schema::Region *chosen = nullptr;
  for (const schema::Region *region : getList(graph.regions()))
    if (getText(region->name()) == (entry.empty() ? "main" : entry) ||
        (entry.empty() && !chosen))
      chosen = region;
  if (chosen && !getList(chosen->blocks()).empty())
    return chosen->blocks()->Get(0);
  return emitError(loc) << "the file has no graph"
                        << (entry.empty() ? "" : " named " + quoteName(entry));
}

} // namespace
} // namespace lanewise::tosa_file

bool lanewise::isTosaFile(llvm::MemoryBufferRef file) {
  StringRef bytes = file.getBuffer();
  // A text file may have the identifier at the same place, in a comment. But
  // its first four bytes are then no valid offset into the file.
  return (bytes.substr(4, 4) == tosa_file::schema::GraphIdentifier() &&
          llvm::support::endian::read32le(bytes.data()) < bytes.size()) ||
         llvm::sys::path::extension(file.getBufferIdentifier())
             .equals_insensitive(".tosa");
}

OwningOpRef<ModuleOp> lanewise::readTosaFile(llvm::MemoryBufferRef file,
                                             MLIRContext &context,
                                             StringRef entry) {
  using namespace tosa_file;
  Location loc = getFileLocation(file, context);
  StringRef bytes = file.getBuffer();
  // Data beyond a FlatBuffer's size limit is reached by file offsets only.
  flatbuffers::Verifier verifier(
      bytes.bytes_begin(),
      std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1));
  if (bytes.substr(4, 4) != schema::GraphIdentifier()) {
    emitDamagedFile("TOSA", loc) << ": it lacks the identifier 'TOSA'";
    return {};
  }
  if (!schema::VerifyGraphBuffer(verifier)) {
    // Versions before 1.0 have other tables, so they fail here too.
    emitDamagedFile("TOSA", loc) << ", or older than TOSA 1.0";
    return {};
  }
  const schema::Graph &graph = *schema::GetGraph(bytes.data());
  if (graph.version()->first() != 1) {
    emitError(loc) << "TOSA " << graph.version()->first() << "."
                   << graph.version()->second()
                   << " is not supported; export the model as TOSA 1.0";
    return {};
  }
  FailureOr<const schema::Block *> block = selectBlock(graph, entry, loc);
  if (failed(block))
    return {};
  context.loadDialect<func::FuncDialect, tosa::TosaDialect>();
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  if (failed(BlockReader(**block, bytes, *module)
                 .read(entry.empty() ? "main" : entry)))
    return {};
  return module;
}
