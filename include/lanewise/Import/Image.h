//===- Image.h - From a frame to an input -----------------------*- C++ -*-===//

#ifndef LANEWISE_IMPORT_IMAGE_H
#define LANEWISE_IMPORT_IMAGE_H

#include "lanewise/Dialect/LW/Framing.h"
#include "lanewise/Import/Import.h"

namespace lanewise {

/// How the bytes of a frame are laid out.
struct PixelFormat {
  /// An array of rows of cells. Each cell holds the data of a square block of
  /// pixels.
  struct Plane {
    llvm::StringRef suffix;
    int64_t cellBytes = 1;
    /// The side of a block, in pixels.
    int64_t block = 1;
  };
  /// Where Y, U or V lies, or else R, G or B: at `offset`, and then every
  /// `step` bytes, in each row of a plane.
  struct Component {
    unsigned plane = 0;
    int64_t offset = 0, step = 1;
    /// How many neighbouring pixels of a row share one value.
    int64_t columns = 1;
  };

  /// Null if there is none of that name.
  static const PixelFormat *find(llvm::StringRef name);

  llvm::StringRef name;
  bool isYUV;
  llvm::SmallVector<Plane, 3> planes;
  llvm::SmallVector<Component, 3> components;
};

/// The shares of red, green and blue in a pixel's grey level.
struct LumaWeights {
  /// The three add up to this.
  static constexpr int total = 10000;
  int red, green, blue;
};
inline constexpr LumaWeights bt601Luma{2990, 5870, 1140};
inline constexpr LumaWeights bt709Luma{2126, 7152, 722};

/// What one `--image` asks for.
struct ImageOptions {
  enum class Layout : uint8_t { Inferred, ChannelsLast, ChannelsFirst };

  /// Takes "NAME=nv12:1280x720,fit=crop". A failure comes with an error.
  static mlir::FailureOr<ImageOptions> parse(llvm::StringRef argument,
                                             mlir::Location model);

  const PixelFormat &getFormat() const {
    return *PixelFormat::find(framing.format);
  }
  /// The frame's planes, and then its region if it has one.
  std::vector<ModelInput> listInputs(mlir::MLIRContext &context) const;

  /// The name of the model's input.
  std::string input;
  /// Its `inputWidth` and `inputHeight` are not set; `buildImageModel` takes
  /// those from the model.
  lw::Framing framing;
  /// The frame's sides, in pixels. A side is open unless its range has one
  /// number.
  Interval width{1, lw::Framing::maxSide}, height = width;
  /// The bytes from row to row of the first plane, or 0 for dense rows.
  int64_t stride = 0;
  bool isBT709 = false, isFullRange = false, averagesAreas = false,
       isBGR = false;
  Layout layout = Layout::Inferred;
  /// The level of a letterbox's bars.
  double pad = 0;
  Normalization normalization;
};

/// Builds a model from `options.listInputs()` to one output of type `input`.
/// Returns null, after an error, if that type cannot hold a picture.
mlir::OwningOpRef<mlir::ModuleOp> buildImageModel(const ImageOptions &options,
                                                  mlir::RankedTensorType input,
                                                  mlir::Location model);

} // namespace lanewise

#endif // LANEWISE_IMPORT_IMAGE_H
