// The Gaussian of a wide table, Σ = Fᵀ F + diag(d), and its posterior. The notation is in
// inputs.hpp.
//
// F has a row for each principal axis that stands out of the noise, of which there are at most 32.
// With λ its eigenvalue and b the largest that noise alone would give, it keeps the share 1 − b / λ
// of its variance. F's last row is a shift of all features, which the n rows do not span. It is in
// proportion to d, so that its estimate weighs the observed features equally, as their mean does.
#pragma once

#include <array>
#include <cstdint>

#include "adaptive/predictors/inputs.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/gram.hpp"

namespace skillinfer::adaptive {

inline constexpr Index kMostAxes = 32;
/// Room for the axes and the shift: whole blocks of a Cholesky factor, and whole cache lines.
inline constexpr std::size_t kFactorRoom = round_up(round_up(kMostAxes + 1, kBlock), 8);
/// A value for each row of F, on the stack.
using PerFactor = Eigen::Array<double, Eigen::Dynamic, 1, Eigen::ColMajor, kFactorRoom>;

struct Factors {
  Factors() = default;
  /// `table` needs no covariance. `is_real` is n × p, and 0 at a filled hole; or empty.
  Factors(const ImputedTable& table, std::span<const std::uint8_t> is_real,
          const Execution& execution);

  [[nodiscard]] Index n_axes() const { return loadings.rows() - 1; }
  /// What the axes leave of these rows of the table.
  [[nodiscard]] RowMatrix residuals(const ImputedTable& table, std::span<const Index> rows) const;

  /// result = W F, for a linear map W. `multiply` is given a panel of F's columns, padded with rows
  /// of zeros, and returns where it has put W times that. `result` already has its size.
  template <class Multiply>
  void map_loadings(RowMatrix& result, Multiply multiply) const {
    using Panel = Eigen::Matrix<double, Eigen::Dynamic, kPanel, Eigen::RowMajor>;
    std::array<double, kFactorRoom * kPanel> cells{};
    Eigen::Map<Panel> panel(cells.data(), loadings.rows(), kPanel);
    const auto step = [&](Index first, auto width) {
      panel.leftCols(width) = loadings.middleCols(first, width);
      const Eigen::Map<const Panel> product(multiply(cells.data()), result.rows(), kPanel);
      result.middleCols(first, width) = product.leftCols(width);
    };
    Index first = 0;
    for (; first + Index{kPanel} <= loadings.cols(); first += Index{kPanel})
      step(first, Eigen::fix<kPanel>);
    if (first < loadings.cols()) step(first, loadings.cols() - first);
  }

  RowMatrix loadings;  ///< F, (axes + 1) × p
  RowMatrix scores;    ///< n × axes: X − μ is near the scores times F's axes
  RowArray specific;   ///< d, p; above 0
};

/// x = μ + Fᵀ u + ε. With E = diag(d[O]) + R, u has the precision M = P + F[:, O] E⁻¹ F[:, O]ᵀ. The
/// prior's P is at first the identity. Results that have p entries are resized.
class FactorPosterior {
 public:
  /// Takes all the memory that any observation of these factors will need.
  void reserve(const Factors& factors);

  /// `factors` must outlive the calls that follow. Only the observation's features and noise are
  /// read.
  void solve(const Factors& factors, const Observation& observation, const Execution& execution);
  /// Solves again, with these prior variances, the diagonal of P⁻¹.
  void set_prior(const PerFactor& variances, const Execution& execution);

  /// The diagonal of E^−½, k.
  [[nodiscard]] Eigen::Map<const RowArray> whitening() const {
    return {whitening_.data(), n_observed_};
  }
  /// Writes g, k, for which g · (y − μ[O]) is the posterior mean of weights · Fᵀ u.
  void slopes_of(const RowArray& weights, Eigen::Ref<RowArray> g) const;

  /// Adds to `mean` what the factors make of its errors on the observed features.
  void correct(const Observation& observation, RowArray& mean);

  /// Writes what gaussian_posterior does, though the propagated noise only roughly. Returns the
  /// observation's squared Mahalanobis distance.
  double predict(const RowArray& prior_mean, const Observation& observation, RowArray& mean,
                 RowArray& variance, RowArray& propagated_noise);

  /// After predict, the posterior covariance is sharedᵀ shared + diag(specific).
  [[nodiscard]] const RowMatrix& shared() const { return shared_; }
  [[nodiscard]] const RowArray& specific() const { return specific_; }

 private:
  void resize(const Factors& factors);
  /// M⁻¹ vector
  [[nodiscard]] PerFactor divide(const PerFactor& vector) const;
  /// F[:, O] E⁻¹ (y − mean[O]). It leaves E^−½ (y − mean[O]) in `gaps_`.
  PerFactor evidence_against(const RowArray& mean, const Observation& observation);

  const Factors* factors_ = nullptr;
  Index n_observed_ = 0;
  // These three have room for p observations, and hold k.
  RowArray whitening_;
  RowArray gaps_;
  RowMatrix design_;  // E^−½ F[:, O]ᵀ
  GramSum sum_{0};
  RowMatrix normal_;     // M − P
  RowMatrix precision_;  // M = L Lᵀ
  Cholesky cholesky_;
  RowMatrix shared_;
  RowArray specific_;
};

}  // namespace skillinfer::adaptive
