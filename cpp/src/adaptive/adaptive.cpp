#include "adaptive/adaptive.hpp"

#include "adaptive/calibration.hpp"
#include "adaptive/marginal.hpp"
#include "adaptive/query.hpp"
#include "support/parallel.hpp"
#include "support/require.hpp"

namespace skillinfer::adaptive {

State learn(const Table& table, std::span<const std::int64_t> groups, std::uint64_t seed,
            const Execution& execution) {
  require(groups.empty() || groups.size() == table.rows.rows, "groups needs a number for each row");
  const Scale scale(table);
  const RowMatrix rows = scale.read(table.rows);
  State state = scale.size() > 0 ? fit_gaussians(scale, rows, execution) : State{};
  calibrate(run_trials(scale, rows, groups, seed, execution), state);
  return state;
}

struct Model::Parts {
  Parts(const Table& table, const State& state, const Execution& execution)
      : scale(table),
        training(scale, scale.read(table.rows), state, execution),
        constants(table.summary.mean),
        calibration(state.calibration),
        shape(state.shape),
        std_per_half_width(Shape(shape).std_as_given()) {}

  /// Writes one finished query's row of each result.
  void write(const Query& query, std::span<const double> observed, std::span<const double> noise,
             std::span<double> mean, std::span<double> std) const {
    const Blend blend = blend_for(calibration, query.n_observed());
    for (std::size_t c = 0; c < observed.size(); ++c) {  // for columns that never varied
      mean[c] = std::isnan(observed[c]) ? constants[c] : observed[c];
      std[c] = std::isnan(observed[c]) ? 0.0 : noise[c];
    }
    for (Index j = 0; j < scale.size(); ++j) {
      const std::size_t c = scale.column(j);
      const BasePredictions base = query.base_predictions(j);
      if (std::isnan(observed[c]) && query.n_observed() > 0) {
        mean[c] = scale.restore(j, blend.stack.mean(base));
        std[c] = scale.range(j) * blend.half_width(base) * std_per_half_width;
      } else if (std::isnan(observed[c]) || noise[c] > 0.0) {
        // The trials say nothing of these cells, so the Gaussian posterior stands.
        mean[c] = scale.restore(j, base.means[kPosterior]);
        std[c] = scale.range(j) * std::sqrt(base.variances[kPosteriorVariance]);
      }
    }
  }

  Scale scale;
  TrainingSet training;
  std::vector<double> constants;
  std::vector<double> calibration;
  std::vector<double> shape;
  double std_per_half_width;
};

Model::Model(const Table& table, const State& state, const Execution& execution)
    : parts_(std::make_unique<const Parts>(table, state, execution)) {}

Model::~Model() = default;

std::span<const Levels> Model::levels() const { return parts_->scale.levels(); }

std::span<const double> Model::shape() const { return parts_->shape; }

void Model::predict(ConstMatrix observed, std::span<const double> noise, Matrix mean, Matrix scale,
                    const Execution& execution) const {
  require(observed.cols == levels().size() && noise.size() == observed.cols &&
              same_shape(observed, mean) && same_shape(observed, scale),
          "the batch and its results need a column for each feature");
  const RowArray scaled_noise = parts_->scale.read_noise(noise);
  run_tasks((observed.rows + kQueriesPerBlock - 1) / kQueriesPerBlock, execution, [&]() -> Task {
    return [&, scratch = std::vector<Query>(kQueriesPerBlock)](std::size_t block,
                                                               const Execution& inner) mutable {
      const std::size_t first = block * kQueriesPerBlock;
      const auto queries =
          std::span(scratch).first(std::min(kQueriesPerBlock, observed.rows - first));
      for (std::size_t q = 0; q < queries.size(); ++q) {
        const RowArray row = parts_->scale.read({observed.row(first + q).data(), 1, observed.cols});
        queries[q].start(parts_->training, row, scaled_noise, inner);
      }
      search(parts_->training, queries, inner);
      for (std::size_t q = 0; q < queries.size(); ++q) {
        queries[q].finish(inner);
        parts_->write(queries[q], observed.row(first + q), noise, mean.row(first + q),
                      scale.row(first + q));
      }
    };
  });
}

void Model::correlation(std::span<const double> row, std::span<const double> noise,
                        Matrix correlation, const Execution& execution) const {
  const std::size_t size = levels().size();
  require(row.size() == size && noise.size() == size && correlation.rows == size &&
              correlation.cols == size,
          "the row and the result need a column for each feature");
  const Scale& scale = parts_->scale;
  Query query;
  query.start(parts_->training, scale.read({row.data(), 1, size}), scale.read_noise(noise),
              execution);
  search(parts_->training, {&query, 1}, execution);
  const RowMatrix covariance = query.error_covariance();
  const auto variance = covariance.diagonal().array();
  const Eigen::ArrayXd inverse_std = (variance > 1e-10).select(variance.rsqrt(), 0.0);
  std::fill_n(correlation.data, size * size, 0.0);
  for (Index a = 0; a < scale.size(); ++a) {
    for (Index b = 0; b < a; ++b) {
      correlation(scale.column(a), scale.column(b)) = correlation(
          scale.column(b), scale.column(a)) = covariance(a, b) * inverse_std[a] * inverse_std[b];
    }
  }
  for (std::size_t c = 0; c < size; ++c) correlation(c, c) = 1.0;
}

}  // namespace skillinfer::adaptive
