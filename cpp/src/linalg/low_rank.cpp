#include "linalg/low_rank.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "linalg/gram.hpp"
#include "linalg/tile.hpp"
#include "support/constants.hpp"
#include "support/parallel.hpp"
#include "support/require.hpp"

namespace skillinfer {
namespace {

/// Calls use(first, count, panel, product) for each panel of Fᵀ, with product = W panel.
template <class Use>
void for_factor_panels(ConstMatrix factor, ConstMatrix left, const Execution& execution, Use use) {
  PanelProduct product;
  product.assign(left);
  for_blocks(
      factor.rows, round_up(block_size(left.rows * left.cols / 8), kPanel), execution,
      [&] { return AlignedVector<double>((factor.cols + product.padded_rows()) * kPanel); },
      [&](AlignedVector<double>& scratch, std::size_t begin, std::size_t end) {
        double* panel = scratch.data();
        double* result = panel + factor.cols * kPanel;
        std::array<std::int32_t, kPanel> features{};
        for (std::size_t first = begin; first < end; first += kPanel) {
          const std::size_t count = std::min(kPanel, end - first);
          std::iota(features.begin(), features.end(), static_cast<std::int32_t>(first));
          gather_factor(factor, Indices(features).first(count), panel);
          product.multiply(panel, result);
          use(first, count, panel, result);
        }
      });
}

}  // namespace

double LowRankView::variance(std::size_t feature) const {
  return diagonal[feature] + factor_row(factor, feature).squaredNorm();
}

void check_low_rank(LowRankView covariance, std::size_t size) {
  require(covariance.diagonal.size() == size && covariance.factor.rows == size,
          "the diagonal and the factor need a row for each feature");
  require(std::all_of(covariance.diagonal.begin(), covariance.diagonal.end(),
                      [](double d) { return d >= 0.0 && d < kInfinity; }),
          "the diagonal must be finite and not negative");
}

RowMatrix weighted_gram(ConstMatrix factor, std::span<const double> weights,
                        const Execution& execution) {
  const auto rank = static_cast<Index>(factor.cols);
  const auto read = [&](std::size_t j, std::span<double> row) {
    const double scale = std::sqrt(weights[j]);
    Eigen::Map<Eigen::VectorXd>(row.data(), rank) = scale * factor_row(factor, j);
  };
  const std::vector<double> gram = gram_matrix(factor.rows, factor.cols, read, execution);
  return as_eigen(ConstMatrix{gram.data(), factor.cols, factor.cols});
}

void gather_factor(ConstMatrix factor, Indices features, double* panel) {
  std::array<const double*, kPanel> rows{};
  for (std::size_t c = 0; c < kPanel; ++c) {
    const auto feature = static_cast<std::size_t>(features[std::min(c, features.size() - 1)]);
    rows[c] = factor.row(feature).data();
  }
  std::size_t k = 0;
  for (; k + simd::kDoubles <= factor.cols; k += simd::kDoubles) {
    for (std::size_t c = 0; c < kPanel; c += simd::kDoubles) {
      Eigen::internal::PacketBlock<simd::Doubles, simd::kDoubles> square{};
      for (std::size_t i = 0; i < simd::kDoubles; ++i)
        square.packet[i] = simd::load(rows[c + i] + k);
      Eigen::internal::ptranspose(square);
      for (std::size_t i = 0; i < simd::kDoubles; ++i)
        simd::store(panel + (k + i) * kPanel + c, square.packet[i]);
    }
  }
  for (; k < factor.cols; ++k) {
    for (std::size_t c = 0; c < kPanel; ++c) panel[k * kPanel + c] = rows[c][k];
  }
}

void PanelProduct::assign(ConstMatrix left) {
  depth_ = left.cols;
  padded_rows_ = round_up(left.rows, kBlock);
  strips_.assign(padded_rows_ * depth_, 0.0);
  for (std::size_t i = 0; i < left.rows; ++i) {
    for (std::size_t k = 0; k < depth_; ++k)
      strips_[(i - i % kBlock) * depth_ + k * kBlock + i % kBlock] = left(i, k);
  }
}

void PanelProduct::multiply(const double* panel, double* result) const {
  for (std::size_t row = 0; row < padded_rows_; row += kBlock) {
    for (std::size_t part = 0; part < kPanel; part += Tile::kWidth) {
      Tile tile{};
      tile.add_products<kBlock>(strips_.data() + row * depth_, panel + part, depth_);
      tile.store(result + row * kPanel + part);
    }
  }
}

void multiply_factor(ConstMatrix factor, ConstMatrix left, Matrix product,
                     const Execution& execution) {
  for_factor_panels(factor, left, execution,
                    [&](std::size_t first, std::size_t count, const double*, const double* result) {
                      for (std::size_t c = 0; c < count; ++c) {
                        for (std::size_t k = 0; k < left.rows; ++k)
                          product(first + c, k) = result[k * kPanel + c];
                      }
                    });
}

Eigen::VectorXd quadratic_forms(ConstMatrix factor, ConstMatrix middle,
                                const Execution& execution) {
  Eigen::VectorXd forms(static_cast<Index>(factor.rows));
  for_factor_panels(
      factor, middle, execution,
      [&](std::size_t first, std::size_t count, const double* panel, const double* result) {
        std::array<double, kPanel> sums{};
        for (std::size_t k = 0; k < factor.cols * kPanel; k += kPanel) {
          for (std::size_t c = 0; c < kPanel; ++c) sums[c] += panel[k + c] * result[k + c];
        }
        std::copy_n(sums.begin(), count, forms.data() + first);
      });
  return forms;
}

Eigen::VectorXd squared_row_lengths(LowRankView covariance, std::span<const double> weights,
                                    ConstMatrix gram, const Execution& execution) {
  Eigen::VectorXd lengths = quadratic_forms(covariance.factor, gram, execution);
  for (std::size_t j = 0; j < weights.size(); ++j) {
    const double d = covariance.diagonal[j];
    lengths[static_cast<Index>(j)] += weights[j] * d * (2.0 * covariance.variance(j) - d);
  }
  return lengths;
}

std::vector<double> to_dense(LowRankView covariance, const Execution& execution) {
  const std::size_t size = covariance.diagonal.size();
  std::vector<double> dense(size * size);
  multiply_factor(covariance.factor, covariance.factor, {dense.data(), size, size}, execution);
  for (std::size_t j = 0; j < size; ++j) dense[j * size + j] += covariance.diagonal[j];
  return dense;
}

}  // namespace skillinfer
