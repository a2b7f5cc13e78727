//===- Limit.cpp - The fewest cycles that any code could take -------------===//

#include "lanewise/Bench/Limit.h"

#include <cmath>

using namespace llvm;

namespace lanewise {

/// The least nanoseconds on a level's bus. The nearer caches hold `held` bytes,
/// and in the best case those are the ones that are slowest to move.
static double getBusTime(const MemoryLevel &level, const Demand &demand,
                         double held) {
  std::pair<double, double> streams[] = {
      {level.readGigabytes, demand.bytesRead},
      {level.writeGigabytes, demand.bytesWritten}};
  sort(streams);
  double nanoseconds = 0;
  for (auto [speed, bytes] : streams) {
    nanoseconds += std::max(bytes - held, 0.0) / speed;
    held = std::max(held - bytes, 0.0);
  }
  return nanoseconds;
}

Limit findLimit(const Board &board, const Demand &demand, bool crossesBuses) {
  Limit limit{0, "loads"};
  auto consider = [&](double cycles, StringRef cause) {
    if (auto whole = uint64_t(std::llround(cycles)); whole > limit.cycles)
      limit = {whole, cause};
  };
  const Board::Peak &peak = board.peak;
  consider(double(demand.bytesRead) / peak.loadedBytes, "loads");
  consider(double(demand.bytesWritten) / peak.storedBytes, "stores");
  consider(double(demand.floatMultiplyAdds) / peak.floatMultiplyAdds +
               double(demand.integerMultiplyAdds) / peak.byteMultiplyAdds,
           "multiply-adds");
  double held = 0;
  for (size_t level = 1; crossesBuses && level < board.levels.size(); ++level) {
    held += 1024.0 * double(board.levels[level - 1].kibibytes);
    consider(getBusTime(board.levels[level], demand, held) * board.gigahertz,
             board.levels[level].name);
  }
  return limit;
}

} // namespace lanewise
