//===- Contraction.cpp - A sum of products, and the roles of its loops ----===//

#include "lanewise/Codegen/Kernels/Contraction.h"

#include "lanewise/Codegen/Passes.h"
#include "lanewise/Dialect/Kernel/ScalarOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace lanewise;

/// Packing weights at run time pays from this many rows and columns on. Packing
/// one costs about as much as using it for a few rows.
static constexpr double manyRows = 16, manyColumns = 8;

static void addToCone(Value value, SetVector<Operation *> &cone) {
  Operation *op = value.getDefiningOp();
  if (!op || cone.contains(op) || !op->getParentOfType<lwk::NestOp>())
    return;
  for (Value operand : op->getOperands())
    addToCone(operand, cone);
  cone.insert(op);
}

Factor::Factor(lwk::ReduceOp reduce, ArrayRef<Value> values)
    : values(values), dims(lwk::getDomain(&reduce.getBody()->back()).size()) {
  for (Value value : values)
    addToCone(value, cone);
  for (Operation *op : cone) {
    SmallVector<AffineExpr> forms(getGuard(op));
    if (isa<lwk::LoadOp, lwk::IndexOp>(op))
      llvm::append_range(
          forms,
          op->getAttrOfType<AffineMapAttr>("map").getValue().getResults());
    for (AffineExpr form : forms)
      form.walk([&](AffineExpr part) {
        if (auto dim = dyn_cast<AffineDimExpr>(part))
          dims.set(dim.getPosition());
      });
    if (auto load = dyn_cast<lwk::LoadOp>(op))
      loads.push_back(load);
  }
}

bool Factor::isConstant() const {
  return !loads.empty() && llvm::all_of(loads, [](lwk::LoadOp load) {
    return Access(load).getRoot().getDefiningOp<lwk::DataOp>() &&
           !load.getGuardAttr() && load.getIndices().empty();
  });
}

bool Factor::movesBy(unsigned dim, int64_t elements) const {
  return dims[dim] && llvm::all_of(loads, [&](lwk::LoadOp load) {
           LinearForm offset = Access(load).getOffset();
           return dim >= offset.dims.size() || offset.dims[dim] == 0 ||
                  offset.dims[dim] == elements;
         });
}

static bool mayContract(arith::MulFOp product) {
  return arith::bitEnumContainsAll(product.getFastmath(),
                                   arith::FastMathFlags::contract);
}

bool lanewise::isProduct(Value term) {
  return isa_and_present<arith::MulIOp, arith::MulFOp, lwk::Dot4Op,
                         lwk::Dot8Op>(term.getDefiningOp());
}

bool lanewise::sumsProducts(lwk::ReduceOp reduce) {
  return reduce.getCombiner() == lwk::Combiner::Add &&
         llvm::any_of(reduce.getBody()->back().getOperands(), isProduct);
}

std::pair<Value, Value> lanewise::matchAddend(Value sum) {
  auto addition =
      sum.hasOneUse() ? dyn_cast<arith::AddIOp>(*sum.user_begin()) : nullptr;
  if (!addition)
    return {};
  return {addition,
          addition.getLhs() == sum ? addition.getRhs() : addition.getLhs()};
}

bool lanewise::isFusedProduct(Value term, bool halfPrecision) {
  // All targets must give the same bits, and only in f32 is a fused product
  // cheap enough on all of them. `--precision f16` asks for it regardless.
  auto product = term.getDefiningOp<arith::MulFOp>();
  return product && mayContract(product) &&
         (term.getType().isF32() || (halfPrecision && term.getType().isF16()));
}

std::optional<Contraction> Contraction::match(lwk::ReduceOp reduce) {
  if (!reduce || reduce.getCombiner() != lwk::Combiner::Add ||
      reduce.getNumResults() != 1)
    return std::nullopt;
  Value term = reduce.getBody()->back().getOperand(0);
  if (auto widened = term.getDefiningOp<arith::ExtSIOp>())
    term = widened.getIn();
  if (auto real = term.getDefiningOp<arith::MulFOp>();
      !isProduct(term) ||
      (real && !mayContract(real) && !reduce->hasAttr(orderedAttrName)))
    return std::nullopt;

  SmallVector<Value> data, weights;
  for (Operation *dot = term.getDefiningOp();
       isa_and_present<lwk::Dot4Op, lwk::Dot8Op>(dot);
       dot = dot->getOperand(0).getDefiningOp()) {
    weights.push_back(dot->getOperand(1));
    data.push_back(dot->getOperand(2));
  }
  if (!data.empty())
    return Contraction{reduce, {reduce, data}, {reduce, weights}};

  Operation *product = term.getDefiningOp();
  Contraction found{reduce,
                    {reduce, product->getOperand(0)},
                    {reduce, product->getOperand(1)}};
  if (found.data.isConstant() && !found.weights.isConstant())
    std::swap(found.data, found.weights);
  return found;
}

void Contraction::update() {
  data = Factor(reduce, data.values);
  weights = Factor(reduce, weights.values);
}

/// The dimensions of the nest that only `own` varies along.
static SmallVector<unsigned> getOwnDims(lwk::NestOp nest, const Factor &own,
                                        const Factor &other) {
  return llvm::filter_to_vector(llvm::seq(nest.getRank()), [&](unsigned dim) {
    return own.dims[dim] && !other.dims[dim];
  });
}

SmallVector<unsigned> Contraction::getRows() const {
  return getOwnDims(getNest(), data, weights);
}

SmallVector<unsigned> Contraction::getColumns() const {
  return getOwnDims(getNest(), weights, data);
}

static double countPositions(lwk::NestOp nest, ArrayRef<unsigned> dims) {
  double count = 1;
  for (unsigned dim : dims) {
    int64_t extent = nest.getStaticExtents()[dim];
    count *= double(ShapedType::isDynamic(extent) ? openExtentGuess : extent);
  }
  return count;
}

double Contraction::countRows() const {
  return countPositions(getNest(), getRows());
}

double Contraction::countColumns() const {
  return countPositions(getNest(), getColumns());
}

bool Contraction::reusesWeights() const {
  return countRows() >= manyRows && countColumns() >= manyColumns;
}

bool Contraction::multipliesRows() const {
  constexpr int64_t shortestRow = 16;
  int64_t length = lwk::ReduceOp(reduce).getExtents().back();
  unsigned last = data.dims.size() - 1;
  return getColumns().empty() && length >= shortestRow && length % 4 == 0 &&
         data.movesBy(last, 1) && weights.movesBy(last, 1);
}
