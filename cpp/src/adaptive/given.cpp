#include "adaptive/given.hpp"

#include <algorithm>
#include <cmath>

namespace skillinfer::adaptive {

Estimate reconcile(Estimate given, Estimate posterior, const Levels& levels) {
  const double shift = posterior.mean - given.mean;
  const double trust = 1.0 / (1.0 + std::pow(shift / (2.0 * given.std), 4));
  const double mean = given.mean + trust * shift;
  const double std =
      std::hypot(std::sqrt(trust) * posterior.std, std::sqrt(1.0 - trust) * given.std);
  if (!std::binary_search(levels.values.begin(), levels.values.end(), given.mean))
    return {mean, std};

  const auto square = [&](double level) { return std::pow((level - mean) / std, 2); };
  double least = square(given.mean);
  for (const double level : levels.values) least = std::min(least, square(level));
  double total = 0.0;
  double moved = 0.0;
  for (const double level : levels.values) {
    const double mass = std::exp(0.5 * (least - square(level)));
    total += mass;
    moved += mass * (level - given.mean);
  }
  return {given.mean + std::clamp(moved / total, -given.std, given.std), std};
}

}  // namespace skillinfer::adaptive
