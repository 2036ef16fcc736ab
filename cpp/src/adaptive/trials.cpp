#include "adaptive/trials.hpp"

#include <algorithm>
#include <numeric>

#include "adaptive/folds.hpp"
#include "adaptive/query.hpp"
#include "support/constants.hpp"
#include "support/draws.hpp"
#include "support/parallel.hpp"
#include "support/random.hpp"

namespace skillinfer::adaptive {
namespace {

// A fit cannot know the noise of later observations, so its trials take these in turn.
constexpr std::array kTrialNoise{kLowNoise, 0.0,        kLowNoise, kHighNoise / 2,
                                 kLowNoise, kHighNoise, 0.0};

// Trials for each anchor: enough to give this many cells, within these limits.
constexpr double kTrialCells = 12000.0;
constexpr double kLeastTrials = 100.0;
constexpr double kMostTrials = 1000.0;
// A trial's time grows with the cube of its observed cells. Past this count, there are fewer.
constexpr double kCostlyCount = 64.0;
constexpr double kCostlyShare = 0.6;
// The least number of rows to draw from, for each of an anchor's trials.
constexpr double kRowsPerTrial = 2.5;
// One entity's errors are correlated, so that more of its cells would add little but time.
constexpr std::size_t kMostCellsPerTrial = 48;
// While this share of the rows is distinct, twins are too few to be worth trials of their own.
constexpr double kFewTwins = 0.8;
// A wide table is tried on a sample of its features: enough to give a row this many real cells, but
// no more than the limit. Its anchors are counts, since little changes past the last of them.
constexpr double kSampledCells = 2048.0;
constexpr double kMostSampledFeatures = 16384.0;
constexpr std::array kWideCounts{1.0, 10.0, 50.0, 250.0, 1000.0};
constexpr double kWideTrials = 150.0;
constexpr std::array kObservedShares{0.0, 0.1, 0.3, 0.7};
// The errors' shape changes little with the count. Taking it from one anchor makes each of the
// others independent of the rest, so that those which will not be read can be left out.
constexpr double kShapeShare = 0.3;
// Where a quarter of the rows have fewer real cells than this, it does change, and all are pooled.
constexpr double kFewCells = 20.0;

/// The columns in an order that follows from their contents, so that draws ignore the table's.
std::vector<Index> content_order(const RowMatrix& rows) {
  RowArray keys = RowArray::Zero(rows.cols());
  Random random{};
  for (Index i = 0; i < rows.rows(); ++i) {
    keys += random.uniform() * rows.row(i).array().isNaN().select(-1.0, rows.row(i).array());
  }
  std::vector<Index> order(static_cast<std::size_t>(rows.cols()));
  std::iota(order.begin(), order.end(), Index{0});
  std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) { return keys[a] < keys[b]; });
  return order;
}

double real_cells(const RowMatrix& rows, Index row) {
  return static_cast<double>((!rows.row(row).array().isNaN()).count());
}

/// Evenly spaced in the order of their contents.
std::vector<Index> sample_features(const RowMatrix& rows) {
  const auto size = static_cast<double>(rows.cols());
  const double real_share = (!rows.array().isNaN()).cast<double>().mean();
  const auto count =
      static_cast<Index>(std::min({kSampledCells / real_share, kMostSampledFeatures, size}));
  const std::vector<Index> order = content_order(rows);
  std::vector<Index> sample;
  sample.reserve(static_cast<std::size_t>(count));
  for (Index s = 0; s < count; ++s) sample.push_back(order.begin()[s * rows.cols() / count]);
  return sample;
}

/// With room for their trials, for rows with the `usual` number of real cells.
std::vector<Anchor> plan_anchors(bool is_wide, bool pools_shape, double usual, double per_anchor) {
  std::vector<Anchor> anchors;
  const auto add = [&](double wanted) {
    const double count = std::max(1.0, std::floor(wanted));
    if (!anchors.empty() && count <= anchors.back().count) return;
    const double trials = per_anchor * (count > kCostlyCount && !is_wide ? kCostlyShare : 1.0);
    const std::uint64_t first =
        anchors.empty() ? 0 : anchors.back().first_trial + anchors.back().trials.size();
    anchors.push_back({count, 0.0, std::vector<Trial>(static_cast<std::size_t>(trials)),
                       pools_shape || count == std::max(1.0, std::floor(kShapeShare * usual)),
                       anchors.size(), first});
  };
  if (is_wide) {
    for (const double count : kWideCounts) add(std::min(count, kObservedShares.back() * usual));
  } else {
    for (const double share : kObservedShares) add(share * usual);
  }
  return anchors;
}

/// Those that a query with a count in this range reads: the ones inside it, and next to it.
std::vector<Anchor> needed_anchors(std::span<const Anchor> all, CountRange counts) {
  std::vector<Anchor> needed;
  for (std::size_t a = 0; a < all.size(); ++a) {
    const bool is_below = a + 1 < all.size() && all[a + 1].count <= counts.least;
    const bool is_above = a > 0 && all[a - 1].count >= counts.most;
    if (all[a].gives_shape || (!is_below && !is_above)) needed.push_back(all[a]);
  }
  return needed;
}

struct Request {
  Index row;
  std::size_t n_observed;
  std::uint64_t number;
  Trial* result;
};

class InnerValidation {
 public:
  InnerValidation(const Scale& scale, const RowMatrix& rows, const TrialPlan& plan)
      : scale_(scale),
        rows_(rows),
        order_(content_order(rows)),
        seed_(plan.seed),
        keeps_settings_(plan.keeps_settings) {}

  /// Fills the anchors' trials from the `tested` rows, and drops those that score nothing. The
  /// anchors' counts are for a row with the `usual` number of real cells.
  void run(std::span<Anchor> anchors, double usual, std::span<const Index> tested,
           std::span<const std::size_t> fold_of_row, const Execution& execution) const {
    std::vector<std::int64_t> order(tested.size());
    std::array<std::vector<Request>, kFolds> requests;
    for (std::size_t a = 0; a < anchors.size() && !tested.empty(); ++a) {
      draw_permutation({seed_, kRowStream, anchors[a].number}, order);
      for (std::size_t t = 0; t < anchors[a].trials.size(); ++t) {
        const Index row = tested.begin()[order[t % order.size()]];
        const double real = real_cells(rows_, row);
        const double observed =
            std::clamp(std::round(anchors[a].count * real / usual), 1.0, real - 1.0);
        requests[fold_of_row.begin()[row]].push_back({row, static_cast<std::size_t>(observed),
                                                      anchors[a].first_trial + t,
                                                      &anchors[a].trials[t]});
      }
    }
    for (std::size_t fold = 0; fold < kFolds; ++fold) {
      std::vector<Index> training_rows;
      for (Index i = 0; i < rows_.rows(); ++i) {
        if (fold_of_row.begin()[i] != fold) training_rows.push_back(i);
      }
      run_fold(training_rows, requests[fold], execution);
    }
    for (Anchor& anchor : anchors)
      std::erase_if(anchor.trials, [](const Trial& t) { return t.cells.empty(); });
  }

 private:
  void run_fold(const std::vector<Index>& training_rows, std::span<const Request> requests,
                const Execution& execution) const {
    // Two rows fit any query exactly, so their errors would say nothing of a fit to three.
    if (training_rows.size() < 3 || requests.empty()) return;
    const RowMatrix known = rows_(training_rows, kAll);
    const ColumnSummary summary = summarize_columns(view_of(known), execution);
    const auto fold = std::make_shared<Fold>(
        Fold{training_rows, {scale_, known, fit_gaussians(scale_, known, execution), execution}});
    TrainingSet& training = fold->training;
    training.overlap.stand_for(rows_.rows());
    const std::size_t per_block = queries_per_block(training, requests.size(), execution);
    run_tasks((requests.size() + per_block - 1) / per_block, execution, [&]() -> Task {
      return [&, queries = std::vector<Query>(per_block), scratch = Scratch()](
                 std::size_t block, const Execution& inner) mutable {
        const auto rest = requests.subspan(block * per_block);
        const std::size_t count = std::min(per_block, rest.size());
        std::vector<std::vector<Index>> hidden(count);
        for (std::size_t q = 0; q < count; ++q)
          hidden[q] = start_trial(rest[q], fold, queries[q], scratch, inner);
        search(training, std::span(queries).first(count), inner);
        for (std::size_t q = 0; q < count; ++q)
          finish_trial(rest[q], hidden[q], summary, queries[q], scratch, inner);
      };
    });
  }

  /// Starts the query on random noisy cells of the row, and returns others to score.
  std::vector<Index> start_trial(const Request& request, const std::shared_ptr<const Fold>& fold,
                                 Query& query, Scratch& scratch, const Execution& execution) const {
    std::vector<Index> cells;
    cells.reserve(order_.size());
    std::copy_if(order_.begin(), order_.end(), std::back_inserter(cells),
                 [&](Index j) { return !std::isnan(rows_(request.row, j)); });
    Random random{seed_, kCellStream, request.number};
    const double noise = noise_of(request);
    RowArray observed = RowArray::Constant(rows_.cols(), kNaN);
    for (std::size_t k = 0; k < request.n_observed; ++k) {
      std::swap(cells[random.below(cells.size())], cells.back());
      observed[cells.back()] = rows_(request.row, cells.back()) + noise * random.normal();
      cells.pop_back();
    }
    while (cells.size() > kMostCellsPerTrial) {
      std::swap(cells[random.below(cells.size())], cells.back());
      cells.pop_back();
    }
    query.start(fold->training, observed, RowArray::Constant(rows_.cols(), noise), scratch,
                execution);
    if (keeps_settings_) {
      request.result->setting = {
          fold, request.row, observed, noise, query.extrapolation().exposure, query.overshoot()};
    }
    return cells;
  }

  /// A feature that does not vary in the fold's `summary` is not scored.
  void finish_trial(const Request& request, std::span<const Index> hidden,
                    const ColumnSummary& summary, Query& query, Scratch& scratch,
                    const Execution& execution) const {
    Trial& trial = *request.result;
    const auto varies = [&](Index j) { return summary.varies(static_cast<std::size_t>(j)); };
    query.finish(scratch, execution);
    trial.cells.reserve(hidden.size());
    trial.distances = query.log_distances();
    for (const Index j : hidden) {
      if (!varies(j)) continue;
      const double range = summary.max.begin()[j] - summary.min.begin()[j];
      trial.cells.push_back({query.base_predictions(j), j, rows_(request.row, j), range,
                             scale_.is_discrete(j), scale_.is_binary(j)});
    }
    if (noise_of(request) > kLowNoise) return;
    RowArray weights = RowArray::Zero(rows_.cols());
    for (const Index j : query.hidden()) {
      if (!varies(j) || std::isnan(rows_(request.row, j))) continue;
      weights[j] = 1.0;
      for (std::size_t m = 0; m < kBasePredictors; ++m)
        trial.total.errors[m] += query.mean(m, j) - rows_(request.row, j);
    }
    trial.total.count = weights.sum();
    trial.total.correlation = query.mean_correlation(weights, scratch);
  }

  static double noise_of(const Request& request) {
    return kTrialNoise[request.number % kTrialNoise.size()];
  }

  const Scale& scale_;
  const RowMatrix& rows_;
  std::vector<Index> order_;
  std::uint64_t seed_;
  bool keeps_settings_;
};

Trials try_features(const Scale& scale, const RowMatrix& rows, const RowMatrix& filled,
                    const TrialPlan& plan, const Execution& execution) {
  std::vector<Index> usable;
  std::vector<double> sizes;
  for (Index i = 0; i < rows.rows(); ++i) {
    if (real_cells(rows, i) < 2.0) continue;
    usable.push_back(i);
    sizes.push_back(real_cells(rows, i));
  }
  if (usable.empty()) return {{{1.0, 0.0, {}}}, {}, {}};
  std::sort(sizes.begin(), sizes.end());
  const double usual = sizes[sizes.size() / 2];

  const double per_anchor =
      scale.is_wide() ? kWideTrials : std::clamp(kTrialCells / usual, kLeastTrials, kMostTrials);
  const bool pools_shape = scale.is_wide() || sizes[sizes.size() / 4] < kFewCells;
  const std::vector<Anchor> anchors =
      needed_anchors(plan_anchors(scale.is_wide(), pools_shape, usual, per_anchor), plan.counts);

  const auto n_usable = static_cast<double>(usable.size());
  const Folds folds = make_folds(scale, filled, std::move(usable), kRowsPerTrial * per_anchor,
                                 plan.groups, plan.seed, execution);
  const InnerValidation validation(scale, rows, plan);
  const auto run = [&](std::span<const std::size_t> fold_of_row, double n_rows) {
    std::vector<Anchor> results = anchors;
    validation.run(results, usual, folds.tested, fold_of_row, execution);
    for (Anchor& anchor : results) anchor.n_rows = n_rows;
    return results;
  };
  Trials trials{run(folds.of_row, n_usable * folds.distinct_share), {}, {}};
  if (folds.distinct_share < kFewTwins) trials.with_twins = run(folds.splitting_twins, n_usable);
  return trials;
}

}  // namespace

Trials run_trials(const Scale& scale, const RowMatrix& rows, const RowMatrix& filled,
                  const TrialPlan& plan, const Execution& execution) {
  if (!scale.is_wide()) return try_features(scale, rows, filled, plan, execution);
  const std::vector<Index> sample = sample_features(rows);
  auto sampled = std::make_unique<const Scale>(scale.among(sample));
  Trials trials = try_features(*sampled, rows(kAll, sample), filled(kAll, sample), plan, execution);
  trials.sampled = std::move(sampled);
  return trials;
}

}  // namespace skillinfer::adaptive
