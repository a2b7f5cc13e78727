//===- ModelFile.cpp - Verifies a .tflite file and reads its wiring -------===//

#include "ModelFile.h"

#include "lanewise/Limits.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLForwardCompat.h"

#include <set>

using namespace mlir;

namespace lanewise::tflite {

constexpr unsigned schemaVersion = 3;

template <typename T>
static unsigned sizeOf(const flatbuffers::Vector<T> *vector) {
  return vector ? vector->size() : 0;
}

static InFlightDiagnostic emitDamaged(Location loc) {
  return emitDamagedFile("TFLite", loc) << ": ";
}

/// Data beyond a FlatBuffer's size limit is reached by file offsets only.
static flatbuffers::Verifier makeVerifier(StringRef bytes) {
  return {bytes.bytes_begin(),
          std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1)};
}

/// Null if the file has no signature.
static FailureOr<const schema::Signature *>
selectSignature(const schema::Model &model, StringRef entry, Location loc) {
  SmallVector<std::string> names;
  unsigned count = sizeOf(model.signatures());
  if (count == 0 && entry.empty())
    return nullptr;
  for (unsigned i = 0; i < count; ++i) {
    const schema::Signature *signature = model.signatures()->Get(i);
    std::string name = flatbuffers::GetString(signature->name());
    if (entry.empty() ? count == 1 : name == entry)
      return signature;
    names.push_back(quoteName(name));
  }
  InFlightDiagnostic error = emitError(loc);
  if (entry.empty())
    error << "the model has several signatures";
  else
    error << "the model has no signature " << quoteName(entry);
  if (count != 0)
    error << "; choose with --entry among " << names;
  return error;
}

FailureOr<ModelFile> ModelFile::open(llvm::MemoryBufferRef buffer,
                                     StringRef entry, Location loc) {
  if (failed(checkIsDownloaded(buffer, loc)))
    return failure();
  ModelFile file(buffer.getBuffer());
  if (file.bytes.substr(4, 4) != schema::ModelIdentifier())
    return emitDamaged(loc) << "it lacks the identifier 'TFL3'";
  flatbuffers::Verifier verifier = makeVerifier(file.bytes);
  if (!schema::VerifyModelBuffer(verifier))
    return emitDamaged(loc)
           << "its tables do not fit in its " << file.bytes.size() << " bytes";
  file.model = schema::GetModel(file.bytes.data());
  if (file.model->version() != schemaVersion)
    return emitError(loc) << "TFLite schema version " << file.model->version()
                          << " is not supported; only " << schemaVersion
                          << " is";

  auto signature = selectSignature(*file.model, entry, loc);
  if (failed(signature))
    return failure();
  if (failed(file.readSubgraph(*signature ? (*signature)->subgraph() : 0,
                               *signature, loc)))
    return failure();
  return file;
}

FailureOr<ModelFile> ModelFile::openSubgraph(int64_t index,
                                             Location loc) const {
  ModelFile file(bytes);
  file.model = model;
  if (failed(file.readSubgraph(index, nullptr, loc)))
    return failure();
  return file;
}

LogicalResult ModelFile::readSubgraph(int64_t index,
                                      const schema::Signature *signature,
                                      Location loc) {
  if (index < 0 || index >= sizeOf(model->subgraphs()))
    return emitDamaged(loc) << "there is no subgraph " << index;
  subgraph = model->subgraphs()->Get(index);
  return failure(failed(checkSize(signature, loc)) ||
                 failed(readTensors(loc)) ||
                 failed(readNames(signature, loc)) || failed(readNodes(loc)));
}

/// The total length of the lists and names that the importer reads. Any number
/// of tables may point to one list, so the file's size does not bound it.
static uint64_t countListed(const schema::Model &model,
                            const schema::Subgraph &subgraph,
                            const schema::Signature *signature) {
  uint64_t count = 0;
  auto add = [&](const auto *...lists) { ((count += sizeOf(lists)), ...); };
  auto forEach = [](const auto *tables, auto visit) {
    for (unsigned i = 0; i < sizeOf(tables); ++i)
      visit(*tables->Get(i));
  };
  forEach(subgraph.tensors(), [&](const schema::Tensor &tensor) {
    add(tensor.name(), tensor.shape(), tensor.shape_signature());
    if (const schema::Quantization *parameters = tensor.quantization())
      add(parameters->scales(), parameters->zero_points());
  });
  forEach(subgraph.operators(), [&](const schema::Operator &op) {
    add(op.inputs(), op.outputs(), op.intermediates(), op.custom_options());
    if (op.code_index() < sizeOf(model.operator_codes()))
      add(model.operator_codes()->Get(op.code_index())->custom_name());
  });
  if (signature)
    for (const auto *ports : {signature->inputs(), signature->outputs()})
      forEach(ports,
              [&](const schema::NamedTensor &port) { add(port.name()); });
  return count;
}

LogicalResult ModelFile::checkSize(const schema::Signature *signature,
                                   Location loc) const {
  if (failed(checkFileCount(sizeOf(subgraph->operators()), lw::kMaxOps, "ops",
                            loc)) ||
      failed(checkFileCount(sizeOf(subgraph->inputs()), lw::kMaxPorts, "inputs",
                            loc)) ||
      failed(checkFileCount(sizeOf(subgraph->outputs()), lw::kMaxPorts,
                            "outputs", loc)))
    return failure();
  if (countListed(*model, *subgraph, signature) >
      lw::kMaxExpandedElements + bytes.size())
    return emitDamaged(loc) << "its lists and names are longer than the file";
  return success();
}

/// Appends the tensors that are present, which must be among the graph's.
static LogicalResult readIndices(const flatbuffers::Vector<int32_t> *indices,
                                 const SourceGraph &graph, bool mayBeAbsent,
                                 SmallVector<unsigned> &tensors, Location loc) {
  for (int64_t index : toIntegers(indices)) {
    if (index == -1 && mayBeAbsent)
      continue;
    if (index < 0 || index >= std::ssize(graph.tensorNames))
      return emitDamaged(loc) << "there is no tensor " << index;
    tensors.push_back(index);
  }
  return success();
}

LogicalResult ModelFile::readTensors(Location loc) {
  for (unsigned i = 0; i < sizeOf(subgraph->tensors()); ++i) {
    const schema::Tensor &tensor = getTensor(i);
    std::string name = flatbuffers::GetString(tensor.name());
    graph.tensorNames.push_back(name.empty() ? "tensor" + std::to_string(i)
                                             : name);
    StringRef &data = contents.emplace_back();
    // Buffer 0 means none, even in a file that has no buffers.
    if (tensor.buffer() == 0)
      continue;
    if (tensor.buffer() >= sizeOf(model->buffers()))
      return emitDamaged(loc) << "there is no buffer " << tensor.buffer();
    const schema::Buffer &buffer = *model->buffers()->Get(tensor.buffer());
    if (buffer.offset() > 1) {
      data = bytes.substr(buffer.offset(), buffer.size());
      if (data.size() != buffer.size())
        return emitDamaged(loc) << "the data of tensor " << quoteName(name)
                                << " ends beyond the file";
    } else if (buffer.data()) {
      data = {reinterpret_cast<const char *>(buffer.data()->data()),
              buffer.data()->size()};
    }
  }
  return success(succeeded(readIndices(subgraph->inputs(), graph, false,
                                       graph.inputs, loc)) &&
                 succeeded(readIndices(subgraph->outputs(), graph, false,
                                       graph.outputs, loc)));
}

LogicalResult ModelFile::readNames(const schema::Signature *signature,
                                   Location loc) {
  std::multimap<unsigned, std::string> ofInputs, ofOutputs;
  auto collect = [](const auto *list, auto &names) {
    for (unsigned i = 0; i < sizeOf(list); ++i)
      if (std::string name = flatbuffers::GetString(list->Get(i)->name());
          !name.empty())
        names.emplace(list->Get(i)->tensor(), name);
  };
  if (signature) {
    collect(signature->inputs(), ofInputs);
    collect(signature->outputs(), ofOutputs);
  }
  auto takeName = [&](auto &names, unsigned tensor) {
    auto named = names.lower_bound(tensor);
    if (named == names.end() || named->first != tensor)
      return graph.tensorNames[tensor];
    return std::move(names.extract(named).mapped());
  };

  for (unsigned tensor : graph.outputs) {
    outputNames.push_back(takeName(ofOutputs, tensor));
    graph.aliases.emplace(outputNames.back(), tensor);
  }
  std::set<std::string> taken;
  llvm::DenseSet<unsigned> seen;
  for (unsigned tensor : graph.inputs) {
    if (!seen.insert(tensor).second)
      return emitDamaged(loc) << "tensor " << tensor << " is an input twice";
    graph.aliases.emplace(graph.tensorNames[tensor], tensor);
    // Flags select inputs by name, but the format allows duplicates. Make them
    // unique.
    std::string name = takeName(ofInputs, tensor);
    while (!taken.insert(name).second)
      name += "_" + std::to_string(tensor);
    graph.tensorNames[tensor] = name;
  }
  return success();
}

static schema::Opcode getCode(const schema::OperatorCode &code) {
  return std::max(code.code(), schema::Opcode{code.narrow_code()});
}

static std::string getOpName(const schema::OperatorCode &code) {
  schema::Opcode opcode = getCode(code);
  if (opcode == schema::Opcode::CUSTOM)
    return "CUSTOM " + quoteName(flatbuffers::GetString(code.custom_name()));
  std::string name = schema::EnumNameOpcode(opcode);
  return name.empty() ? "opcode " + std::to_string(llvm::to_underlying(opcode))
                      : name;
}

LogicalResult ModelFile::readNodes(Location loc) {
  llvm::BitVector used(graph.tensorNames.size());
  for (unsigned tensor : graph.inputs)
    used.set(tensor);
  for (unsigned i = 0; i < sizeOf(subgraph->operators()); ++i) {
    const schema::Operator &op = getOperator(i);
    if (op.code_index() >= sizeOf(model->operator_codes()))
      return emitDamaged(loc)
             << "there is no operator code " << op.code_index();
    SourceGraph::Node &node = graph.nodes.emplace_back();
    node.type = getOpName(*model->operator_codes()->Get(op.code_index()));
    if (failed(readIndices(op.inputs(), graph, true, node.inputs, loc)) ||
        failed(readIndices(op.outputs(), graph, false, node.outputs, loc)))
      return failure();
    if (SmallVector<unsigned> intermediates; failed(
            readIndices(op.intermediates(), graph, false, intermediates, loc)))
      return failure();
    if (op.custom_options_offset() > 1 &&
        getCustomOptions(i).size() != op.custom_options_size())
      return emitDamaged(loc)
             << "the options of op " << i << " end beyond the file";
    // Ops have no names of their own; viewers call them by their results.
    node.name = node.outputs.empty() ? "op" + std::to_string(i)
                                     : graph.tensorNames[node.outputs.front()];
    if (getOpcode(i) == schema::Opcode::QUANTIZE ||
        getOpcode(i) == schema::Opcode::DEQUANTIZE)
      converted.insert_range(llvm::concat<unsigned>(node.inputs, node.outputs));
    if (getOpcode(i) != schema::Opcode::DEQUANTIZE)
      computedWith.insert_range(
          llvm::concat<unsigned>(node.inputs, node.outputs));
    for (unsigned tensor : node.inputs)
      used.set(tensor);
    for (unsigned tensor : node.outputs) {
      if (used[tensor])
        return emitDamaged(loc)
               << "tensor " << quoteName(graph.tensorNames[tensor])
               << " is written after it was read or written";
      used.set(tensor);
    }
  }
  return success();
}

bool ModelFile::isDynamicRange(unsigned node) const {
  using enum schema::Opcode;
  const SourceGraph::Node &wired = graph.nodes[node];
  auto isFloat = [&](unsigned tensor) {
    return getTensor(tensor).type() == schema::ElementType::FLOAT32;
  };
  return llvm::is_contained({CONV_2D, DEPTHWISE_CONV_2D, TRANSPOSE_CONV,
                             FULLY_CONNECTED, BATCH_MATMUL},
                            getOpcode(node)) &&
         wired.inputs.size() > 1 && !wired.outputs.empty() &&
         isFloat(wired.outputs[0]) && !isFloat(wired.inputs[1]);
}

const schema::Tensor &ModelFile::getTensor(unsigned tensor) const {
  return *subgraph->tensors()->Get(tensor);
}

const schema::Operator &ModelFile::getOperator(unsigned node) const {
  return *subgraph->operators()->Get(node);
}

schema::Opcode ModelFile::getOpcode(unsigned node) const {
  return getCode(*model->operator_codes()->Get(getOperator(node).code_index()));
}

StringRef ModelFile::getCustomName(unsigned node) const {
  if (getOpcode(node) != schema::Opcode::CUSTOM)
    return "";
  return flatbuffers::GetStringView(model->operator_codes()
                                        ->Get(getOperator(node).code_index())
                                        ->custom_name());
}

StringRef ModelFile::getCustomOptions(unsigned node) const {
  const schema::Operator &op = getOperator(node);
  if (op.custom_options_offset() > 1)
    return bytes.substr(op.custom_options_offset(), op.custom_options_size());
  if (!op.custom_options())
    return "";
  return {reinterpret_cast<const char *>(op.custom_options()->data()),
          op.custom_options()->size()};
}

/// How many fields the schema gives a kind of options.
static size_t countFields(schema::Options kind) {
  const flatbuffers::TypeTable &kinds = *schema::OptionsTypeTable();
  for (size_t i = 1; i < kinds.num_elems; ++i)
    if (kinds.values[i] == llvm::to_underlying(kind))
      return kinds.type_refs[kinds.type_codes[i].sequence_ref]()->num_elems;
  return 0;
}

LogicalResult ModelFile::checkOptionsAreKnown(unsigned node,
                                              schema::Options kind,
                                              Location loc) const {
  const schema::Operator &op = getOperator(node);
  const auto *table = static_cast<const flatbuffers::Table *>(op.options());
  if (!table || op.options_type() == schema::Options::NONE)
    return success();
  // Verifying the file skipped the kinds of options that our schema lacks, so
  // verify this table now.
  flatbuffers::Verifier verifier = makeVerifier(bytes);
  if (!table->VerifyTableStart(verifier))
    return emitError(loc, "its options are damaged");
  auto end =
      flatbuffers::ReadScalar<flatbuffers::voffset_t>(table->GetVTable());
  size_t known = op.options_type() == kind ? countFields(kind) : 0;
  for (auto field = flatbuffers::voffset_t(known);
       (field + 2) * sizeof(field) < end; ++field)
    if (table->CheckField(flatbuffers::FieldIndexToOffset(field)))
      return emitError(loc) << "field " << static_cast<int>(field)
                            << " of its options is not understood";
  return success();
}

} // namespace lanewise::tflite
