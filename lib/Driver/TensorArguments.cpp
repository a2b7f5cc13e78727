//===- TensorArguments.cpp - Flags that give tensors their values ---------===//

#include "TensorArguments.h"

#include "Pictures.h"
#include "lanewise/Import/SourceGraph.h"
#include "lanewise/Support/Diagnostics.h"
#include "lanewise/Support/Files.h"
#include "lanewise/Support/Npy.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;

namespace lanewise {

/// If `argument` is "NAME=REST" with one of `names`, gives its index and REST.
/// A name may itself hold a '=', so the longest counts.
static std::optional<std::pair<size_t, StringRef>>
splitNamed(StringRef argument, ArrayRef<std::string> names) {
  std::optional<std::pair<size_t, StringRef>> found;
  for (auto [index, name] : llvm::enumerate(names))
    if (StringRef rest = argument;
        rest.consume_front(name) && rest.consume_front("=") &&
        (!found || rest.size() < found->second.size()))
      found = {index, rest};
  return found;
}

static std::string listNames(ArrayRef<std::string> names) {
  return names.empty() ? "none" : "'" + llvm::join(names, "', '") + "'";
}

/// Whether an '=' in `argument` belongs to the name of a file or folder.
static bool isPlainPath(StringRef argument) {
  return !argument.contains('=') || llvm::sys::fs::exists(argument) ||
         llvm::sys::fs::is_directory(llvm::sys::path::parent_path(argument));
}

FailureOr<std::vector<std::string>> assignFiles(ArrayRef<std::string> files,
                                                ArrayRef<std::string> names,
                                                StringRef flag, bool requireAll,
                                                Location model) {
  std::vector<std::string> paths(names.size());
  SmallVector<StringRef> unnamed;
  for (StringRef file : files) {
    auto named = splitNamed(file, names);
    if ((named ? named->second : file).empty())
      return emitError(model) << flag << " needs the path of a file";
    if (named && !paths[named->first].empty())
      return emitError(model)
             << flag << " names '" << names[named->first] << "' twice";
    if (named)
      paths[named->first] = named->second;
    else if (isPlainPath(file))
      unnamed.push_back(file);
    else
      return emitError(model) << flag << " names '" << file.split('=').first
                              << "', but the tensors are " << listNames(names);
  }
  bool mayOmit = !requireAll && unnamed.empty() && !files.empty();
  if (files.size() != names.size() && !mayOmit)
    return emitError(model)
           << "the model needs " << names.size() << " " << flag << " ("
           << listNames(names) << "), but got " << files.size();
  for (std::string &path : llvm::reverse(paths))
    if (path.empty() && !unnamed.empty())
      path = unnamed.pop_back_val();
  return paths;
}

FailureOr<TensorValue> readTensor(StringRef path, const Port &port,
                                  StringRef role) {
  MLIRContext &context = *port.type.getContext();
  Location location = getPathLocation(path, context);
  std::unique_ptr<llvm::MemoryBuffer> file = readFile(path, context);
  if (!file)
    return failure();
  bool holdsPicture = isPicture(file->getBuffer());
  auto value = diagnose(holdsPicture ? decodePicture(file->getBuffer(), port)
                                     : parseNpy(file->getBuffer(), context),
                        location);
  if (failed(value))
    return failure();

  const StorageType *got = StorageType::lookup(value->type.getElementType());
  if (got != &port.getStorage())
    return emitError(location)
           << "the elements have type " << got->name << ", but " << role << " '"
           << port.name << "' is " << port.describeType();
  if (failed(verifyCompatibleShape(value->type, port.type)))
    return emitError(location)
           << (holdsPicture ? "the picture" : "the array") << " has shape "
           << formatShape(value->type.getShape()) << ", but " << role << " '"
           << port.name << "' has shape " << formatShape(port.type.getShape())
           << (holdsPicture ? "; --image " + port.name + "=rgb takes any size"
                            : "");
  value->type = port.type.clone(value->type.getShape());
  return value;
}

DenseElementsAttr toConstant(const TensorValue &value) {
  const StorageType &storage =
      *StorageType::lookup(value.type.getElementType());
  auto type = value.type.clone(value.type.getShape(),
                               storage.getElementType(value.type.getContext()));
  if (storage.code == LANEWISE_BOOL)
    return DenseElementsAttr::get(type, llvm::to_vector_of<bool>(value.bytes));
  return DenseElementsAttr::getFromRawBuffer(type, value.bytes);
}

/// Parses "1,2,3" as the elements of `port`.
static FailureOr<DenseElementsAttr>
parseConstant(StringRef text, const Port &port, Location model) {
  const StorageType &storage = port.getStorage();
  Type element = storage.getElementType(model.getContext());
  SmallVector<Attribute> values;
  for (StringRef word : llvm::split(text, ',')) {
    double real;
    int64_t integer;
    unsigned bits = element.getIntOrFloatBitWidth();
    if (storage.kind == 'f' && llvm::to_float(word, real))
      values.push_back(FloatAttr::get(element, real));
    else if (storage.kind != 'f' && llvm::to_integer(word, integer, 10) &&
             (storage.kind == 'i' ? llvm::isIntN(bits, integer)
                                  : llvm::isUIntN(bits, integer)))
      values.push_back(IntegerAttr::get(element, integer));
    else
      return emitError(model) << "--constant: '" << word << "' is neither a "
                              << ".npy file nor a value of " << storage.name;
  }
  int64_t count = values.size();
  RankedTensorType type = port.type.clone(port.type.getShape(), element);
  if (type.getRank() == 1 && type.isDynamicDim(0))
    type = type.clone({count});
  if (!type.hasStaticShape() || type.getNumElements() != count)
    return emitError(model) << "--constant gives " << count << " values, but '"
                            << port.name << "' is " << port.describeType();
  return DenseElementsAttr::get(type, values);
}

FailureOr<std::vector<Port>> getPorts(ArrayRef<ModelInput> inputs,
                                      Location model) {
  std::vector<Port> ports;
  for (const ModelInput &input : inputs) {
    if (!StorageType::lookup(input.type.getElementType()))
      return emitError(model) << "input '" << input.name
                              << "' has the unsupported type " << input.type;
    ports.push_back({input.name, input.type});
  }
  return ports;
}

LogicalResult addConstants(const ModelFile &file,
                           ArrayRef<std::string> arguments,
                           ImportOptions &options, Location model) {
  FailureOr<DeclaredInputs> declared = file.listInputs(options);
  if (failed(declared))
    return failure();
  FailureOr<std::vector<Port>> ports = getPorts(declared->inputs, model);
  if (failed(ports))
    return failure();
  std::vector<std::string> names = getNames(*ports);
  for (StringRef argument : arguments) {
    auto named = splitNamed(argument, names);
    if (!named)
      return emitError(model)
             << "--constant " << argument << " must be "
             << "NAME=VALUE for an input: " << listNames(names);
    auto [index, text] = *named;
    Port &port = (*ports)[index];
    if (options.shapes.contains(port.name)) {
      FailureOr<RankedTensorType> pinned =
          pinInputType(port.name, port.type, options, model);
      if (failed(pinned))
        return failure();
      port.type = *pinned;
    }
    FailureOr<DenseElementsAttr> constant = failure();
    if (!text.ends_with(".npy"))
      constant = parseConstant(text, port, model);
    else if (auto value = readTensor(text, port, "input"); succeeded(value))
      constant = toConstant(*value);
    if (failed(constant))
      return failure();
    options.constants[names[index]] = *constant;
  }
  return success();
}

} // namespace lanewise
