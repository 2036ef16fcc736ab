// The dense M step is Σ = (Zᵀ Z + Σᵢ Cᵢ + ν T) / (n + ν), for the filled and centred rows Z, their
// conditional covariances Cᵢ and the prior's T = (1 − ρ) I + ρ 1 1ᵀ. Keeping only the diagonal of
// each Cᵢ leaves a diagonal D plus F Fᵀ, with F = [Zᵀ, √(ν ρ) 1] / √(n + ν).
//
// The dense E step would crawl, since Σ holds the very row that it fills. But its fixed point,
// (Σ⁻¹ F)[j, i] = 0 at every hole, is by Woodbury's identity (M⁻¹ f)[i] = 0 for each feature's row
// f of F, with M = I + Fᵀ D⁻¹ F. So each feature's holes are solved for through the small M.
#include "gaussian/low_rank_em.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "gaussian/em.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/low_rank.hpp"
#include "support/parallel.hpp"

namespace skillinfer {
namespace {

/// The largest change of a filled value, in standard deviations, that counts as converged.
constexpr double kFillTolerance = 1e-3;
constexpr std::size_t kSweeps = 2;
/// D barely depends on the fills, and costs more than a step: it is set at steps 1, 2, 4 and 8.
constexpr std::size_t kLastDiagonalStep = 8;

/// F and D of the standardised table. A column that does not vary and a row without values stay 0.
class FilledTable {
 public:
  FilledTable(const Standardised& table, std::size_t width, EmPrior prior)
      : table_(table),
        prior_(prior),
        factor_(width * (table.rows() + 1), 0.0),
        mean_(width, 0.0),
        diagonal_(width, 1.0),
        shares_(table.rows()),
        is_used_(Eigen::VectorXd::Zero(static_cast<Index>(table.rows() + 1))),
        holes_(width) {
    std::vector<double> row(table.cols());
    for (std::size_t i = 0; i < table.rows(); ++i) {
      table.read(i, row);
      const auto seen = std::ranges::count_if(row, [](double z) { return !std::isnan(z); });
      if (seen == 0) continue;
      shares_[i] = static_cast<double>(seen) / static_cast<double>(row.size());
      is_used_[static_cast<Index>(i)] = 1.0;
      for (std::size_t c = 0; c < row.size(); ++c) {
        const std::size_t j = table.columns()[c];
        if (std::isnan(row[c])) {
          holes_[j].rows.push_back(static_cast<std::int32_t>(i));
        } else {
          factor()(j, i) = row[c];
        }
      }
    }
    rows_ = is_used_.sum();
    weight_ = 1.0 / std::sqrt(rows_ + prior.rows);
    for (const std::size_t j : table.columns()) {
      factor()(j, table.rows()) = std::sqrt(prior.rows * prior.correlation);
      feature(j) *= weight_;
      holes_[j].fills.assign(holes_[j].rows.size(), 0.0);
      set_diagonal(j, 0.0);
    }
  }

  /// Sets M⁻¹, less the direction of a feature's mean, which is free to move.
  void invert(const Execution& execution) {
    std::vector<double> weights(diagonal_.size());
    std::ranges::transform(diagonal_, weights.begin(), [](double d) { return 1.0 / d; });
    RowMatrix gram = weighted_gram(factor(), weights, execution);
    gram.diagonal().array() += 1.0;
    Cholesky cholesky;
    cholesky.factor_leading(view_of(gram), factor().cols, {}, execution);
    precision_ = as_eigen(cholesky.invert(execution)).topLeftCorner(gram.rows(), gram.cols());
    precision_ -= is_used_.lazyProduct(is_used_.transpose()) / rows_;
  }

  // A hole's variance is d + fᵀ M_O⁻¹ f. For a row that has the share p of the features, M_O is
  // near (1 − p) I + p M, and the form is taken as the harmonic mean of fᵀ f and fᵀ M⁻¹ f.
  void update_diagonal(const Execution& execution) {
    const Eigen::VectorXd forms = quadratic_forms(factor(), view_of(precision_), execution);
    for (const std::size_t j : table_.columns()) {
      const double given_all = forms[static_cast<Index>(j)];
      if (!(given_all > 0.0)) continue;
      const double given_none = feature(j).squaredNorm();
      double unexplained = 0.0;
      for (const std::int32_t i : holes_[j].rows) {
        const double share = shares_[static_cast<std::size_t>(i)];
        unexplained += 1.0 / (share / given_all + (1.0 - share) / given_none);
      }
      set_diagonal(j, unexplained);
    }
  }

  struct Step {
    double largest = 0.0;    ///< change of a fill, in standard deviations
    double agreement = 0.0;  ///< with the momentum: negative if the step opposes it
  };

  /// Moves the fills toward the fixed point, and then on by `momentum` times their last move.
  Step fill(double momentum, const Execution& execution) {
    std::vector<Step> steps(holes_.size());
    const std::size_t rank = factor().cols;
    for_blocks(
        holes_.size(), block_size(rank * rank / 32), execution,
        [] { return std::vector<double>(); },
        [&](std::vector<double>& before, std::size_t begin, std::size_t end) {
          for (std::size_t j = begin; j < end; ++j) {
            if (!holes_[j].rows.empty()) steps[j] = fill_feature(j, momentum, before);
          }
        });
    return std::accumulate(steps.begin(), steps.end(), Step{}, [](Step sum, Step step) {
      return Step{std::max(sum.largest, step.largest), sum.agreement + step.agreement};
    });
  }

  /// In the table's units.
  LowRankFit finish(const ColumnSummary& summary) && {
    const std::size_t width = mean_.size();
    LowRankFit fitted{{summary.mean, {}, std::vector(width, 1.0)}, weight_};
    Gaussian& gaussian = fitted.gaussian;
    gaussian.shrinkage = prior_.rows / (rows_ + prior_.rows);
    gaussian.low_rank.diagonal.assign(width, 0.0);
    for (const std::size_t j : table_.columns()) {
      const double std = summary.std[j];
      gaussian.mean[j] += std * mean_[j] / weight_;
      gaussian.inflation[j] = em_inflation(summary.count[j]);
      gaussian.low_rank.diagonal[j] = diagonal_[j] * std * std;
      feature(j) *= std;
    }
    gaussian.low_rank.factor = std::move(factor_);
    return fitted;
  }

 private:
  struct Holes {
    std::vector<std::int32_t> rows;
    std::vector<double> fills;  // before the momentum, and not centred
  };

  Matrix factor() { return {factor_.data(), mean_.size(), table_.rows() + 1}; }
  Eigen::Map<Eigen::VectorXd> feature(std::size_t j) {
    return {factor().row(j).data(), is_used_.size()};
  }

  /// Solves (n + ν) d = ν (1 − ρ) + holes × d + unexplained.
  void set_diagonal(std::size_t j, double unexplained) {
    const double seen = rows_ - static_cast<double>(holes_[j].rows.size());
    diagonal_[j] = (prior_.rows * (1.0 - prior_.correlation) + unexplained) / (seen + prior_.rows);
  }

  /// By Gauss and Seidel's method.
  Step fill_feature(std::size_t j, double momentum, std::vector<double>& before) {
    auto f = feature(j);
    Holes& holes = holes_[j];
    before.clear();
    for (const Index i : holes.rows) before.push_back(f[i]);
    for (std::size_t sweep = 0; sweep < kSweeps; ++sweep) {
      for (const Index i : holes.rows) f[i] -= precision_.row(i).dot(f) / precision_(i, i);
    }
    Step step;
    for (std::size_t h = 0; h < before.size(); ++h) {
      double& cell = f[holes.rows[h]];
      const double move = cell + mean_[j] - holes.fills[h];
      step.largest = std::max(step.largest, std::abs(cell - before[h]) / weight_);
      step.agreement += (cell - before[h]) * move;
      holes.fills[h] = cell + mean_[j];
      cell += momentum * move;
    }
    const double shift = f.dot(is_used_) / rows_;
    f -= shift * is_used_;
    mean_[j] += shift;
    return step;
  }

  const Standardised& table_;
  EmPrior prior_;
  double rows_ = 0.0;
  double weight_ = 0.0;  // 1 / √(n + ν), the unit of F, of the means and of the fills
  std::vector<double> factor_;
  std::vector<double> mean_;
  std::vector<double> diagonal_;
  std::vector<double> shares_;  // of each row's cells that have a value
  Eigen::VectorXd is_used_;     // 1 for each column of F that is a row with a value
  std::vector<Holes> holes_;
  RowMatrix precision_;
};

}  // namespace

LowRankFit fit_low_rank_em(const Standardised& table, const ColumnSummary& summary,
                           double shrinkage, std::size_t max_iterations,
                           const Execution& execution) {
  std::vector<double> counts(table.cols(), 0.0);
  FilledTable filled(table, summary.count.size(), choose_em_prior(table, shrinkage, counts));
  std::size_t iterations = 0;
  bool converged = false;
  double run = 0.0;  // steps since Nesterov's momentum was last dropped
  while (!converged && iterations < max_iterations) {
    ++iterations;
    filled.invert(execution);
    if (iterations <= kLastDiagonalStep && std::has_single_bit(iterations))
      filled.update_diagonal(execution);
    const auto step = filled.fill(std::max(run - 1.0, 0.0) / (run + 2.0), execution);
    converged = step.largest < kFillTolerance;
    run = step.agreement > 0.0 ? run + 1.0 : 0.0;
  }
  LowRankFit fitted = std::move(filled).finish(summary);
  fitted.gaussian.iterations = iterations;
  fitted.gaussian.converged = converged;
  return fitted;
}

}  // namespace skillinfer
