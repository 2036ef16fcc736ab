#include "informed/retrials.hpp"

#include "adaptive/hidden.hpp"
#include "informed/trust.hpp"
#include "support/constants.hpp"
#include "support/parallel.hpp"

namespace skillinfer::informed {
namespace {

using adaptive::Trial;

constexpr std::size_t kTrialsPerTask = 8;
constexpr std::size_t kMostUnobservedTrials = 500;

struct Origin {
  const Trial* trial;
  std::size_t anchor;
};

/// The first anchor's trials serve twice: the second time, without their observations.
std::vector<Origin> origins_of(const adaptive::Trials& trials) {
  std::vector<Origin> origins;
  for (std::size_t a = 0; a <= trials.anchors.size(); ++a) {
    for (const auto* anchors : {&trials.anchors, &trials.with_twins}) {
      if (anchors->empty()) continue;
      std::span<const Trial> some = (*anchors)[a > 0 ? a - 1 : 0].trials;
      if (a == 0) some = some.first(std::min(some.size(), kMostUnobservedTrials));
      for (const Trial& trial : some) origins.push_back({&trial, a});
    }
  }
  return origins;
}

Baseline baseline_of(const Trial& trial, const adaptive::Calibration& calibration,
                     std::size_t n_observed) {
  const Index size = std::ssize(trial.cells);
  adaptive::Regressors regressors;
  const auto calibrated = [&](const adaptive::Blend& blend) {
    adaptive::HiddenCells cells{RowArray(size), {}, {}, {}};
    for (Index c = 0; c < size; ++c) cells.mean[c] = blend.stack.mean(trial.cells.begin()[c].base);
    cells.std = blend.half_widths(trial.cells, regressors).array().cast<double>() *
                calibration.std_per_half_width;
    cells.calibrated = cells.std.square();
    return cells;
  };
  adaptive::HiddenCells cells = calibrated(adaptive::blend_for(calibration.anchors, n_observed));
  if (!calibration.twin_anchors.empty()) {
    const adaptive::Blend twin = adaptive::blend_for(calibration.twin_anchors, n_observed);
    mix(cells, calibrated(twin), adaptive::twin_chance(twin.twin_slopes, trial.distances));
  }
  return {{}, cells.mean, cells.calibrated};
}

adaptive::HiddenCells unobserved(const adaptive::TrainingSet& training,
                                 const adaptive::Calibration& calibration,
                                 const Execution& execution) {
  const Index size = training.scale.size();
  adaptive::Query query;
  adaptive::Scratch scratch;
  query.start(training, RowArray::Constant(size, kNaN), RowArray::Zero(size), scratch, execution);
  query.finish(scratch, execution);
  return adaptive::CellEstimator(training, calibration).estimate(query);
}

}  // namespace

Retrials::Retrials(const adaptive::Learnt& learnt, const Sources& sources,
                   std::span<const std::int64_t> groups, const Execution& execution)
    : sources_(sources), counts_{0.0} {
  for (const adaptive::Anchor& anchor : learnt.trials.anchors) counts_.push_back(anchor.count);
  const adaptive::Calibration calibration(learnt.state);
  std::vector<adaptive::HiddenCells> priors;
  for (const auto& [trial, anchor] : origins_of(learnt.trials)) {
    poll(execution);
    const auto& [fold, row, observed, noise, exposure, overshoot] = trial->setting;
    const auto place =
        static_cast<std::size_t>(std::find(folds_.begin(), folds_.end(), fold) - folds_.begin());
    if (place == folds_.size()) {
      folds_.push_back(fold);
      n_features_ = static_cast<std::size_t>(fold->training.scale.size());
      known_.push_back({{fold->training, fold->rows}, {}});
      priors.push_back(unobserved(fold->training, calibration, execution));
    }
    const Index size = std::ssize(trial->cells);
    Retrial retrial{anchor,
                    place,
                    groups.empty() ? row : groups.begin()[row],
                    {},
                    {},
                    {},
                    RowArray(size),
                    RowArray(size),
                    RowArray(size),
                    1.0};
    adaptive::Observation& observation = retrial.observation;
    observation.assign(anchor > 0 ? observed : RowArray::Constant(observed.size(), kNaN),
                       RowArray::Constant(observed.size(), noise));
    retrial.entity = sources.of_row(row, observation.features());
    Baseline& baseline = retrial.baseline;
    if (anchor > 0) {
      baseline = baseline_of(*trial, calibration, observation.features().size());
      retrial.reach = reach_of(observation, exposure, overshoot);
    }
    for (Index c = 0; c < size; ++c) {
      const adaptive::TrialCell& cell = trial->cells.begin()[c];
      baseline.features.push_back(static_cast<std::int32_t>(cell.feature));
      retrial.errors[c] = cell.truth;
      retrial.is_continuous[c] = cell.is_discrete ? 0.0 : 1.0;
      retrial.is_binary[c] = cell.is_binary ? 1.0 : 0.0;
    }
    if (anchor == 0) {
      baseline.mean = priors[place].mean(baseline.features);
      baseline.variance = priors[place].calibrated(baseline.features);
    }
    baseline.variance += 1e-18;
    retrial.errors -= baseline.mean;
    trials_.push_back(std::move(retrial));
  }
}

const Retrial& Retrials::stranger_to(std::size_t t) const {
  const Retrial& own = trials_[t];
  for (std::size_t step = 1; step < trials_.size(); ++step) {
    const Retrial& other = trials_[(t + step) % trials_.size()];
    if (other.anchor == own.anchor && other.fold == own.fold && other.cluster != own.cluster)
      return other;
  }
  return own;
}

void Retrials::krige(const FeatureLikeness& likeness, const Execution& execution) {
  for (Known& known : known_) known.kriging.emplace(known.reference.training, likeness, execution);
}

std::vector<Evidence> Retrials::run(std::span<const std::size_t> chosen,
                                    std::span<const double> weights,
                                    const std::function<void(std::size_t, Entity&)>& alter,
                                    const Execution& execution) const {
  std::vector<Evidence> evidence(chosen.size());
  run_tasks((chosen.size() + kTrialsPerTask - 1) / kTrialsPerTask, execution, [&]() -> Task {
    return [&, consultation = Consultation()](std::size_t task, const Execution& inner) mutable {
      for (std::size_t k = task * kTrialsPerTask;
           k < std::min(chosen.size(), (task + 1) * kTrialsPerTask); ++k) {
        const Retrial& trial = trials_[chosen[k]];
        Entity entity = trial.entity;
        if (alter) alter(k, entity);
        consultation.run(known_[trial.fold], sources_, weights, entity, trial.observation,
                         trial.baseline, evidence[k], inner);
      }
    };
  });
  return evidence;
}

}  // namespace skillinfer::informed
