#include "skillinfer/profile.hpp"

#include <algorithm>

#include "gaussian/conditioning.hpp"
#include "linalg/cholesky.hpp"
#include "support/require.hpp"

namespace skillinfer {
namespace {

// Rows of the triangle are padded to whole blocks, so that no loop needs a scalar tail. The padding
// holds the symmetric entries that belong there.
constexpr std::size_t row_length(std::size_t row) { return round_up(row + 1, kBlock); }
constexpr std::size_t row_start(std::size_t row) {
  const std::size_t above = row - row % kBlock;
  return above * (above + kBlock) / 2 + row % kBlock * row_length(row);
}

}  // namespace

Profile::Profile(GaussianView prior, const ProfileOptions& options)
    : prior_(prior),
      noise_(options.noise.begin(), options.noise.end()),
      squared_weights_(round_up(prior.mean.size(), kBlock), 0.0),
      mean_(prior.mean.size()),
      std_(mean_.size()),
      triangle_(prior.is_low_rank() ? 0 : row_start(squared_weights_.size())),
      scratch_(squared_weights_.size()),
      observed_(mean_.size()) {
  require(prior.covariance.rows == prior.covariance.cols, "the covariance must be square");
  if (noise_.empty()) noise_ = default_noise(prior);
  check_prior(prior, noise_);
  require(options.weights.empty() || options.weights.size() == mean_.size(),
          "weights needs a value for each feature");
  for (std::size_t j = 0; j < mean_.size(); ++j) {
    const double weight = options.weights.empty() ? 1.0 : options.weights[j];
    squared_weights_[j] = weight * weight * inflation(j);
  }
  if (prior.is_low_rank()) start_low_rank();
  reset();
}

double& Profile::variance(std::size_t feature) {
  return triangle_.empty() ? low_rank_.variance[feature] : triangle_[row_start(feature) + feature];
}

double Profile::prior_variance(std::size_t feature) const {
  return triangle_.empty() ? low_rank_.first_variance[feature]
                           : prior_.covariance(feature, feature);
}

void Profile::reset() {
  std::copy(prior_.mean.begin(), prior_.mean.end(), mean_.begin());
  std::fill(observed_.begin(), observed_.end(), 0);
  if (prior_.is_low_rank()) reset_low_rank();
  for (std::size_t i = 0; i < mean_.size() && !triangle_.empty(); ++i) {
    std::copy_n(prior_.covariance.row(i).begin(), std::min(row_length(i), mean_.size()),
                &triangle_[row_start(i)]);
  }
  update_std();
}

void Profile::observe(std::size_t feature, double value) {
  require(feature < mean_.size(), "no such feature");
  observe(feature, value, noise_[feature]);
}

void Profile::observe(std::size_t feature, double value, double noise) {
  require(feature < mean_.size(), "no such feature");
  require(std::isfinite(value), "an observed value must be finite");
  require(noise >= 0.0 && std::isfinite(noise), "noise must be finite and not negative");
  observed_[feature] = 1;
  if (prior_.is_low_rank()) {
    update_low_rank(feature, value, noise);
  } else {
    update_dense(feature, value, noise);
  }
  if (prior_variance(feature) == 0.0 || noise == 0.0) {
    mean_[feature] = value;
    variance(feature) = noise * noise;
  }
  update_std();
}

// With c = Σ[:, j] and s = c[j] + noise²:  μ += c (y − μ[j]) / s  and  Σ −= c cᵀ / s.
void Profile::update_dense(std::size_t feature, double value, double noise) {
  const std::size_t size = mean_.size();
  double* column = scratch_.data();
  std::fill(scratch_.begin(), scratch_.end(), 0.0);
  std::copy_n(&triangle_[row_start(feature)], feature, column);
  for (std::size_t i = feature; i < size; ++i) column[i] = triangle_[row_start(i) + feature];

  const double pivot = column[feature] + noise * noise;
  if (prior_variance(feature) > 0.0 && pivot > kRedundantPivot * prior_variance(feature)) {
    const double step = (value - mean_[feature]) / pivot;
    for (std::size_t i = 0; i < size; ++i) mean_[i] += column[i] * step;
    double* cell = triangle_.data();
    const double shrink = -1.0 / pivot;
    for (std::size_t first = 0; first < size; first += kBlock) {
      const std::size_t length = row_length(first);
      narrow::Doubles factors[kBlock];
      for (std::size_t r = 0; r < kBlock; ++r)
        factors[r] = narrow::broadcast(column[first + r] * shrink);
      for (std::size_t j = 0; j < length; j += narrow::kDoubles) {
        const narrow::Doubles across = narrow::load(column + j);
        for (std::size_t r = 0; r < kBlock; ++r) {
          double* target = cell + r * length + j;
          narrow::store(target, simd::pmadd(factors[r], across, narrow::load(target)));
        }
      }
      cell += kBlock * length;
    }
  }
}

void Profile::update_std() {
  for (std::size_t j = 0; j < std_.size(); ++j) {
    std_[j] = std::max(variance(j), 0.0) * inflation(j);
  }
  Eigen::Map<Eigen::ArrayXd> spread(std_.data(), std::ssize(std_));
  spread = spread.sqrt();
}

const double* Profile::dense_reach() {
  using namespace narrow;  // rows are padded to whole blocks
  double* reach = scratch_.data();
  const double* weights = squared_weights_.data();
  const double* cell = triangle_.data();
  for (std::size_t first = 0; first < mean_.size(); first += kBlock) {
    const std::size_t length = row_length(first);
    Doubles along[kBlock];
    for (Doubles& sum : along) sum = broadcast(0.0);
    std::fill_n(reach + first, kBlock, 0.0);
    for (std::size_t j = 0; j < length; j += kDoubles) {
      Doubles down = load(reach + j);
      for (std::size_t r = 0; r < kBlock; ++r) {
        const Doubles entry = load(cell + r * length + j);
        const Doubles square = simd::pmul(entry, entry);
        along[r] = simd::pmadd(square, load(weights + j), along[r]);
        down = simd::pmadd(square, broadcast(weights[first + r]), down);
      }
      store(reach + j, down);
    }
    // The block on the diagonal is stored whole, so these rows' own sums already cover it.
    for (std::size_t r = 0; r < kBlock; ++r) reach[first + r] = Eigen::internal::predux(along[r]);
    cell += kBlock * length;
  }
  return reach;
}

// Observing j lowers the weighted trace by Σᵢ wᵢ² Σ[i, j]² / (Σ[j, j] + noise[j]²).
std::optional<std::size_t> Profile::suggest() {
  const double* reach = prior_.is_low_rank() ? low_rank_.reach.data() : dense_reach();
  // The low-rank form's reach is a difference, which loses its digits sooner.
  const double known = prior_.is_low_rank() ? 1e-9 : kRedundantPivot;
  std::optional<std::size_t> best;
  double best_gain = -1.0;
  for (std::size_t j = 0; j < mean_.size(); ++j) {
    if (observed_[j] != 0 || prior_variance(j) == 0.0) continue;
    const bool is_known = variance(j) <= known * prior_variance(j);
    const double gain =
        is_known ? 0.0 : reach[j] / (variance(j) + noise_[j] * noise_[j] / inflation(j));
    if (gain > best_gain) {
      best_gain = gain;
      best = j;
    }
  }
  return best;
}

}  // namespace skillinfer
