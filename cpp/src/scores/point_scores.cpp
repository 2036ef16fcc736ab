#include "scores/point_scores.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "linalg/dense.hpp"
#include "scores/ranks.hpp"
#include "support/constants.hpp"
#include "support/parallel.hpp"
#include "support/require.hpp"
#include "support/row_split.hpp"

namespace skillinfer {
namespace {

constexpr std::int32_t kTop = 5;

/// The sum of 1 / log2(place + 1) over the first n places.
const std::array<double, kTop + 1>& cumulative_discounts() {
  static const auto discounts = [] {
    std::array<double, kTop + 1> sums{};
    for (std::size_t n = 1; n < sums.size(); ++n) {
      sums[n] = sums[n - 1] + 1.0 / std::log2(static_cast<double>(n) + 1.0);
    }
    return sums;
  }();
  return discounts;
}

double correlation(double product, double squares_a, double squares_b) {
  if (squares_a <= 0.0 || squares_b <= 0.0) return kNaN;
  return std::clamp(product / (std::sqrt(squares_a) * std::sqrt(squares_b)), -1.0, 1.0);
}

/// One side of a comparison, truth or prediction, with what the metrics need of it alone.
struct Side {
  Eigen::ArrayXd buffer;
  Eigen::ArrayXd rank_buffer;  // average ranks, centred
  Eigen::Index size = 0;
  double mean = 0.0;
  double low = 0.0;
  double squares = 0.0;
  double spread = 0.0;  // squares about the mean: exactly 0 for a constant
  double rank_spread = 0.0;
  Ranks ranks;
  std::vector<std::uint32_t> places;
  std::span<const std::uint32_t> leaders;  // the cells that hold or share a place in the top five

  [[nodiscard]] auto values() const { return buffer.head(size); }
  [[nodiscard]] auto centred_ranks() const { return rank_buffer.head(size); }
  [[nodiscard]] std::int32_t above(std::size_t i) const {
    return static_cast<std::int32_t>(size) - ranks.up_to()[i];
  }
  [[nodiscard]] std::int32_t tied(std::size_t i) const {
    return ranks.up_to()[i] - ranks.below()[i];
  }
  /// The places in the top five that cell i's group of ties ends at.
  [[nodiscard]] std::int32_t through(std::size_t i) const {
    return std::min(kTop, above(i) + tied(i));
  }

  /// Returns false if a value is not finite.
  bool assign(std::span<const double> row, Indices cells, Scaling scaling) {
    buffer.resize(std::ssize(row));
    rank_buffer.resize(std::ssize(row));
    size = std::ssize(cells);
    double* value = buffer.data();
    for (const std::int32_t cell : cells) *value++ = row.data()[cell];
    if (!scaling.scale.empty()) {
      buffer.head(size) = (values() - as_eigen(scaling.offset)(cells).transpose()) /
                          as_eigen(scaling.scale)(cells).transpose();
    }
    mean = values().mean();
    if (!std::isfinite(mean)) return false;
    low = values().minCoeff();
    const double high = values().maxCoeff();
    squares = values().square().sum();
    spread = low < high ? (values() - mean).square().sum() : 0.0;
    ranks.assign({buffer.data(), cells.size()}, low, high);
    const auto count = static_cast<std::int32_t>(size);
    const std::int32_t* below = ranks.below();
    const std::int32_t* up_to = ranks.up_to();
    // Twice the centred average rank.
    for (std::int32_t i = 0; i < count; ++i) rank_buffer.data()[i] = below[i] + up_to[i] - count;
    places.resize(row.size());
    std::size_t n_leaders = 0;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      places[n_leaders] = static_cast<std::uint32_t>(i);
      n_leaders += up_to[i] > count - kTop ? 1 : 0;
    }
    leaders = std::span(places).first(n_leaders);
    rank_spread = centred_ranks().square().sum();
    return true;
  }
};

/// Discounted cumulative gain in `ranking`'s order; tied cells share their places' discounts.
double discounted_gain(const Side& truth, const Side& ranking) {
  const auto& discounts = cumulative_discounts();
  double gain = 0.0;
  for (const std::size_t i : ranking.leaders) {
    const double discount = discounts[static_cast<std::size_t>(ranking.through(i))] -
                            discounts[static_cast<std::size_t>(ranking.above(i))];
    gain += std::max(truth.buffer.data()[i], 0.0) * discount / ranking.tied(i);
  }
  return gain;
}

double precision_at_top(const Side& truth, const Side& prediction) {
  if (truth.size <= kTop) return kNaN;
  double certain = 0.0;  // predicted slots on cells that are surely in the true top five
  double at_cut = 0.0;   // predicted slots on cells tied across the true cut
  double slots_left = 0.0;
  for (const std::size_t i : prediction.leaders) {
    const std::int32_t above = truth.above(i);
    if (above >= kTop) continue;
    const double share =
        static_cast<double>(prediction.through(i) - prediction.above(i)) / prediction.tied(i);
    if (above + truth.tied(i) <= kTop) {
      certain += share;
    } else {
      at_cut += share;
      slots_left = kTop - above;
    }
  }
  return (certain + std::min(at_cut, slots_left)) / kTop;
}

std::array<double, kPointScores> compare(const Side& truth, const Side& prediction,
                                         double ideal_gain) {
  const auto t = truth.values();
  const auto p = prediction.values();
  const auto size = static_cast<double>(truth.size);
  const double squared_error = (p - t).square().sum();
  const bool has_several = truth.size > 1;  // one value has neither a direction nor an order
  return {
      has_several ? correlation((p * t).sum(), truth.squares, prediction.squares) : kNaN,
      std::sqrt(squared_error / size),
      (p - t).abs().sum() / size,
      squared_error / size,
      correlation(((p - prediction.mean) * (t - truth.mean)).sum(), truth.spread,
                  prediction.spread),
      truth.spread > 0.0 ? 1.0 - squared_error / truth.spread : kNaN,
      correlation((truth.centred_ranks() * prediction.centred_ranks()).sum(), truth.rank_spread,
                  prediction.rank_spread),
      precision_at_top(truth, prediction),
      has_several && ideal_gain > 0.0 ? discounted_gain(truth, prediction) / ideal_gain : kNaN,
  };
}

struct Scratch {
  RowSplit cells;
  Side truth;
  Side prediction;
};

}  // namespace

ScoringFacts score_points(ConstMatrix truth, std::span<const ConstMatrix> predictions,
                          Scaling scaling, Matrix scores, const Execution& execution) {
  for (const ConstMatrix& prediction : predictions) {
    require(
        prediction.cols == truth.cols && (prediction.rows == truth.rows || prediction.rows == 1),
        "truth and prediction differ in shape");
  }
  require(scores.rows == truth.rows && scores.cols == predictions.size() * kScores,
          "scores has the wrong shape");
  require(scaling.offset.size() == scaling.scale.size() &&
              (scaling.scale.empty() || scaling.scale.size() == truth.cols),
          "scaling needs a value for each feature");
  std::atomic<std::size_t> negative{0};
  std::vector<std::atomic<bool>> is_unfinished(predictions.size());
  const auto score_block = [&](Scratch& scratch, std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      std::fill_n(scores.row(i).begin(), scores.cols, kNaN);
      scratch.cells.assign(truth.row(i));
      const Indices cells = scratch.cells.observed();
      if (cells.empty() || !scratch.truth.assign(truth.row(i), cells, scaling)) continue;
      const bool has_negative_gain = scaling.scale.empty() && scratch.truth.low < 0.0;
      if (has_negative_gain) ++negative;
      const double ideal = has_negative_gain ? 0.0 : discounted_gain(scratch.truth, scratch.truth);
      for (std::size_t m = 0; m < predictions.size(); ++m) {
        const auto predicted = predictions[m].row(predictions[m].rows == 1 ? 0 : i);
        if (!scratch.prediction.assign(predicted, cells, scaling)) {
          is_unfinished[m] = true;
          continue;
        }
        const auto values = compare(scratch.truth, scratch.prediction, ideal);
        std::copy(values.begin(), values.end(), &scores(i, m * kScores));
      }
    }
  };
  for_blocks(
      truth.rows, block_size(64 * truth.cols * predictions.size()), execution,
      [] { return Scratch{}; }, score_block);
  for (std::size_t m = 0; m < predictions.size(); ++m) {
    if (is_unfinished[m]) return {negative, m};
  }
  return {negative, std::nullopt};
}

void mean_errors(ConstMatrix truth, ConstMatrix prediction, std::span<const double> scale,
                 Matrix errors) {
  for (const ConstMatrix& side : {truth, prediction}) {
    require(side.cols == scale.size() && (side.rows == 1 || side.rows == errors.rows),
            "truth and prediction differ in shape");
  }
  require(errors.cols == 2, "errors needs two columns");
  for (std::size_t i = 0; i < errors.rows; ++i) {
    const auto true_row = truth.row(truth.rows == 1 ? 0 : i);
    const auto predicted = prediction.row(prediction.rows == 1 ? 0 : i);
    double count = 0.0;
    double squares = 0.0;
    double sizes = 0.0;
    for (std::size_t j = 0; j < scale.size(); ++j) {
      if (std::isnan(true_row[j])) continue;
      const double error = (predicted[j] - true_row[j]) / scale[j];
      ++count;
      squares += error * error;
      sizes += std::abs(error);
    }
    errors(i, 0) = count > 0.0 ? std::sqrt(squares / count) : kNaN;
    errors(i, 1) = count > 0.0 ? sizes / count : kNaN;
  }
}

}  // namespace skillinfer
