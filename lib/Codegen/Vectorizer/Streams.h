//===- Streams.h - The addresses that a tile touches ------------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_VECTORIZER_STREAMS_H
#define LANEWISE_CODEGEN_VECTORIZER_STREAMS_H

#include "Cursor.h"
#include "lanewise/Codegen/Kernels/PositionTable.h"

#include <deque>
#include <set>

namespace lanewise {

/// Elements of a buffer at constant distances from each other.
class Stream {
public:
  /// A part of the address: an index times a number of the buffer's elements.
  struct Term {
    mlir::Value index, stride;
    bool operator==(const Term &) const = default;
  };
  struct Key {
    /// A flat memref.
    mlir::Value buffer;
    llvm::SmallVector<Term> terms;
    mlir::Type type;
    /// Bytes from the terms' sum to element 0, fewer than an element has.
    int64_t phase = 0;
    /// Where this is false, the stream reads `fill` from constant memory.
    mlir::Value condition;
    mlir::TypedAttr fill;
    bool operator==(const Key &) const = default;
  };

  explicit Stream(Key key) : key(std::move(key)) {}

  /// The address for an access of `bytes` bytes at an element.
  Address getAddress(CodeBuilder &code, int64_t element, int64_t bytes);

  /// Whether the elements lie between two that are in use. Only then are they
  /// sure to be part of the tensor.
  bool spans(int64_t first, int64_t count) const {
    return first >= *used.begin() && first + count - 1 <= *used.rbegin();
  }

  /// Asks for the line that lies `ahead` of each that is used.
  void prefetch(CodeBuilder &code);

  const Key key;
  std::set<int64_t> used;
  /// In elements of the buffer. Null if the stream is not prefetched.
  mlir::Value ahead;
  bool isWritten = false;

private:
  Address advance(CodeBuilder &code, Address address, int64_t bytes) const;
  Address buildAnchor(CodeBuilder &code, int64_t offset) const;

  /// Byte offsets with pointers of their own, for the immediates to start from.
  llvm::SmallVector<std::pair<int64_t, Address>> anchors;
  /// How far beyond an anchor the run of fill values can be read.
  int64_t fillReach = 0;
};

/// An element of a stream. Without a stream, it lies in the padding.
struct Place {
  Stream *stream = nullptr;
  int64_t element = 0;
};

/// The streams of one block of straight-line code.
class StreamTable {
public:
  StreamTable(CodeBuilder &code, const Cursor &cursor)
      : code(code), cursor(cursor) {}

  /// Computes a gather's index at a point.
  using IndexEvaluator =
      llvm::function_ref<mlir::Value(mlir::Value index, const Point &point)>;

  /// Finds what `access` touches at each point, and marks it as used. With
  /// `wordType`, that is a word which starts at the accessed byte.
  llvm::SmallVector<Place> locate(Access access, llvm::ArrayRef<Point> points,
                                  IndexEvaluator evaluateIndex,
                                  mlir::Type wordType = nullptr);

  /// The place of one point, if `elements` stands for its index `symbol`.
  Place locateShifted(Access access, const Point &point,
                      IndexEvaluator evaluateIndex, unsigned symbol,
                      mlir::Value elements);

  /// To be called once all is located.
  void emitPrefetches();

private:
  /// What all the points of an access have in common.
  struct Layout {
    Stream::Key key;
    /// In elements, of the dimensions whose strides are constant.
    LinearForm offset{0, 0};
    /// The other dimensions' indices, with the strides that the code computes.
    llvm::SmallVector<std::pair<LinearForm, mlir::Value>, 0> rows;
    llvm::SmallVector<LinearForm, 0> guard;
    /// For each index of a gather, its table if it has one.
    llvm::SmallVector<std::optional<PositionTable>, 0> tables;
  };

  const Layout &getLayout(Access access);
  mlir::Value flatten(Access access, llvm::ArrayRef<mlir::OpFoldResult> sizes,
                      llvm::ArrayRef<mlir::Value> strides);
  mlir::Value
  getStride(const Layout &layout,
            llvm::function_ref<int64_t(const LinearForm &)> coefficient);
  void addTerm(Stream::Key &key, mlir::Value index, mlir::Value stride);
  /// Adds an index of a gather to `key`, and returns its constant part.
  int64_t addIndex(Stream::Key &key, Access access, unsigned symbol,
                   const Point &point, IndexEvaluator evaluateIndex);
  /// Has `stream` prefetched, if the plan says so for `access`.
  void setPrefetch(Stream &stream, Access access, const Point &point);
  Stream *findOrAdd(const Stream::Key &key);

  CodeBuilder &code;
  const Cursor &cursor;
  std::deque<Stream> streams;
  llvm::DenseMap<mlir::Operation *, std::unique_ptr<Layout>> layouts;
  /// By load, index and position: a table's first entry, and what the turns
  /// add.
  llvm::DenseMap<std::tuple<mlir::Operation *, unsigned, int64_t>,
                 std::pair<int64_t, mlir::Value>>
      followed;
};

} // namespace lanewise

#endif // LANEWISE_CODEGEN_VECTORIZER_STREAMS_H
