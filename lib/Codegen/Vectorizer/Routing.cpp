//===- Routing.cpp - Picks that fit the instructions ----------------------===//
//
// The table of a `tbl` is a row of up to four consecutive registers, and long
// rows are slow. To stack five planes, each of five results takes a few bytes
// from all of them:
//
//   %r0 = lwk.pick from %a, %b, %c, %d, %e
//   %r1 = lwk.pick from %a, %b, %c, %d, %e
//
// What two results take from a pair fits one register, so they share that step:
//
//   %ab = lwk.pick from %a, %b
//   %cd = lwk.pick from %c, %d
//   %r0 = arith.ori (lwk.pick from %ab, %cd), (lwk.pick from %e)
//   %r1 = arith.ori (lwk.pick from %ab, %cd), (lwk.pick from %e)
//
// Each `arith.ori` and the pick from one register become one `tbx`.
//
//===----------------------------------------------------------------------===//

#include "Routing.h"

#include "lanewise/Codegen/Machine.h"
#include "lanewise/Dialect/Kernel/KernelOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetOperations.h"
#include "llvm/ADT/SetVector.h"

#include <map>

using namespace mlir;
using namespace lanewise;

/// The registers that one `tbl` picks from.
static constexpr size_t maxRow = 4;

namespace {
/// A register and a position in it. Without a register, the byte is zero.
using Byte = std::pair<Value, int64_t>;
using Row = SmallVector<Value, maxRow>;
using Pair = std::pair<Value, Value>;

/// A pick, as the place that each of its bytes comes from.
struct Route {
  lwk::PickOp pick;
  SmallVector<Byte, registerBytes> bytes;

  llvm::SmallSetVector<Value, 2 * maxRow> getSources() const;
  /// The distinct bytes that it takes from two registers.
  SetVector<Byte> getBytesOf(Pair pair) const;
};

/// The bytes of two registers that one register carries to several routes.
struct Parcel {
  SetVector<Byte> bytes;
  SmallVector<Route *> users;
};

/// Pairs with the routes that use them, the most common first.
using PairsByUse = std::multimap<size_t, std::pair<Pair, SmallVector<Route *>>,
                                 std::greater<>>;

class Router {
public:
  Router(Block &root, bool inOrder) : root(root), inOrder(inOrder) {}
  void run(Block &block);

private:
  void pack(Pair pair, ArrayRef<Route *> users);
  SmallVector<Row> formRows(const Route &route, ArrayRef<Route> all);
  void claim(const Row &row);
  Value pickBefore(Operation *next, ArrayRef<Byte> bytes, const Row &row);

  Block &root;
  bool inOrder;
  /// A register can lie in one row only.
  DenseMap<Value, Row> rows;
  /// The registers that have been packed.
  DenseSet<Value> paired;
  DenseMap<Attribute, Value> constants;
};
} // namespace

llvm::SmallSetVector<Value, 2 * maxRow> Route::getSources() const {
  llvm::SmallSetVector<Value, 2 * maxRow> sources;
  for (Value source : llvm::make_first_range(bytes))
    if (source)
      sources.insert(source);
  return sources;
}

SetVector<Byte> Route::getBytesOf(Pair pair) const {
  SetVector<Byte> own;
  for (Byte byte : bytes)
    if (byte.first == pair.first || byte.first == pair.second)
      own.insert(byte);
  return own;
}

static SmallVector<Route, 0> findRoutes(Block &block) {
  SmallVector<Route, 0> routes;
  for (lwk::PickOp pick : block.getOps<lwk::PickOp>()) {
    DenseIntElementsAttr positions;
    ValueRange registers = pick.getRegisters();
    if (registers.size() < 3 ||
        !matchPattern(pick.getPositions(), m_Constant(&positions)))
      continue;
    Route &route = routes.emplace_back(Route{pick, {}});
    for (uint8_t position : positions.getValues<uint8_t>())
      route.bytes.push_back(size_t(position / registerBytes) < registers.size()
                                ? Byte(registers[position / registerBytes],
                                       position % registerBytes)
                                : Byte());
  }
  return routes;
}

/// The pairs of registers that meet in routes too wide for one row.
static PairsByUse findPairs(MutableArrayRef<Route> routes) {
  llvm::MapVector<Pair, SmallVector<Route *>> users;
  for (Route &route : routes) {
    auto sources = route.getSources();
    if (sources.size() <= maxRow)
      continue;
    for (size_t first = 0; first < sources.size(); ++first)
      for (size_t second = first + 1; second < sources.size(); ++second) {
        Pair pair(sources[first], sources[second]),
            swapped(pair.second, pair.first);
        users[users.contains(swapped) ? swapped : pair].push_back(&route);
      }
  }
  PairsByUse pairs;
  for (auto &entry : users)
    pairs.emplace(entry.second.size(), std::move(entry));
  return pairs;
}

void Router::claim(const Row &row) {
  for (Value source : row)
    rows[source] = row;
}

/// Inserts a pick before `next` that takes those of `bytes` that lie in `row`.
/// Its other bytes are zero.
Value Router::pickBefore(Operation *next, ArrayRef<Byte> bytes,
                         const Row &row) {
  SmallVector<int8_t> positions(registerBytes, -1);
  for (auto [position, byte] : llvm::zip(positions, bytes))
    if (const Value *found = llvm::find(row, byte.first); found != row.end())
      position = int8_t((found - row.begin()) * registerBytes + byte.second);
  auto contents = DenseElementsAttr::get(
      cast<VectorType>(row.front().getType()), ArrayRef(positions));
  OpBuilder builder(next->getContext());
  Value &constant = constants[contents];
  if (!constant) {
    builder.setInsertionPointToStart(&root);
    constant = arith::ConstantOp::create(builder, next->getLoc(), contents);
  }
  builder.setInsertionPoint(next);
  return lwk::PickOp::create(builder, next->getLoc(), constant, row);
}

/// The half of their registers that all the bytes lie in, if there is one.
static std::optional<int64_t> findHalf(ArrayRef<Byte> bytes) {
  auto halves = llvm::map_range(
      bytes, [](Byte byte) { return byte.second / (registerBytes / 2); });
  return llvm::all_equal(halves) ? std::optional(*halves.begin())
                                 : std::nullopt;
}

/// Deals the routes out to parcels of at most a register. With `byHalves`,
/// routes that read only one half of the pair share a parcel only with each
/// other, so that a zip can build it.
static SmallVector<Parcel, 4> formParcels(Pair pair, ArrayRef<Route *> users,
                                          bool byHalves) {
  SmallVector<Parcel, 4> parcels;
  for (Route *user : users) {
    SetVector<Byte> own = user->getBytesOf(pair);
    Parcel *parcel = llvm::find_if(parcels, [&](const Parcel &other) {
      return int64_t(llvm::set_difference(own, other.bytes).size() +
                     other.bytes.size()) <= registerBytes &&
             (!byHalves || findHalf(other.bytes.getArrayRef()) ==
                               findHalf(own.getArrayRef()));
    });
    if (parcel == parcels.end())
      parcel = &parcels.emplace_back();
    parcel->bytes.insert_range(own);
    parcel->users.push_back(user);
  }
  return parcels;
}

/// Zips one half of each register. That needs neither a row nor a pattern.
static Value zipHalves(Operation *next, Pair pair, int64_t half,
                       SmallVectorImpl<Byte> &layout) {
  SmallVector<int64_t> mask;
  for (int64_t i = 0; i < registerBytes; ++i) {
    int64_t position = (half * registerBytes + i) / 2;
    mask.push_back(i % 2 * registerBytes + position);
    layout.emplace_back(i % 2 ? pair.second : pair.first, position);
  }
  OpBuilder builder(next);
  return vector::ShuffleOp::create(builder, next->getLoc(), pair.first,
                                   pair.second, mask);
}

/// Packs the bytes that `users` take from `pair` into fewer registers than
/// there are users, and redirects the users. Does nothing unless that pays.
void Router::pack(Pair pair, ArrayRef<Route *> users) {
  SmallVector<Parcel, 4> parcels = formParcels(pair, users, /*byHalves=*/true);
  if (auto fewer = formParcels(pair, users, /*byHalves=*/false);
      fewer.size() < parcels.size())
    parcels = std::move(fewer);
  // An in-order core takes a cycle for each register of a table.
  size_t steps = 0;
  for (const Parcel &parcel : parcels)
    steps += inOrder && !findHalf(parcel.bytes.getArrayRef()) ? 2 : 1;
  if (steps >= users.size() + (inOrder ? 1 : 0))
    return;
  paired.insert_range(Row{pair.first, pair.second});
  for (Parcel &parcel : parcels) {
    Operation *next = parcel.users.front()->pick;
    SmallVector<Byte> layout;
    Value packed;
    if (std::optional<int64_t> half = findHalf(parcel.bytes.getArrayRef())) {
      packed = zipHalves(next, pair, *half, layout);
    } else {
      Row row{pair.first, pair.second};
      claim(row);
      layout.assign(parcel.bytes.getArrayRef());
      packed = pickBefore(next, layout, row);
    }
    for (Route *user : parcel.users)
      for (Byte &byte : user->bytes)
        if (parcel.bytes.contains(byte))
          byte = {packed, llvm::find(layout, byte) - layout.begin()};
  }
}

/// Splits the sources of `route` into rows, with lone registers last. Only
/// registers that the same routes use may form more than a pair.
SmallVector<Row> Router::formRows(const Route &route, ArrayRef<Route> all) {
  auto left = route.getSources();
  auto countUsers = [&](ArrayRef<Value> sources) {
    return llvm::count_if(all, [&](const Route &other) {
      return llvm::all_of(sources, [&](Value source) {
        return llvm::is_contained(llvm::make_first_range(other.bytes), source);
      });
    });
  };
  SmallVector<Row> formed;
  while (!left.empty()) {
    Value first = left.front();
    Row row = rows.lookup(first);
    if (row.empty()) {
      row = {first};
      int64_t users = countUsers(first);
      for (Value other : llvm::drop_begin(left))
        if (!rows.contains(other) && row.size() < maxRow &&
            countUsers(other) == users && countUsers({first, other}) == users)
          row.push_back(other);
      for (Value other : llvm::drop_begin(left))
        if (!rows.contains(other) && row.size() == 1 &&
            2 * countUsers({first, other}) > users)
          row.push_back(other);
      if (row.size() > 1)
        claim(row);
    } else if (!llvm::all_of(
                   row, [&](Value source) { return left.contains(source); })) {
      row = {first};
    }
    left.set_subtract(row);
    formed.insert(row.size() > 1 ? formed.begin() : formed.end(), row);
  }
  return formed;
}

void Router::run(Block &block) {
  for (scf::ForOp loop : block.getOps<scf::ForOp>())
    run(*loop.getBody());
  SmallVector<Route, 0> routes = findRoutes(block);
  // What one round has packed, the next may pack again.
  for (size_t before = SIZE_MAX; before != paired.size();) {
    before = paired.size();
    PairsByUse pairs = findPairs(routes);
    for (auto &[pair, users] : llvm::make_second_range(pairs))
      if (llvm::none_of(Row{pair.first, pair.second}, [&](Value source) {
            return rows.contains(source) || paired.contains(source);
          }))
        pack(pair, users);
  }
  // One route may be a source of another, so all are replaced at the end.
  SmallVector<std::pair<lwk::PickOp, Value>> replacements;
  for (Route &route : routes) {
    OpBuilder builder(route.pick);
    Value result;
    for (const Row &row : formRows(route, routes)) {
      Value part = pickBefore(route.pick, route.bytes, row);
      result = result ? arith::OrIOp::create(builder, route.pick.getLoc(),
                                             result, part)
                      : part;
    }
    if (result)
      replacements.emplace_back(route.pick, result);
  }
  for (auto [pick, result] : replacements)
    pick.replaceAllUsesWith(result);
}

void lanewise::routePicks(Block &block, bool inOrder) {
  Router(block, inOrder).run(block);
}
