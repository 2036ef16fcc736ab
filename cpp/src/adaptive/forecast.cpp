#include "adaptive/forecast.hpp"

#include <algorithm>
#include <cmath>

#include "support/constants.hpp"
#include "support/parallel.hpp"
#include "support/require.hpp"
#include "support/simd.hpp"

namespace skillinfer::adaptive {
namespace {

void fill_unknown(Matrix result, ConstMatrix like) {
  require(same_shape(result, like), "the result differs in shape from the argument");
  std::fill_n(result.data, result.rows * result.cols, kNaN);
}

/// One row's, side by side.
struct ContinuousCells {
  explicit ContinuousCells(std::size_t size)
      : columns(size), scales(size), z(size), log_densities(size), crps(size) {}

  std::vector<std::size_t> columns;
  std::vector<double> scales;
  std::vector<double> z;
  std::vector<double> log_densities;
  std::vector<double> crps;
};

}  // namespace

Forecast::Forecast(const Model& model, ConstMatrix observed, ConstMatrix mean, ConstMatrix scale)
    : levels_(model.levels()),
      shape_(model.shape()),
      observed_(observed),
      mean_(mean),
      scale_(scale) {
  require(observed.cols == levels_.size() && same_shape(observed, mean) && same_shape(mean, scale),
          "the forecast does not belong to this model");
}

void Forecast::check(ConstMatrix arguments) const {
  require(arguments.cols == mean_.cols && (mean_.rows == 1 || arguments.rows == mean_.rows),
          "the argument differs in shape from the batch");
}

/// Calls one of the two for each cell of row i whose argument is not NaN.
template <class Discrete, class Continuous>
void Forecast::visit_row(ConstMatrix arguments, std::size_t i, Discrete discrete,
                         Continuous continuous) const {
  const std::size_t row = mean_.rows == 1 ? 0 : i;
  for (std::size_t j = 0; j < mean_.cols; ++j) {
    if (std::isnan(arguments(i, j))) continue;
    if (!levels_[j].empty() && std::isnan(observed_(row, j))) {
      discrete(i, j, Masses(levels_[j], mean_(row, j), scale_(row, j)));
    } else {
      continuous(i, j, mean_(row, j), scale_(row, j));
    }
  }
}

template <class Discrete, class Continuous>
void Forecast::visit(ConstMatrix arguments, const Execution& execution, Discrete discrete,
                     Continuous continuous) const {
  check(arguments);
  for_blocks(arguments.rows, block_size(256 * mean_.cols), execution, [&](auto begin, auto end) {
    for (std::size_t i = begin; i < end; ++i) visit_row(arguments, i, discrete, continuous);
  });
}

void Forecast::std(Matrix result, const Execution& execution) const {
  fill_unknown(result, scale_);
  visit(
      scale_, execution, [&](auto i, auto j, const Masses& masses) { result(i, j) = masses.std(); },
      [&](auto i, auto j, double, double scale) { result(i, j) = scale; });
}

void Forecast::cdf(ConstMatrix values, Matrix result, const Execution& execution) const {
  fill_unknown(result, values);
  visit(
      values, execution,
      [&](auto i, auto j, const Masses& masses) { result(i, j) = masses.mid_cdf(values(i, j)); },
      [&](auto i, auto j, double mean, double scale) {
        result(i, j) = shape_.cdf((values(i, j) - mean) / scale);
      });
}

void Forecast::quantile(ConstMatrix shares, Matrix result, const Execution& execution) const {
  fill_unknown(result, shares);
  if (shares.rows * shares.cols == 0) return;
  const double first = shares(0, 0);  // usually all are the same
  const double first_z = shape_.quantile(first);
  visit(
      shares, execution,
      [&](auto i, auto j, const Masses& masses) { result(i, j) = masses.quantile(shares(i, j)); },
      [&](auto i, auto j, double mean, double scale) {
        result(i, j) =
            mean + scale * (shares(i, j) == first ? first_z : shape_.quantile(shares(i, j)));
      });
}

void Forecast::score(ConstMatrix truth, CellScores<Matrix> cells,
                     const Execution& execution) const {
  for (const Matrix& result : {cells.covered, cells.log_likelihood, cells.crps})
    fill_unknown(result, truth);
  const double reach = shape_.quantile(0.95);
  check(truth);
  const auto score_masses = [&](std::size_t i, std::size_t j, const Masses& masses) {
    const double value = truth(i, j);
    cells.covered(i, j) =
        masses.quantile(0.05) <= value && value <= masses.quantile(0.95) ? 1.0 : 0.0;
    cells.log_likelihood(i, j) = masses.log_mass(value);
    cells.crps(i, j) = masses.crps(value);
  };
  const auto score_rows = [&](ContinuousCells& row, std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      std::size_t count = 0;
      visit_row(truth, i, score_masses, [&](auto, std::size_t j, double mean, double scale) {
        row.columns[count] = j;
        row.scales[count] = scale;
        row.z[count++] = (truth(i, j) - mean) / scale;
      });
      shape_.score({row.z.data(), round_up(count, Shape::kScored)}, row.log_densities.data(),
                   row.crps.data());
      for (std::size_t c = 0; c < count; ++c) {
        const std::size_t j = row.columns[c];
        cells.covered(i, j) = std::abs(row.z[c]) <= reach ? 1.0 : 0.0;
        cells.log_likelihood(i, j) = row.log_densities[c] - std::log(row.scales[c]);
        cells.crps(i, j) = row.scales[c] * row.crps[c];
      }
    }
  };
  for_blocks(
      truth.rows, block_size(64 * mean_.cols), execution,
      [&] { return ContinuousCells(round_up(truth.cols, Shape::kScored)); }, score_rows);
}

}  // namespace skillinfer::adaptive
