#include "gaussian/conditioner.hpp"

#include <algorithm>
#include <array>

#include "gaussian/residual.hpp"

namespace skillinfer {

void Conditioner::factor(std::span<const double> mean, ConstMatrix covariance, Indices observed,
                         std::span<const double> noise, const Execution& execution) {
  execution_ = &execution;
  mean_ = mean;
  covariance_ = covariance;
  observed_ = observed;
  cholesky_.factor(covariance, observed, noise, execution);
  z_.assign(cholesky_.padded_size(), 0.0);
  panel_.resize(std::max(panel_.size(), z_.size() * kPanel));
}

void Conditioner::whiten(std::span<const double> row) {
  for (std::size_t k = 0; k < observed_.size(); ++k) z_[k] = residual(row, mean_, observed_[k]);
  cholesky_.solve(z_.data());
}

void Conditioner::solve_targets(Indices targets, double* panel) const {
  cholesky_.poll_if_large(*execution_);
  cholesky_.gather(observed_.size(), targets, panel);
  cholesky_.solve_panel(panel);
}

void Conditioner::project(Indices targets, double* mean, double* variance) {
  for (std::size_t first = 0; first < targets.size(); first += kPanel) {
    const Indices columns = panel_of(targets, first);
    solve_targets(columns, panel_.data());
    std::array<double, kPanel> shift{};
    std::array<double, kPanel> explained{};
    for (std::size_t part = 0; part < kPanel && !observed_.empty(); part += Tile::kWidth) {
      Projection sums{};
      sums.add(z_.data(), &panel_[part], observed_.size(), kPanel);
      for (std::size_t c = 0; c < Tile::kRegisters; ++c) {
        simd::store(&shift[part + c * simd::kDoubles], sums.shift[c]);
        simd::store(&explained[part + c * simd::kDoubles], sums.explained[c]);
      }
    }
    for (std::size_t c = 0; c < columns.size(); ++c) {
      const auto feature = static_cast<std::size_t>(columns[c]);
      mean[feature] = mean_[feature] + shift[c];
      variance[feature] = std::max(covariance_(feature, feature) - explained[c], 0.0);
    }
  }
}

}  // namespace skillinfer
