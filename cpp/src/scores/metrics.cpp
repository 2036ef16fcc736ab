#include "skillinfer/metrics.hpp"

#include <array>
#include <vector>

#include "scores/distribution_scores.hpp"
#include "scores/point_scores.hpp"

namespace skillinfer {

Scores score(std::span<const double> truth, std::span<const double> prediction,
             std::span<const double> std) {
  const auto as_row = [](std::span<const double> v) { return ConstMatrix{v.data(), 1, v.size()}; };
  std::array<double, kScores> p{};
  const std::array predictions{as_row(prediction)};
  score_points(as_row(truth), predictions, {}, {p.data(), 1, p.size()}, {});
  if (!std.empty()) {
    average_gaussian_scores(as_row(truth), as_row(prediction), as_row(std),
                            std::vector(truth.size(), 1.0),
                            {&p[kPointScores], 1, kScores - kPointScores}, {});
  }
  return {p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7], p[8], p[9], p[10], p[11]};
}

}  // namespace skillinfer
