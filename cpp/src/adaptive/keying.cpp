#include "adaptive/keying.hpp"

#include <algorithm>

#include "support/random.hpp"

namespace skillinfer::adaptive {
namespace {

// Only the signs are used, and they settle long before the loadings do.
constexpr int kPowerSteps = 30;
// The steps end once none moves a loading by this share of itself.
constexpr double kSettled = 1e-3;
constexpr Index kRowsInCache = 16;
constexpr Index kEnoughValues = 20;
constexpr Index kLeastVoters = 5;
constexpr double kConsensus = 0.9;
constexpr double kClearEvidence = 2.5;

/// What the means take from each sum of products: Σ a Σ b / n, over the n rows that have both. A
/// feature that only strong entities have would otherwise seem to oppose one that only weak have.
RowMatrix pairwise_centring(const RowMatrix& values, const RowMatrix& real) {
  RowMatrix sums;
  RowMatrix counts;
  multiply_transposed(view_of(values), view_of(real), sums);
  multiply_transposed(view_of(real), view_of(real), counts);
  return sums.array() * sums.transpose().array() / counts.array().max(1.0);
}

/// √n times the correlation of a feature's n values with their rows' scores on the other features.
double evidence_of(const RowMatrix& z, const RowArray& loadings, Index feature) {
  std::vector<double> values;
  std::vector<double> scores;
  for (Index i = 0; i < z.rows(); ++i) {
    if (std::isnan(z(i, feature))) continue;
    const auto is_hole = z.row(i).array().isNaN();
    RowArray weights = is_hole.select(0.0, loadings);
    weights[feature] = 0.0;
    values.push_back(z(i, feature));
    scores.push_back(is_hole.select(0.0, weights * z.row(i).array()).sum() /
                     (weights.abs().sum() + 1e-300));
  }
  if (values.empty()) return 0.0;
  const RowArray a = as_eigen(values) - as_eigen(values).mean();
  const RowArray b = as_eigen(scores) - as_eigen(scores).mean();
  return (a * b).sum() / (std::sqrt(a.square().mean() * b.square().sum()) + 1e-300);
}

}  // namespace

RowArray first_factor_loadings(const RowMatrix& z) {
  RowMatrix values = z.array().isNaN().select(0.0, z);
  RowMatrix centring;
  if (z.hasNaN()) {
    centring = pairwise_centring(values, (!z.array().isNaN()).cast<double>());
  } else {
    values.rowwise() -= values.colwise().mean().eval();
  }
  Eigen::VectorXd draws(z.rows());
  Random random{};
  for (double& draw : draws) draw = random.normal();
  Eigen::VectorXd loadings = values.transpose() * draws;
  for (int step = 0; step < kPowerSteps; ++step) {
    // A few rows at a time, so that each is read from memory once.
    Eigen::VectorXd next = Eigen::VectorXd::Zero(z.cols());
    for (Index i = 0; i < z.rows(); i += kRowsInCache) {
      const auto rows = values.middleRows(i, std::min(kRowsInCache, z.rows() - i));
      next += rows.transpose() * (rows * loadings);
    }
    if (centring.size() > 0) next -= centring * loadings;
    next.normalize();
    const bool has_settled =
        ((next - loadings).array().abs() < kSettled * next.array().abs()).all();
    loadings = next;
    if (has_settled) break;
  }
  return loadings.transpose();
}

std::vector<bool> find_reverse_keyed(const RowMatrix& z) {
  const RowArray loadings = first_factor_loadings(z);
  const Eigen::Array<Index, 1, Eigen::Dynamic> counts = (!z.array().isNaN()).colwise().count();
  const auto is_thin = (counts < std::min(kEnoughValues, z.rows())).eval();
  const Index voters = (!is_thin).count();
  const Index falling = (!is_thin && loadings < 0.0).count();
  const bool has_consensus =
      voters >= kLeastVoters && static_cast<double>(std::max(falling, voters - falling)) >=
                                    kConsensus * static_cast<double>(voters);
  const bool most_fall = 2 * falling > voters;
  std::vector<bool> is_reversed;
  for (Index j = 0; j < z.cols(); ++j) {
    const bool follows =
        has_consensus && is_thin[j] && std::abs(evidence_of(z, loadings, j)) <= kClearEvidence;
    is_reversed.push_back(follows ? most_fall : loadings[j] < 0.0);
  }
  return is_reversed;
}

}  // namespace skillinfer::adaptive
