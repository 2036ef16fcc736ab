#include "adaptive/adaptive.hpp"

#include <utility>

#include "adaptive/given.hpp"
#include "adaptive/hidden.hpp"
#include "adaptive/learning.hpp"
#include "support/parallel.hpp"
#include "support/require.hpp"

namespace skillinfer::adaptive {
namespace {

/// A column that never varied keeps its value, unless other levels are possible.
Estimate estimate_constant(double value, const Levels& levels) {
  if (levels.empty()) return {value, 0.0};
  const RowArray shares = as_eigen(levels.counts) / as_eigen(levels.counts).sum();
  const double mean = (shares * as_eigen(levels.values)).sum();
  return {mean, std::sqrt((shares * (as_eigen(levels.values) - mean).square()).sum())};
}

ErrorCorrelation correlation_of(Query& query, const HiddenCells& cells,
                                const Execution& execution) {
  return {query.error_covariance(execution), cells.loadings};
}

}  // namespace

State learn(const Table& table, std::span<const std::int64_t> groups, std::uint64_t seed,
            const Execution& execution, CountRange counts) {
  const Scale scale(table, execution);
  // A query's count leaves out the columns that never varied.
  counts.least -= static_cast<double>(table.rows.cols) - static_cast<double>(scale.size());
  return learn_from_trials(scale, scale.read_training(table.rows), {groups, seed, false, counts},
                           execution)
      .state;
}

/// One thread's storage for a block of queries.
struct Workspace {
  Workspace(const TrainingSet& training, const Calibration& calibration, std::size_t n_queries)
      : queries(n_queries), estimator(training, calibration) {}

  std::vector<Query> queries;
  Scratch scratch;
  CellEstimator estimator;
  RowArray row;
  RowArray noise;
};

struct Model::Parts {
  Parts(const Table& table, const State& state, const Execution& execution)
      : scale(table, execution),
        training(scale, scale.read_training(table.rows), state, execution),
        calibration(state) {
    for (std::size_t c = 0; c < table.rows.cols; ++c)
      constants.push_back(estimate_constant(table.summary.mean[c], scale.levels()[c]));
  }

  /// Calls use(place, query, cells) for each of these rows, which the workspace has room for.
  template <class Use>
  void estimate_block(ConstMatrix observed, std::span<const double> noise, Workspace& workspace,
                      const Execution& execution, const Use& use) const {
    const auto queries = std::span(workspace.queries).first(observed.rows);
    scale.read_noise(noise, workspace.noise);
    for (std::size_t q = 0; q < queries.size(); ++q) {
      scale.read_row(observed.row(q), workspace.row);
      queries[q].start(training, workspace.row, workspace.noise, workspace.scratch, execution);
    }
    search(training, queries, execution);
    for (std::size_t q = 0; q < queries.size(); ++q) {
      queries[q].finish(workspace.scratch, execution);
      use(q, queries[q], workspace.estimator.estimate(queries[q]));
    }
  }

  /// Calls use(row, query, cells, execution) for each row of the batch. Each thread has its own
  /// copy of `use`.
  template <class Use>
  void for_each_query(ConstMatrix observed, std::span<const double> noise,
                      const Execution& execution, const Use& use) const {
    const std::size_t per_block = queries_per_block(training, observed.rows, execution);
    run_tasks((observed.rows + per_block - 1) / per_block, execution, [&]() -> Task {
      return [&, own = use, workspace = Workspace(training, calibration, per_block)](
                 std::size_t block, const Execution& inner) mutable {
        const std::size_t first = block * per_block;
        const ConstMatrix rows{observed.row(first).data(),
                               std::min(per_block, observed.rows - first), observed.cols};
        estimate_block(rows, noise, workspace, inner,
                       [&](std::size_t q, Query& query, HiddenCells& cells) {
                         own(first + q, query, cells, inner);
                       });
      };
    });
  }

  /// Writes one finished query's row of each result.
  void write(const Query& query, const HiddenCells& hidden, std::span<const double> observed,
             std::span<const double> noise, std::span<double> mean, std::span<double> std) const {
    for (std::size_t c = 0; c < observed.size(); ++c) {
      mean[c] = std::isnan(observed[c]) ? constants[c].mean : observed[c];
      std[c] = std::isnan(observed[c]) ? constants[c].std : noise[c];
    }
    for (const Index j : query.hidden()) {
      mean[scale.column(j)] = scale.bounded(j, scale.unscale(j, hidden.mean[j]));
      std[scale.column(j)] = std::abs(scale.unit(j)) * hidden.std[j];
    }
    for (const Index j : query.observed()) {
      const std::size_t c = scale.column(j);
      if (noise[c] == 0.0) continue;
      const Estimate posterior{scale.unscale(j, query.posterior(j)),
                               std::abs(scale.unit(j)) * std::sqrt(query.posterior_variance(j))};
      const Estimate cell = reconcile({observed[c], noise[c]}, posterior, scale.levels()[c]);
      mean[c] = scale.bounded(j, cell.mean);
      std[c] = cell.std;
    }
  }

  /// −1 for a reverse-keyed feature, else 1.
  [[nodiscard]] double sign(Index j) const { return std::copysign(1.0, scale.unit(j)); }

  Scale scale;
  TrainingSet training;
  std::vector<Estimate> constants;  // read for the columns that never varied
  Calibration calibration;
};

Model::Model(const Table& table, const State& state, const Execution& execution)
    : parts_(std::make_unique<const Parts>(table, state, execution)) {}

Model::~Model() = default;

std::span<const Levels> Model::levels() const { return parts_->scale.levels(); }

const TrainingSet& Model::training() const { return parts_->training; }

std::span<const double> Model::shape() const { return parts_->calibration.shape; }

void Model::predict(ConstMatrix observed, std::span<const double> noise, Matrix mean, Matrix scale,
                    const Execution& execution, const Revision& revision) const {
  require(observed.cols == levels().size() && noise.size() == observed.cols &&
              same_shape(observed, mean) && same_shape(observed, scale),
          "the batch and its results need a column for each feature");
  parts_->for_each_query(observed, noise, execution,
                         [&, revise = revision](std::size_t i, Query& query, HiddenCells& hidden,
                                                const Execution& inner) {
                           if (revise) revise(i, query, hidden, inner);
                           parts_->write(query, hidden, observed.row(i), noise, mean.row(i),
                                         scale.row(i));
                         });
}

void Model::correlation(std::span<const double> row, std::span<const double> noise,
                        Matrix correlation, const Execution& execution) const {
  const std::size_t size = levels().size();
  require(row.size() == size && noise.size() == size && correlation.rows == size &&
              correlation.cols == size,
          "the row and the result need a column for each feature");
  require(!parts_->scale.is_wide(), "a wide table's correlations come in low-rank form");
  const Scale& scale = parts_->scale;
  RowMatrix scaled;
  parts_->for_each_query(
      {row.data(), 1, size}, noise, execution,
      [&](std::size_t, Query& query, const HiddenCells& cells, const Execution& inner) {
        scaled = correlation_of(query, cells, inner).matrix();
      });
  std::fill_n(correlation.data, size * size, 0.0);
  for (Index a = 0; a < scale.size(); ++a) {
    for (Index b = 0; b < a; ++b) {
      correlation(scale.column(a), scale.column(b)) = correlation(
          scale.column(b), scale.column(a)) = scaled(a, b) * parts_->sign(a) * parts_->sign(b);
    }
  }
  for (std::size_t c = 0; c < size; ++c) correlation(c, c) = 1.0;
}

LowRank Model::low_rank_correlation(std::span<const double> row, std::span<const double> noise,
                                    const Execution& execution) const {
  const std::size_t size = levels().size();
  require(row.size() == size && noise.size() == size, "the row needs a column for each feature");
  if (parts_->scale.size() == 0) return {std::vector(size, 1.0), std::vector(size, 0.0)};
  require(parts_->scale.is_wide(), "only a wide table's correlations come in low-rank form");
  RowMatrix shared;
  parts_->for_each_query(
      {row.data(), 1, size}, noise, execution,
      [&](std::size_t, Query& query, const HiddenCells& cells, const Execution& inner) {
        shared = correlation_of(query, cells, inner).shared();
      });
  const std::size_t rank = view_of(shared).rows;
  LowRank correlation{std::vector(size, 1.0), std::vector(size * rank, 0.0)};
  for (Index j = 0; j < shared.cols(); ++j) {
    const std::size_t c = parts_->scale.column(j);
    std::copy_n(shared.col(j).begin(), rank, &correlation.factor[c * rank]);
    correlation.diagonal[c] = std::max(1.0 - shared.col(j).squaredNorm(), 0.0);
  }
  return correlation;
}

void Model::combined_std(ConstMatrix observed, std::span<const double> noise, ConstMatrix std,
                         ConstMatrix weights, Matrix result, const Execution& execution) const {
  require(observed.cols == levels().size() && noise.size() == observed.cols &&
              same_shape(observed, std) && weights.cols == observed.cols &&
              result.rows == observed.rows && result.cols == weights.rows,
          "the batch and the weights need a column for each feature");
  const Scale& scale = parts_->scale;
  parts_->for_each_query(
      observed, noise, execution,
      [&](std::size_t i, Query& query, const HiddenCells& cells, const Execution& inner) {
        const ErrorCorrelation correlation = correlation_of(query, cells, inner);
        RowArray varying(scale.size());
        for (std::size_t sum = 0; sum < weights.rows; ++sum) {
          poll(inner);
          RowArray terms = as_eigen(weights.row(sum)) * as_eigen(std.row(i));
          for (Index j = 0; j < scale.size(); ++j) {
            varying[j] =
                parts_->sign(j) * std::exchange(terms[static_cast<Index>(scale.column(j))], 0.0);
          }
          // What is left are the columns that never varied, which are independent of the rest.
          result(i, sum) = std::sqrt(correlation.variance_of_sum(varying) + terms.square().sum());
        }
      });
}

Predictor::Predictor(const Model& model)
    : model_(*model.parts_),
      workspace_(std::make_unique<Workspace>(model_.training, model_.calibration, 1)) {
  const Scale& scale = model_.scale;
  workspace_->queries.front().reserve(model_.training);
  workspace_->scratch.reserve(static_cast<std::size_t>(scale.size()), list_size(scale),
                              scale.is_wide());
  workspace_->row.resize(scale.size());
  workspace_->noise.resize(scale.size());
}

Predictor::~Predictor() = default;

void Predictor::predict(std::span<const double> observed, std::span<const double> noise,
                        std::span<double> mean, std::span<double> scale) {
  const std::size_t size = model_.constants.size();
  require(observed.size() == size && noise.size() == size && mean.size() == size &&
              scale.size() == size,
          "the row and its results need a value for each feature");
  model_.estimate_block({observed.data(), 1, size}, noise, *workspace_, {},
                        [&](std::size_t, const Query& query, const HiddenCells& cells) {
                          model_.write(query, cells, observed, noise, mean, scale);
                        });
}

}  // namespace skillinfer::adaptive
