// A profile on Σ = diag(d) + F Fᵀ. Its posterior keeps that form: diag(t d) + T F S Fᵀ T, with
// the latent covariance S = Rᵀ R and the shares t of low_rank_conditioner.hpp.
#include <algorithm>

#include "gaussian/potter.hpp"
#include "linalg/corner.hpp"
#include "linalg/row_lengths.hpp"
#include "skillinfer/profile.hpp"

namespace skillinfer {

void Profile::start_low_rank() {
  const std::size_t size = mean_.size();
  const std::size_t rank = prior_.low_rank.factor.cols;
  const auto weights = std::span(squared_weights_).first(size);
  low_rank_.first_reach = squared_row_lengths(prior_.low_rank, weights, {});
  for (std::size_t j = 0; j < size; ++j) low_rank_.first_variance.push_back(prior_.variance(j));
  for (auto* each : {&low_rank_.reach, &low_rank_.variance, &low_rank_.kept}) each->resize(size);
  low_rank_.root.resize(rank * rank);
  low_rank_.scratch.resize(3 * rank);
}

void Profile::reset_low_rank() {
  std::ranges::copy(low_rank_.first_reach, low_rank_.reach.begin());
  std::ranges::copy(low_rank_.first_variance, low_rank_.variance.begin());
  std::ranges::fill(low_rank_.kept, 1.0);
  const auto rank = static_cast<Index>(prior_.low_rank.factor.cols);
  Eigen::Map<RowMatrix>(low_rank_.root.data(), rank, rank).setIdentity();
}

// With c = Σ[:, j] / √pivot, the posterior is Σ' = Σ − c cᵀ, and the diagonal of Σ W Σ falls by
// c ∘ (2 Σ' W c + c cᵀ W c).
void Profile::update_low_rank(std::size_t feature, double value, double noise) {
  const auto [specific, factor] = prior_.low_rank;
  const std::size_t rank = factor.cols;
  const Matrix root{low_rank_.root.data(), rank, rank};
  const auto part = [&](std::size_t n) {
    return std::span(low_rank_.scratch).subspan(n * rank, rank);
  };
  const auto vector = [&](std::size_t n) {
    return Eigen::Map<Eigen::VectorXd>(part(n).data(), static_cast<Index>(rank));
  };
  std::vector<double>& kept = low_rank_.kept;
  const double own = kept[feature] * specific[feature];
  const double error = own + noise * noise;
  vector(0) = kept[feature] * factor_row(factor, feature);
  const double floor = pivot_floor(low_rank_.first_variance[feature]);
  const double pivot = potter_update(root, part(0), error, floor, part(1), part(2));
  if (pivot == 0.0) return;

  double* column = scratch_.data();
  for (std::size_t i = 0; i < mean_.size(); ++i)
    column[i] = kept[i] * factor_row(factor, i).dot(vector(1));
  column[feature] += own / std::sqrt(pivot);
  if (error > 0.0) kept[feature] *= noise * noise / error;
  const double step = (value - mean_[feature]) / std::sqrt(pivot);
  double fall = 0.0;
  auto pull = vector(0);
  pull.setZero();
  for (std::size_t i = 0; i < mean_.size(); ++i) {
    mean_[i] += column[i] * step;
    low_rank_.variance[i] -= column[i] * column[i];
    fall += squared_weights_[i] * column[i] * column[i];
    pull += (kept[i] * squared_weights_[i] * column[i]) * factor_row(factor, i);
  }
  auto latent = vector(1);
  latent.setZero();
  for (std::size_t k = 0; k < rank; ++k)
    latent += factor_row(root, k).dot(pull) * factor_row(root, k);
  for (std::size_t i = 0; i < mean_.size(); ++i) {
    const double pulled = kept[i] * (specific[i] * squared_weights_[i] * column[i] +
                                     factor_row(factor, i).dot(latent));
    low_rank_.reach[i] -= column[i] * (2.0 * pulled + column[i] * fall);
  }
}

}  // namespace skillinfer
