#include "skillinfer/metrics.hpp"

#include <array>
#include <limits>
#include <vector>

#include "distribution_scores.hpp"
#include "point_scores.hpp"

namespace skillinfer {

Scores score(std::span<const double> truth, std::span<const double> prediction,
             std::span<const double> std) {
  const auto as_row = [](std::span<const double> v) { return ConstMatrix{v.data(), 1, v.size()}; };
  std::array<double, kPointScores> p{};
  const std::array predictions{as_row(prediction)};
  score_points(as_row(truth), predictions, {}, {p.data(), 1, p.size()}, {});

  std::array<double, 3> d{};
  d.fill(std::numeric_limits<double>::quiet_NaN());
  if (!std.empty()) {
    const std::size_t size = truth.size();
    std::vector<double> buffer(3 * size);
    const auto part = [&](std::size_t index) {
      return Matrix{buffer.data() + index * size, 1, size};
    };
    score_gaussian_cells(as_row(truth), as_row(prediction), as_row(std),
                         {part(0), part(1), part(2)}, {});
    average_cell_scores(as_row(truth), {part(0), part(1), part(2)}, std::vector(size, 1.0),
                        std::vector(size, 0.0), {d.data(), 1, d.size()}, {});
  }
  return {p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7], p[8], d[0], d[1], d[2]};
}

}  // namespace skillinfer
