#include "adaptive/predictors/mixture.hpp"

#include <algorithm>
#include <vector>

#include "single/products.hpp"
#include "support/draws.hpp"
#include "support/parallel.hpp"

namespace skillinfer::adaptive {
namespace {

// The parts of several rough partitions, pooled, predict better than those of one polished one.
constexpr std::size_t kPartitions = 2;
constexpr int kKMeansSteps = 2;
constexpr std::size_t kRowsPerPart = 15;
constexpr std::size_t kLeastParts = 3;
constexpr std::size_t kMostParts = Scratch::kMostCentres / kPartitions;
// As a share of the centres' mean squared length. It is above rounding error, so that the order of
// the columns cannot decide between equal distances.
constexpr float kTieBreak = 1e-6F;
constexpr double kLeastVariance = 1e-6;

struct Partition {
  Block centres;  // a row for each part
  Eigen::ArrayXd sizes;
  std::vector<std::int32_t> part_of_row;
};

/// Sends each row to its nearest centre, by ‖x − c‖² / 2 = ‖c‖² / 2 − x·c + a constant.
void assign_rows(std::span<const RowTile> tiles, Partition& partition, const Execution& execution) {
  const Block& centres = partition.centres;
  Eigen::ArrayXf offsets(centres.rows());
  for (std::size_t c = 0; c < centres.rows(); ++c)
    offsets.data()[c] = 0.5F * single::dot(centres.row(c), centres.row(c), centres.stride());
  const float step = 2.0F * kTieBreak * offsets.mean();
  Block products;
  auto place = partition.part_of_row.begin();
  for (const RowTile& tile : tiles) {
    poll(execution);
    multiply(centres, tile.cells, products);
    std::array<float, kTileRows> least{};
    std::array<float, kTileRows> part{};
    least.fill(std::numeric_limits<float>::infinity());
    for (std::size_t c = 0; c < centres.rows(); ++c) {
      const auto number = static_cast<float>(c);
      const float offset = offsets.data()[c] + step * number;
      for (std::size_t r = 0; r < kTileRows; ++r) {
        const float distance = offset - products(c, r);
        part[r] = distance < least[r] ? number : part[r];
        least[r] = distance < least[r] ? distance : least[r];
      }
    }
    place = std::transform(part.begin(), part.begin() + static_cast<Index>(tile.count), place,
                           [](float number) { return static_cast<std::int32_t>(number); });
  }
}

/// Lloyd's algorithm from random rows.
Partition k_means(const Block& rows, std::span<const RowTile> tiles, std::size_t parts,
                  std::uint64_t seed, const Execution& execution) {
  std::vector<std::int64_t> order(rows.rows());
  draw_permutation({seed, 0}, order);
  Partition partition{Block(parts, rows.cols()), Eigen::ArrayXd(parts),
                      std::vector<std::int32_t>(order.size())};
  Block& centres = partition.centres;
  for (std::size_t c = 0; c < parts; ++c)
    centres.array(c) = rows.array(static_cast<std::size_t>(order[c]));
  for (int step = 0; step < kKMeansSteps; ++step) {
    assign_rows(tiles, partition, execution);
    RowMatrix sums = RowMatrix::Zero(partition.sizes.size(), static_cast<Index>(rows.cols()));
    partition.sizes.setZero();
    for (std::size_t i = 0; i < rows.rows(); ++i) {
      sums.row(partition.part_of_row[i]).array() += rows.array(i).cast<double>();
      ++partition.sizes[partition.part_of_row[i]];
    }
    for (Index c = 0; c < sums.rows(); ++c) {
      if (partition.sizes[c] == 0.0) continue;
      centres.array(static_cast<std::size_t>(c)) =
          (sums.row(c).array() / partition.sizes[c]).cast<float>();
    }
  }
  return partition;
}

/// Adds the scatter of the rows about their centres to the upper triangle of `sum`. Only a few rows
/// at a time are summed in single precision.
void add_scatter(const Block& rows, const Partition& partition, RowMatrix& sum,
                 const Execution& execution) {
  constexpr std::size_t kRowsAtOnce = 256;
  Block residuals;
  Block scatter;
  for (std::size_t first = 0; first < rows.rows(); first += kRowsAtOnce) {
    poll(execution);
    residuals.reshape(std::min(kRowsAtOnce, rows.rows() - first), rows.cols());
    for (std::size_t i = 0; i < residuals.rows(); ++i) {
      const auto part = static_cast<std::size_t>(partition.part_of_row[first + i]);
      residuals.array(i) = rows.array(first + i) - partition.centres.array(part);
    }
    multiply_symmetric(residuals, residuals, scatter);
    for (Index a = 0; a < sum.rows(); ++a) {
      const Index width = sum.cols() - a;
      sum.row(a).tail(width).array() +=
          scatter.array(static_cast<std::size_t>(a)).tail(width).cast<double>();
    }
  }
}

}  // namespace

Mixture::Mixture(const Block& rows, std::span<const RowTile> tiles, const Execution& execution) {
  const std::size_t size = rows.cols();
  if (rows.rows() * size == 0) return;
  const std::size_t parts =
      std::min(rows.rows(), std::clamp(rows.rows() / kRowsPerPart, kLeastParts, kMostParts));
  centres_.reshape(parts * kPartitions, size);
  by_feature_.reshape(size, centres_.rows());
  log_sizes_.resize(centres_.rows());
  RowMatrix within = RowMatrix::Zero(static_cast<Index>(size), static_cast<Index>(size));
  for (std::size_t number = 0; number < kPartitions; ++number) {
    const Partition partition = k_means(rows, tiles, parts, number, execution);
    for (std::size_t c = 0; c < parts; ++c) {
      const std::size_t place = number * parts + c;
      for (std::size_t j = 0; j < size; ++j)
        by_feature_(j, place) = centres_(place, j) = partition.centres(c, j);
      log_sizes_[place] = static_cast<float>(std::log(std::max(partition.sizes.data()[c], 1e-300)));
    }
    add_scatter(rows, partition, within, execution);
  }
  // With n rows and p features, the correlations shrink by p / (n + p).
  const Eigen::VectorXd variances =
      within.diagonal().array() / static_cast<double>(rows.rows() * kPartitions) + kLeastVariance;
  within /= static_cast<double>((rows.rows() + size) * kPartitions);
  within.diagonal() = variances;
  covariance_ = single::narrowed(within.selfadjointView<Eigen::Upper>());
}

// The parts share a gain, so the mean of their posteriors is the posterior around their mean
// centre.
void Mixture::predict(const CentredTable& table, const CentredObservation& observation,
                      Scratch& scratch, RowArray& mean, const Execution& execution) const {
  using single::kLanes;
  scratch.factorise(covariance_, observation, execution);
  Block& gaps = scratch.distances;
  gaps.reshape(observation.size(), centres_.rows());
  for (std::size_t k = 0; k < gaps.rows(); ++k) {
    const float* centres = by_feature_.row(observation.feature(k));
    for (std::size_t c = 0; c < gaps.stride(); c += kLanes)
      (Pack::all(observation.values[k]) - Pack::at(centres + c)).store(gaps.row(k) + c);
  }
  scratch.factor.solve_lower(gaps, execution);
  std::fill_n(scratch.multiples.resize(gaps.rows()), gaps.rows(), -0.5F);
  combine_squares(gaps, scratch.multiples.data(), scratch.weights.resize(gaps.cols()));
  auto weights = scratch.weights.array();  // logarithms, until the largest is known
  weights += log_sizes_.array();
  weights = (weights - weights.maxCoeff()).max(-40.0F).exp();
  weights /= weights.sum();

  float* centre = scratch.sum.resize(centres_.cols());
  combine_rows(centres_, weights.data(), centre);
  float* alpha = scratch.gaps.resize(observation.size());
  for (std::size_t k = 0; k < observation.size(); ++k)
    alpha[k] = observation.values[k] - centre[observation.feature(k)];
  scratch.factor.solve_lower(alpha);
  scratch.factor.solve_upper(alpha);
  combine_rows(covariance_, observation.features, alpha,
               scratch.second_sum.resize(centres_.cols()));
  scratch.sum.array() += scratch.second_sum.array();
  table.uncentre(scratch.sum, mean);
}

}  // namespace skillinfer::adaptive
