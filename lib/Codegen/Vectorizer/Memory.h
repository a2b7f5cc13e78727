//===- Memory.h - Ways to load and store the lanes of a tile ----*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_VECTORIZER_MEMORY_H
#define LANEWISE_CODEGEN_VECTORIZER_MEMORY_H

#include "Shuffles.h"
#include "Streams.h"

#include <map>

namespace lanewise {

/// Loads elements into lanes. All the places that the tile reads must be
/// located beforehand, so that neighbouring requests can share loads.
class Loader {
public:
  explicit Loader(CodeBuilder &code) : code(code) {}

  /// A place without a stream gives `fill`.
  mlir::Value loadVector(mlir::Type type, mlir::TypedAttr fill,
                         llvm::ArrayRef<Place> places, int64_t lanes);
  mlir::Value loadScalar(mlir::TypedAttr fill, Place place);
  /// Loads at most one register. Lanes beyond `places` are poison.
  mlir::Value loadRegister(mlir::Type type, mlir::TypedAttr fill,
                           llvm::ArrayRef<Place> places, int64_t lanes);

private:
  mlir::Value loadStrided(Place first, int64_t stride, int64_t lanes);
  /// If the `elements` of `stream` come from several registers but lie close
  /// together, takes them from one new load instead.
  void loadSpanning(Stream *stream, llvm::ArrayRef<Place> places,
                    llvm::MutableArrayRef<Element> elements);
  mlir::Value loadRun(Place first, int64_t count);
  Element loadAround(Place place);

  CodeBuilder &code;
  /// For each stream, runs that cover what is used: first element to length.
  llvm::DenseMap<Stream *, std::map<int64_t, int64_t>> covers;
  llvm::DenseMap<std::pair<Stream *, int64_t>, mlir::Value> registers;
  /// By stream, first element and length.
  llvm::DenseMap<std::tuple<Stream *, int64_t, int64_t>, mlir::Value>
      stridedRuns;
};

/// Takes the vectors of a tile, and writes them in as few stores as it can.
class Storer {
public:
  /// With `eager`, a vector whose lanes are consecutive in memory is stored at
  /// once. With `zips`, two streams are interleaved in registers, and not by
  /// `st2`.
  Storer(CodeBuilder &code, Loader &loader, bool eager, bool zips)
      : code(code), loader(loader), eager(eager), zips(zips) {}

  /// Stores `vector` to `places`, at the latest in `flush`. If it was loaded
  /// from `origins`, an eager storer may load those again in the order in which
  /// it writes them, instead of shuffling.
  void add(mlir::Value vector, llvm::ArrayRef<Place> places,
           llvm::ArrayRef<Place> origins);
  void flush();

private:
  /// At most a register of lanes, and where they go.
  struct Piece {
    mlir::Value vector;
    llvm::SmallVector<Place> places, origins;
    std::optional<int64_t> stride;
    bool stored = false;
  };

  struct Lane {
    Element element;
    Place origin;
  };

  void storeRun(mlir::Value vector, Place first, int64_t count);
  void storeInterleaved(Piece &piece);
  mlir::Value collect(mlir::Type type, llvm::ArrayRef<Lane> lanes);
  void storeScattered(Stream *stream, const std::map<int64_t, Lane> &rest);

  CodeBuilder &code;
  Loader &loader;
  bool eager, zips;
  llvm::SmallVector<Piece> pieces;
};

/// The distance between the elements, if they are evenly spaced in one stream.
std::optional<int64_t> getCommonStride(llvm::ArrayRef<Place> places);

/// The most streams that one structured load or store takes apart or joins.
inline constexpr int64_t maxInterleave = 4;

} // namespace lanewise

#endif // LANEWISE_CODEGEN_VECTORIZER_MEMORY_H
