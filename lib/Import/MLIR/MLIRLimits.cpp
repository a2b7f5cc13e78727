//===- MLIRLimits.cpp - Holds MLIR files to the limits --------------------===//

#include "lanewise/Import/MLIRLimits.h"

#include "lanewise/Limits.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Interfaces/CallInterfaces.h"

using namespace mlir;

namespace lanewise {

static LogicalResult refuseNesting(Location place, StringRef what) {
  return emitError(place) << what << " are nested more than " << lw::kMaxNesting
                          << " deep";
}

static LogicalResult refuseOpCount(Location place) {
  return emitError(place) << "the model has more than " << lw::kMaxOps
                          << " ops";
}

//===----------------------------------------------------------------------===//
// Text
//===----------------------------------------------------------------------===//

/// Takes a string, a comment, a name, a number or an operator from `text`. This
/// only needs to find brackets and operators outside strings and comments.
static StringRef takeToken(StringRef &text) {
  auto endOfName = [&](StringRef marks) {
    return text.find_if_not(
        [&](char c) { return llvm::isAlnum(c) || marks.contains(c); }, 1);
  };
  size_t length = 1;
  if (text[0] == '"') {
    while (length < text.size() && text[length] != '"')
      length += text[length] == '\\' ? 2 : 1;
    ++length;
  } else if (text.starts_with("//")) {
    length = text.find_first_of("\r\n");
  } else if (text.starts_with("->") || text.starts_with("<=")) {
    length = 2;
  } else if (StringRef digits = text.drop_front(text[0] == '%');
             !digits.empty() && llvm::isDigit(digits[0])) {
    length = text.find_if_not(llvm::isDigit, 1);
  } else if (StringRef("%#!^").contains(text[0])) {
    length = endOfName("_$.-");
  } else if (llvm::isAlpha(text[0])) {
    length = endOfName("_$.");
  }
  StringRef token = text.take_front(length);
  text = text.drop_front(token.size());
  return token;
}

namespace {

/// Follows how deep the parser's recursion would be at each token.
class TextDepth {
public:
  /// Returns the depth that `token` reaches.
  int64_t advance(StringRef token, StringRef previous);

private:
  void endAlias() { aliasDepths[std::exchange(alias, "")] = aliasDepth; }

  struct Bracket {
    char closer;
    /// The depth just inside.
    int64_t depth;
  };
  SmallVector<Bracket> open;
  int64_t depth = 0;

  /// The depth of what each alias stands for. The parser does not recurse into
  /// an alias, but the printer does.
  llvm::StringMap<int64_t> aliasDepths;
  StringRef alias;
  int64_t aliasDepth = 0;
};

} // namespace

int64_t TextDepth::advance(StringRef token, StringRef previous) {
  static constexpr StringRef openers = "([{<", closers = ")]}>";
  static constexpr StringRef operators[] = {"+",   "-",        "*",
                                            "mod", "floordiv", "ceildiv"};
  auto isAlias = [](StringRef name) {
    return name.starts_with("#") || name.starts_with("!");
  };
  if (size_t kind = openers.find(token); kind != StringRef::npos) {
    open.push_back({closers[kind], ++depth});
  } else if (open.empty()) {
    if (token == "=" && isAlias(previous)) {
      endAlias();
      alias = previous;
      aliasDepth = 0;
    } else if (token == "\n" && previous != "=") {
      endAlias();
    }
  } else if (token[0] == open.back().closer) {
    depth = open.pop_back_val().depth - 1;
  } else if (token == ",") {
    depth = open.back().depth;
  } else if (open.back().closer != '}' &&
             llvm::is_contained(operators, token)) {
    // An affine expression recurses at each operator.
    ++depth;
  }
  int64_t reached = depth + (isAlias(token) ? aliasDepths.lookup(token) : 0);
  aliasDepth = std::max(aliasDepth, reached);
  return reached;
}

FailureOr<llvm::MemoryBufferRef> screenMLIR(llvm::MemoryBufferRef file,
                                            MLIRContext &context, OpLimit ops) {
  if (isBytecode(file))
    return file;
  StringRef text = file.getBuffer();
  text.consume_front("\xef\xbb\xbf");
  auto locate = [&](StringRef token) -> Location {
    StringRef before = text.take_front(token.begin() - text.begin());
    return FileLineColLoc::get(&context, file.getBufferIdentifier(),
                               before.count('\n') + 1,
                               before.size() - before.rfind('\n'));
  };
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    return emitError(locate(text), "the text is UTF-16; save it as UTF-8");

  TextDepth depth;
  int64_t results = 0;
  for (StringRef rest = text, previous; !rest.empty();) {
    StringRef token = takeToken(rest);
    if (depth.advance(token, previous) > lw::kMaxNesting)
      return refuseNesting(locate(token), "brackets or expressions");
    if (ops == OpLimit::Enforced && token == "=" && previous.starts_with("%") &&
        ++results > lw::kMaxOps)
      return refuseOpCount(locate(previous));
    if (!llvm::isSpace(token[0]))
      previous = token;
  }
  return llvm::MemoryBufferRef(text, file.getBufferIdentifier());
}

//===----------------------------------------------------------------------===//
// Modules
//===----------------------------------------------------------------------===//

namespace {

/// Measures attributes and types as if their shared parts were written out.
class TreeMeasure {
public:
  template <typename Element>
  bool fits(Element element) {
    return isWithinLimits(measure(element, 0));
  }

private:
  struct Size {
    int64_t depth = 0, parts = 1;
  };

  static bool isWithinLimits(Size size) {
    return size.depth <= lw::kMaxNesting &&
           size.parts <= lw::kMaxExpandedElements;
  }

  template <typename Element>
  Size measure(Element element, int64_t level) {
    if (level > lw::kMaxNesting)
      return {level};
    if (auto found = known.find(element.getAsOpaquePointer());
        found != known.end())
      return found->second;
    Size size;
    auto add = [&](auto part) {
      if (!part || !isWithinLimits(size))
        return;
      Size inner = measure(part, level + 1);
      size = {std::max(size.depth, inner.depth + 1), size.parts + inner.parts};
    };
    element.walkImmediateSubElements(add, add);
    return known[element.getAsOpaquePointer()] = size;
  }

  DenseMap<const void *, Size> known;
};

class OpCounter {
public:
  /// `depth` counts the calls that lead to `function`.
  FailureOr<int64_t> count(Operation *function, int64_t depth = 0);

private:
  FailureOr<int64_t> countCallee(CallOpInterface call, int64_t depth);

  SymbolTableCollection symbols;
  /// Empty for a function that is still being counted.
  DenseMap<Operation *, std::optional<int64_t>> counts;
};

} // namespace

static LogicalResult checkNesting(Operation &op, int64_t depth,
                                  TreeMeasure &trees) {
  Location file = UnknownLoc::get(op.getContext());
  auto fits = [&](Value value) {
    return trees.fits(value.getType()) && trees.fits(Attribute(value.getLoc()));
  };
  bool allFit = trees.fits(Attribute(op.getLoc())) &&
                trees.fits(Attribute(op.getAttrDictionary())) &&
                llvm::all_of(op.getResults(), fits);
  if (depth > lw::kMaxNesting)
    return refuseNesting(file, "regions");
  for (Region &region : op.getRegions()) {
    for (Block &block : region) {
      allFit = allFit && llvm::all_of(block.getArguments(), fits);
      for (Operation &inner : block)
        if (failed(checkNesting(inner, depth + 1, trees)))
          return failure();
    }
  }
  if (allFit)
    return success();
  return emitError(file) << "'" << op.getName()
                         << "' has an attribute, type or location that is "
                            "nested more than "
                         << lw::kMaxNesting << " deep, or has more than "
                         << lw::kMaxExpandedElements << " parts";
}

LogicalResult checkNesting(ModuleOp module) {
  TreeMeasure trees;
  return checkNesting(*module, 0, trees);
}

FailureOr<int64_t> OpCounter::countCallee(CallOpInterface call, int64_t depth) {
  auto callee = dyn_cast_if_present<CallableOpInterface>(
      call.resolveCallableInTable(&symbols));
  if (auto found = counts.find(callee); found != counts.end() && found->second)
    return *found->second;
  if (!callee || !callee.getCallableRegion() || counts.contains(callee))
    return call.emitError("a call of a function that is recursive, or has no "
                          "body, is not supported");
  if (depth >= lw::kMaxNesting)
    return refuseNesting(call.getLoc(), "calls");
  return count(callee, depth + 1);
}

FailureOr<int64_t> OpCounter::count(Operation *function, int64_t depth) {
  counts[function] = std::nullopt;
  SmallVector<Operation *> ops;
  function->walk([&](Operation *op) {
    if (op != function && !op->hasTrait<OpTrait::IsTerminator>())
      ops.push_back(op);
  });
  int64_t total = 0;
  for (Operation *op : ops) {
    FailureOr<int64_t> inlined = 0;
    if (auto call = dyn_cast<CallOpInterface>(op))
      inlined = countCallee(call, depth);
    if (failed(inlined))
      return failure();
    if (total += 1 + *inlined; total > lw::kMaxOps)
      return refuseOpCount(op->getLoc());
  }
  counts[function] = total;
  return total;
}

LogicalResult checkOpCount(Operation *function) {
  return OpCounter().count(function);
}

} // namespace lanewise
