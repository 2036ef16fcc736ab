#include "gaussian/low_rank_conditioning.hpp"

#include <algorithm>

#include "gaussian/conditioning.hpp"
#include "gaussian/low_rank_conditioner.hpp"
#include "support/parallel.hpp"
#include "support/require.hpp"
#include "support/row_split.hpp"

namespace skillinfer {
namespace {

/// This many rows of a pattern share one pass over the factor.
constexpr std::size_t kRowsPerPass = 8;

/// The factor on a feature's joint posterior variance: 0 if it is known exactly.
double joint_inflation(GaussianView prior, std::size_t j, double value, double noise) {
  if (!std::isnan(value) && noise == 0.0) return 0.0;
  return prior.inflation.empty() ? 1.0 : prior.inflation[j];
}

/// Conditions the rows of one pattern.
struct LowRankGroup {
  void start(std::size_t pattern, std::size_t row, const Execution& execution) {
    split.assign(observed.row(row));
    conditioner.factor(prior.mean, prior.low_rank, split.observed(), noise, execution);
    const auto spread = std.row(pattern);
    conditioner.variances(targets(), spread.data());
    for (const std::int32_t feature : targets()) {
      const auto j = static_cast<std::size_t>(feature);
      spread[j] = std::sqrt(spread[j] * (prior.inflation.empty() ? 1.0 : prior.inflation[j]));
    }
    as_given.clear();
    for (const std::int32_t feature : split.observed()) {
      const auto j = static_cast<std::size_t>(feature);
      if (hidden_only || noise[j] == 0.0 || prior.variance(j) == 0.0) {
        as_given.push_back(j);
        spread[j] = noise[j];
      }
    }
  }

  void write_means(std::span<const std::size_t> rows) const {
    std::vector<Eigen::VectorXd> latents;
    latents.reserve(rows.size());
    for (const std::size_t row : rows)
      latents.push_back(conditioner.latent_mean(observed.row(row)));
    for (const std::int32_t feature : targets()) {
      const auto j = static_cast<std::size_t>(feature);
      for (std::size_t r = 0; r < rows.size(); ++r)
        mean(rows[r], j) = conditioner.mean(j, observed.row(rows[r]), latents[r]);
    }
    for (const std::size_t row : rows) {
      for (const std::size_t j : as_given) mean(row, j) = observed(row, j);
    }
  }

  [[nodiscard]] Indices targets() const { return hidden_only ? split.hidden() : split.all(); }

  GaussianView prior;
  ConstMatrix observed;
  std::span<const double> noise;
  bool hidden_only = false;
  Matrix mean;
  Matrix std;
  RowSplit split{};
  LowRankConditioner conditioner{};
  std::vector<std::size_t> as_given{};
};

}  // namespace

void condition_low_rank(GaussianView prior, ConstMatrix observed, std::span<const double> noise,
                        const Patterns& patterns, bool hidden_only, Matrix mean, Matrix std,
                        const Execution& execution) {
  LowRankGroup shared{prior, observed, noise, hidden_only, mean, std};
  run_tasks(patterns.size(), execution, [&]() -> Task {
    return [&, group = shared](std::size_t pattern, const Execution& inner) mutable {
      const auto rows = patterns.rows(pattern);
      if (rows.size() > kRowsPerPass) return;
      group.start(pattern, rows.front(), inner);
      group.write_means(rows);
    };
  });
  for (std::size_t pattern = 0; pattern < patterns.size(); ++pattern) {
    const auto rows = patterns.rows(pattern);
    if (rows.size() <= kRowsPerPass) continue;
    shared.start(pattern, rows.front(), execution);
    for_blocks(rows.size(), kRowsPerPass, execution, [&](std::size_t begin, std::size_t end) {
      shared.write_means(rows.subspan(begin, end - begin));
    });
  }
}

LowRank low_rank_posterior(GaussianView prior, std::span<const double> row,
                           std::span<const double> noise, const Execution& execution) {
  check_prior(prior, noise);
  require(prior.is_low_rank() && row.size() == noise.size(),
          "the row needs a value for each feature");
  RowSplit split;
  split.assign(row);
  LowRankConditioner conditioner;
  conditioner.factor(prior.mean, prior.low_rank, split.observed(), noise, execution);
  LowRank posterior = conditioner.joint();
  const Matrix factor{posterior.factor.data(), row.size(), posterior.rank()};
  for (std::size_t j = 0; j < row.size(); ++j) {
    const double inflation = joint_inflation(prior, j, row[j], noise[j]);
    posterior.diagonal[j] *= inflation;
    const double scale = std::sqrt(inflation);
    for (double& entry : factor.row(j)) entry *= scale;
    if (!std::isnan(row[j]) && prior.variance(j) == 0.0)
      posterior.diagonal[j] = noise[j] * noise[j];
  }
  return posterior;
}

void low_rank_combined_std(GaussianView prior, ConstMatrix observed, std::span<const double> noise,
                           ConstMatrix weights, Matrix std, const Execution& execution) {
  check_prior(prior, noise);
  const std::size_t size = noise.size();
  require(prior.is_low_rank() && observed.cols == size && weights.cols == size &&
              std.rows == observed.rows && std.cols == weights.rows,
          "the batch and the weights need a column for each feature");
  run_tasks(observed.rows, execution, [&]() -> Task {
    return [&, split = RowSplit(), conditioner = LowRankConditioner(),
            inflated = std::vector<double>(size)](std::size_t i, const Execution& inner) mutable {
      split.assign(observed.row(i));
      conditioner.factor(prior.mean, prior.low_rank, split.observed(), noise, inner);
      for (std::size_t t = 0; t < weights.rows; ++t) {
        double of_constants = 0.0;
        for (std::size_t j = 0; j < size; ++j) {
          const double weight = weights(t, j);
          inflated[j] = weight * std::sqrt(joint_inflation(prior, j, observed(i, j), noise[j]));
          if (weight != 0.0 && !std::isnan(observed(i, j)) && prior.variance(j) == 0.0)
            of_constants += weight * weight * noise[j] * noise[j];
        }
        std(i, t) = std::sqrt(conditioner.combined_variance(inflated) + of_constants);
      }
    };
  });
}

}  // namespace skillinfer
