//===- OtherFormats.cpp - Model files that Lanewise does not read ---------===//

#include "OtherFormats.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace {
struct Format {
  /// The identifier of a FlatBuffer, if the format is one.
  StringLiteral identifier;
  /// Separated by spaces.
  StringLiteral extensions;
  StringLiteral description;
};
} // namespace

static constexpr StringLiteral textONNX =
    "an ONNX model as text; in Python, convert it with "
    "onnx.save(onnx.load(PATH), 'model.onnx'), where PATH ends in .onnxtxt, "
    ".textproto or .json as its syntax requires";

static constexpr Format formats[] = {
    {"ORTM", ".ort",
     "in ONNX Runtime's own ORT format; use the .onnx file that it was made "
     "from"},
    {"", ".task",
     "a MediaPipe task bundle, which is a zip archive; unzip it, and use the "
     ".tflite files in it"},
    {"", ".pt2",
     "a program from torch.export; in Python, convert it with "
     "torch.onnx.export(torch.export.load(PATH), f='model.onnx')"},
    {"", ".pt .pth",
     "a PyTorch checkpoint; load it into its module, and export that with "
     "torch.onnx.export"},
    {"ET12", ".pte",
     "an ExecuTorch program; export the PyTorch module that it was made from "
     "with torch.onnx.export"},
    {"", ".keras .h5",
     "a Keras model; convert it with tf.lite.TFLiteConverter.from_keras_model"},
    {"", ".safetensors .gguf",
     "a set of weights without a graph; export the model that uses them to "
     "ONNX or TFLite"},
    {"", ".onnxtxt .onnxtext .onnxjson", textONNX}};

/// ONNX's own syntax, protobuf's text and JSON all begin with a field's name.
static bool isTextONNX(StringRef bytes) {
  StringRef start = bytes.ltrim("<{\" \t\r\n");
  return is_contained(
      {"ir_version", "irVersion", "opset_import", "opsetImport",
       "producer_name", "producerName"},
      start.take_while([](char c) { return isAlpha(c) || c == '_'; }));
}

StringRef lanewise::describeOtherFormat(MemoryBufferRef file) {
  // A mark in the contents counts for more than the file's name.
  StringRef identifier = file.getBuffer().substr(4, 4);
  if (identifier == "TFL3" || identifier == "TOSA" || mlir::isBytecode(file))
    return "";
  if (isTextONNX(file.getBuffer()))
    return textONNX;
  for (const Format &format : formats)
    if (!identifier.empty() && format.identifier == identifier)
      return format.description;
  std::string extension =
      sys::path::extension(file.getBufferIdentifier()).lower();
  for (const Format &format : formats)
    if (is_contained(split(format.extensions, ' '), extension))
      return format.description;
  return "";
}
