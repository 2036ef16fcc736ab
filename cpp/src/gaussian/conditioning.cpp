#include "gaussian/conditioning.hpp"

#include <algorithm>
#include <array>

#include "gaussian/conditioner.hpp"
#include "gaussian/low_rank_conditioning.hpp"
#include "gaussian/residual.hpp"
#include "gaussian/sweep.hpp"
#include "linalg/gram.hpp"
#include "linalg/low_rank.hpp"
#include "support/constants.hpp"
#include "support/parallel.hpp"
#include "support/require.hpp"
#include "support/row_split.hpp"

namespace skillinfer {
namespace {

// A pattern with more rows than this is worth sharing out among threads.
constexpr std::size_t kLargeGroup = 1024;

struct Batch {
  GaussianView prior;
  ConstMatrix observed;
  std::span<const double> noise;
  bool hidden_only;
  Matrix mean;
  Matrix std;
};

/// Conditions the rows of one pattern.
class Group {
 public:
  explicit Group(const Batch& batch) : batch_(batch) {}

  /// Finishes the pattern's standard deviations and its first row, and prepares for its others.
  void start(std::size_t pattern, std::span<const std::size_t> rows, const Execution& execution) {
    const GaussianView& prior = batch_.prior;
    const std::size_t row = rows.front();
    const auto values = batch_.observed.row(row);
    split_.assign(values);
    const Indices observed = split_.observed();
    double* mean = batch_.mean.row(row).data();
    Eigen::Map<Eigen::ArrayXd> spread(batch_.std.row(pattern).data(), std::ssize(values));
    if (rows.size() == 1 && Sweep::is_faster(observed.size(), targets().size(), values.size())) {
      sweep_.condition(prior.mean, prior.covariance, observed, values, batch_.noise, mean,
                       spread.data());
    } else {
      conditioner_.factor(prior.mean, prior.covariance, observed, batch_.noise, execution);
      conditioner_.whiten(values);
      spread.setZero();
      conditioner_.project(targets(), mean, spread.data());
      if (rows.size() > 1) keep_panels();
    }
    if (!batch_.prior.inflation.empty()) {
      spread *= Eigen::Map<const Eigen::ArrayXd>(batch_.prior.inflation.data(), spread.size());
    }
    spread = spread.sqrt();
    as_given_.clear();
    for (const std::int32_t feature : split_.observed()) {
      const auto j = static_cast<std::size_t>(feature);
      // An exact value is known exactly, and the model has no say on a feature that never varied.
      if (batch_.hidden_only || batch_.noise[j] == 0.0 || batch_.prior.covariance(j, j) == 0.0) {
        as_given_.push_back(j);
        batch_.std(pattern, j) = batch_.noise[j];
      }
    }
    copy_given(row);
  }

  /// Means for further rows, a panel at a time, rounded exactly as the first row's were.
  void finish(std::span<const std::size_t> rows, AlignedVector<double>& whitened) const {
    const Cholesky& cholesky = conditioner_.cholesky();
    whitened.assign(std::max(cholesky.padded_size(), kBlock) * kPanel, 0.0);
    for (std::size_t first = 0; first < rows.size(); first += kPanel) {
      const auto some = rows.subspan(first, std::min(kPanel, rows.size() - first));
      for (std::size_t r = 0; r < some.size(); ++r) {
        const auto values = batch_.observed.row(some[r]);
        for (std::size_t k = 0; k < cholesky.size(); ++k) {
          whitened[k * kPanel + r] = residual(values, batch_.prior.mean, split_.observed()[k]);
        }
      }
      cholesky.solve_panel(whitened.data());
      for (std::size_t r = 0; r < some.size(); r += kBlock) {
        write_means(some.subspan(r, std::min(kBlock, some.size() - r)), &whitened[r]);
      }
      for (const std::size_t row : some) copy_given(row);
    }
  }

 private:
  [[nodiscard]] Indices targets() const {
    return batch_.hidden_only ? split_.hidden() : split_.all();
  }

  /// Keeps V for the pattern's other rows.
  void keep_panels() {
    const std::size_t depth = conditioner_.cholesky().padded_size();
    panels_.resize(round_up(targets().size(), kPanel) * depth);
    for (std::size_t first = 0; first < targets().size(); first += kPanel) {
      conditioner_.solve_targets(panel_of(targets(), first), panels_.data() + first * depth);
    }
  }

  void copy_given(std::size_t row) const {
    for (const std::size_t j : as_given_) batch_.mean(row, j) = batch_.observed(row, j);
  }

  void write_means(std::span<const std::size_t> rows, const double* whitened) const {
    const Cholesky& cholesky = conditioner_.cholesky();
    for (std::size_t first = 0; first < targets().size(); first += kPanel) {
      std::array<double, kBlock * kPanel> shifts;  // NOLINT(*-member-init): the tiles fill it
      for (std::size_t part = 0; part < kPanel; part += Tile::kWidth) {
        Tile tile{};
        if (cholesky.size() > 0) {
          tile.add_products<kPanel>(whitened, &panels_[first * cholesky.padded_size() + part],
                                    cholesky.size());
        }
        tile.store(&shifts[part]);
      }
      const Indices columns = panel_of(targets(), first);
      for (std::size_t r = 0; r < rows.size(); ++r) {
        double* mean = batch_.mean.row(rows[r]).data();
        for (std::size_t c = 0; c < columns.size(); ++c) {
          const auto j = static_cast<std::size_t>(columns[c]);
          mean[j] = batch_.prior.mean[j] + shifts[r * kPanel + c];
        }
      }
    }
  }

  const Batch& batch_;
  RowSplit split_;
  Sweep sweep_;
  Conditioner conditioner_;
  std::vector<std::size_t> as_given_;
  AlignedVector<double> panels_;
};

}  // namespace

void check_prior(GaussianView prior, std::span<const double> noise) {
  const std::size_t size = prior.mean.size();
  if (prior.is_low_rank()) check_low_rank(prior.low_rank, size);
  const ConstMatrix dense = prior.covariance;
  const bool has_matrix =
      dense.rows == size && dense.cols == size && (dense.data != nullptr || size == 0);
  require((prior.is_low_rank() || has_matrix) &&
              (prior.inflation.empty() || prior.inflation.size() == size),
          "the prior's mean, covariance and inflation differ in size");
  require(noise.size() == size, "noise needs a value for each feature");
  require(std::all_of(noise.begin(), noise.end(), [](double s) { return s >= 0 && s < kInfinity; }),
          "noise must be finite and not negative");
}

std::vector<double> default_noise(GaussianView prior) {
  if (prior.is_low_rank()) check_low_rank(prior.low_rank, prior.low_rank.diagonal.size());
  std::vector<double> noise(prior.is_low_rank() ? prior.low_rank.diagonal.size()
                                                : prior.covariance.rows);
  for (std::size_t j = 0; j < noise.size(); ++j) noise[j] = 0.05 * std::sqrt(prior.variance(j));
  return noise;
}

void condition_patterns(GaussianView prior, ConstMatrix observed, std::span<const double> noise,
                        const Patterns& patterns, bool hidden_only, Matrix mean, Matrix std,
                        const Execution& execution) {
  check_prior(prior, noise);
  const std::size_t size = noise.size();
  require(observed.cols == size && same_shape(mean, observed) && std.cols == size &&
              std.rows == patterns.size(),
          "the batch and its results need a column for each feature");
  if (prior.is_low_rank()) {
    condition_low_rank(prior, observed, noise, patterns, hidden_only, mean, std, execution);
    return;
  }
  const Batch batch{prior, observed, noise, hidden_only, mean, std};
  const std::size_t block = block_size(size * size * size / 32);
  run_tasks((patterns.size() + block - 1) / block, execution, [&]() -> Task {
    return [&, group = Group(batch), whitened = AlignedVector<double>()](
               std::size_t index, const Execution& inner) mutable {
      for (std::size_t p = index * block; p < std::min(patterns.size(), (index + 1) * block); ++p) {
        const auto rows = patterns.rows(p);
        if (rows.size() > kLargeGroup) continue;
        group.start(p, rows, inner);
        if (rows.size() > 1) group.finish(rows.subspan(1), whitened);
      }
    };
  });
  Group group(batch);
  for (std::size_t p = 0; p < patterns.size(); ++p) {
    const auto rows = patterns.rows(p);
    if (rows.size() <= kLargeGroup) continue;
    group.start(p, rows, execution);
    for_blocks(
        rows.size() - 1, round_up(block_size(size * size / 4), kPanel), execution,
        [] { return AlignedVector<double>(); },
        [&](AlignedVector<double>& whitened, std::size_t begin, std::size_t end) {
          group.finish(rows.subspan(1 + begin, end - begin), whitened);
        });
  }
}

void condition(GaussianView prior, ConstMatrix observed, std::span<const double> noise, Matrix mean,
               Matrix std, const Execution& execution) {
  require(same_shape(std, observed), "std must have the shape of the batch");
  require(std::none_of(observed.data, observed.data + observed.rows * observed.cols,
                       [](double value) { return std::isinf(value); }),
          "an observed value is infinite");
  const Patterns patterns(observed, execution);
  condition_patterns(prior, observed, noise, patterns, false, mean,
                     {std.data, patterns.size(), std.cols}, execution);
  // A row's pattern number never exceeds its own, so going backwards overwrites nothing needed.
  for (std::size_t i = observed.rows; i-- > 0;) {
    const auto pattern = static_cast<std::size_t>(patterns.of_rows()[i]);
    if (pattern != i) std::copy_n(std.row(pattern).begin(), std.cols, std.row(i).begin());
  }
}

void posterior_covariance(GaussianView prior, std::span<const double> row,
                          std::span<const double> noise, Matrix covariance,
                          const Execution& execution) {
  check_prior(prior, noise);
  const std::size_t size = noise.size();
  require(row.size() == size && same_shape(covariance, prior.covariance),
          "the row and the result need a column for each feature");
  RowSplit split;
  split.assign(row);
  Conditioner conditioner;
  conditioner.factor(prior.mean, prior.covariance, split.observed(), noise, execution);
  const std::size_t depth = conditioner.cholesky().padded_size();
  AlignedVector<double> panels(round_up(size, kPanel) * depth);
  for (std::size_t first = 0; first < size; first += kPanel) {
    conditioner.solve_targets(panel_of(split.all(), first), panels.data() + first * depth);
  }
  const auto read_v = [&](std::size_t k, std::span<double> out) {
    for (std::size_t c = 0; c < size; ++c) {
      out[static_cast<std::size_t>(split.all()[c])] =
          panels[(c - c % kPanel) * depth + k * kPanel + c % kPanel];
    }
  };
  const auto explained = gram_matrix(split.observed().size(), size, read_v, execution);

  std::vector<double> factor(size);
  for (std::size_t j = 0; j < size; ++j) {
    const bool is_exact = !std::isnan(row[j]) && noise[j] == 0.0;
    const bool is_left = !is_exact && prior.covariance(j, j) > explained[j * size + j];
    const double inflation = prior.inflation.empty() ? 1.0 : prior.inflation[j];
    factor[j] = is_left ? std::sqrt(inflation) : 0.0;
  }
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < size; ++j) {
      covariance(i, j) =
          (prior.covariance(i, j) - explained[i * size + j]) * (factor[i] * factor[j]);
    }
    if (!std::isnan(row[i]) && prior.covariance(i, i) == 0.0)
      covariance(i, i) = noise[i] * noise[i];
  }
}

}  // namespace skillinfer
