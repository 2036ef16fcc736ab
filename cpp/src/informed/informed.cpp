#include "informed/informed.hpp"

#include <numeric>

#include "adaptive/hidden.hpp"
#include "adaptive/marginal.hpp"
#include "informed/trust.hpp"
#include "informed/trust_fit.hpp"
#include "informed/weighing.hpp"
#include "support/require.hpp"

namespace skillinfer::informed {
namespace {

// Evidence may widen an interval this far. The adaptive method answers for wilder values.
constexpr double kMostLogRatio = 2.0;
// With nothing observed, no value can expose a false likeness. Below this kinship, intervals then
// narrow by only a part of what the trials suggest.
constexpr double kSureKinship = 0.5;

Known all_known(const adaptive::TrainingSet& training, const Labels& labels,
                std::span<const double> weights, const Execution& execution) {
  std::vector<Index> rows(view_of(training.plain.rows).rows);
  std::iota(rows.begin(), rows.end(), Index{0});
  Known known{{training, std::move(rows)}, {}};
  const auto holes = static_cast<double>(std::count(training.real.begin(), training.real.end(), 0));
  if (as_eigen(weights).sum() > 0.0 &&
      is_sparse(training.scale, holes / static_cast<double>(training.plain.rows.size()))) {
    const FloatMatrix features =
        weights.back() > 0.0 ? compare_features(labels.features, training.scale) : FloatMatrix();
    known.kriging.emplace(training, FeatureLikeness::weighed(features, weights), execution);
  }
  return known;
}

}  // namespace

std::pair<adaptive::State, State> learn(const adaptive::Table& table, const Labels& labels,
                                        std::span<const std::int64_t> groups, std::uint64_t seed,
                                        const Execution& execution) {
  const adaptive::Scale scale(table, execution);
  const RowMatrix rows = scale.read_training(table.rows);
  const auto holes = static_cast<double>(rows.array().isNaN().count());
  const bool sparse = rows.size() > 0 && is_sparse(scale, holes / static_cast<double>(rows.size()));
  std::vector<double> offered(labels.entities.size(), 1.0);
  offered.push_back(sparse ? 1.0 : 0.0);
  const Sources sources(
      labels.entities, offered, rows.cols(),
      [&](Index i, Index j) { return !std::isnan(rows(i, j)); }, execution);
  sources.check(labels.entities, table.rows.rows);

  adaptive::Learnt learnt = learn_from_trials(scale, rows, {groups, seed, true}, execution);
  Retrials trials(learnt, sources, groups, execution);
  const FloatMatrix features = sparse ? compare_features(labels.features, scale) : FloatMatrix();
  State state{weigh_sources(trials, sources, sparse, features, seed, execution), {}};
  const double reach_in_stds = 1.0 / adaptive::Shape(learnt.state.shape).std_as_given();
  state.trust = fit_trust(trials, state.weights, reach_in_stds, seed, execution);
  return {std::move(learnt.state), std::move(state)};
}

struct Model::Parts {
  /// One entity's evidence, with how far it counts.
  struct Verdict {
    Baseline baseline;
    Evidence evidence;
    Trust trust;
    bool is_unobserved = false;
    double share = 0.0;
  };

  Parts(const adaptive::Model& model, const Labels& labels, const State& learnt,
        const Execution& execution)
      : base(model),
        state(learnt),
        sources(
            labels.entities, state.weights, base.training().scale.size(),
            [&](Index i, Index j) { return base.training().is_real(i, j); }, execution),
        known(all_known(base.training(), labels, state.weights, execution)) {}

  [[nodiscard]] Verdict judge(const Batch& batch, std::size_t row, const adaptive::Query& query,
                              const adaptive::HiddenCells& cells, Consultation& consultation,
                              const Execution& execution) const {
    const adaptive::Scale& scale = base.training().scale;
    RowArray values;
    RowArray noise;
    scale.read_row(batch.observed.row(row), values);
    scale.read_noise(batch.noise, noise);
    adaptive::Observation observation;
    observation.assign(values, noise);
    const double reach = reach_of(observation, query.extrapolation().exposure, query.overshoot());
    if (!(reach > 0.0)) return {};
    const Indices hidden = query.hidden();
    Verdict verdict{
        {{hidden.begin(), hidden.end()}, cells.mean(hidden), cells.calibrated(hidden) + 1e-18},
        {},
        trust_for(state.trust, query.n_observed()),
        query.n_observed() == 0};
    consultation.run(known, sources, state.weights,
                     sources.describe(batch.entities, row, query.observed()), observation,
                     verdict.baseline, verdict.evidence, execution);
    if (verdict.evidence.exists)
      verdict.share =
          reach * verdict.trust.vouched(verdict.evidence) * verdict.trust.genuine(verdict.evidence);
    return verdict;
  }

  /// To the moments of a mixture, in which the revised prediction has the verdict's share. Only the
  /// calibrated part of the variance changes: what was added for the table's edge stays.
  void revise(const Verdict& verdict, adaptive::HiddenCells& cells) const {
    const auto& [baseline, evidence, trust, is_unobserved, share] = verdict;
    if (share == 0.0) return;
    const RowArray shift = trust.shift(evidence);
    RowArray log_ratios = trust.log_ratio(evidence, baseline).min(kMostLogRatio);
    if (is_unobserved)
      log_ratios =
          log_ratios.max(std::min(trust.kinship(evidence) / kSureKinship, 1.0) * log_ratios);
    const RowArray ratios = (2.0 * log_ratios).exp();
    for (Index c = 0; c < shift.size(); ++c) {
      const Index j = baseline.features.begin()[c];
      const double added =
          (ratios[c] - 1.0) * cells.calibrated[j] + (1.0 - share) * shift[c] * shift[c];
      cells.mean[j] += share * shift[c];
      cells.std[j] = std::sqrt(cells.std[j] * cells.std[j] + share * added);
    }
    const adaptive::Scale& scale = base.training().scale;
    cells.mean = scale.clip(cells.mean);
  }

  const adaptive::Model& base;
  State state;
  Sources sources;
  Known known;
};

Model::Model(const adaptive::Model& base, const Labels& labels, const State& state,
             const Execution& execution) {
  require(
      state.weights.size() == labels.entities.size() + 2 && (as_eigen(state.weights) >= 0.0).all(),
      "the informed model belongs to other attributes");
  const std::size_t n_rows = view_of(base.training().plain.rows).rows;
  require(!labels.entities.empty() && length_of(labels.entities.front()) == n_rows,
          "the informed model belongs to another table");
  parts_ = std::make_unique<const Parts>(base, labels, state, execution);
}

Model::~Model() = default;

void Model::predict(const Batch& batch, Matrix mean, Matrix scale,
                    const Execution& execution) const {
  parts_->sources.check(batch.entities, batch.observed.rows);
  parts_->base.predict(
      batch.observed, batch.noise, mean, scale, execution,
      [&, consultation = Consultation()](std::size_t row, const adaptive::Query& query,
                                         adaptive::HiddenCells& cells,
                                         const Execution& inner) mutable {
        parts_->revise(parts_->judge(batch, row, query, cells, consultation, inner), cells);
      });
}

void Model::relatives(const Batch& batch, Matrix rows, Matrix weights,
                      const Execution& execution) const {
  parts_->sources.check(batch.entities, batch.observed.rows);
  require(rows.rows == batch.observed.rows && same_shape(rows, weights),
          "the results need a row for each entity");
  std::fill_n(rows.data, rows.rows * rows.cols, -1.0);
  std::fill_n(weights.data, rows.rows * rows.cols, 0.0);
  RowMatrix mean(batch.observed.rows, batch.observed.cols);
  RowMatrix scale(mean.rows(), mean.cols());
  parts_->base.predict(
      batch.observed, batch.noise, writable_view_of(mean), writable_view_of(scale), execution,
      [&, consultation = Consultation()](std::size_t row, const adaptive::Query& query,
                                         adaptive::HiddenCells& cells,
                                         const Execution& inner) mutable {
        const auto [baseline, evidence, trust, is_unobserved, share] =
            parts_->judge(batch, row, query, cells, consultation, inner);
        if (share == 0.0) return;
        auto found = consultation.leaned_on(share * trust.blend(evidence));
        std::stable_sort(found.begin(), found.end(),
                         [](const auto& a, const auto& b) { return a.second > b.second; });
        for (std::size_t r = 0; r < std::min(rows.cols, found.size()) && found[r].second > 0.0;
             ++r) {
          rows(row, r) = static_cast<double>(found[r].first);
          weights(row, r) = found[r].second;
        }
      });
}

}  // namespace skillinfer::informed
