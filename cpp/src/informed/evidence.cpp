#include "informed/evidence.hpp"

namespace skillinfer::informed {
namespace {

// The kriging's gain is measured mostly from its own Gaussian, and so keeps what the baseline adds
// to that.
constexpr double kKeptShare = 0.7;

bool tells_anything(const Entity& entity, std::span<const double> weights, bool has_observed) {
  for (std::size_t s = 0; s < entity.size(); ++s) {
    if (entity[s].is_known && weights[s] > 0.0) return true;
  }
  return has_observed && weights.back() > 0.0;
}

}  // namespace

void Consultation::run(const Known& known, const Sources& sources, std::span<const double> weights,
                       const Entity& entity, const adaptive::Observation& observation,
                       const Baseline& baseline, Evidence& evidence, const Execution& execution) {
  const Indices wanted = baseline.features;
  evidence.exists = false;
  if (wanted.empty() || !tells_anything(entity, weights, !observation.features().empty())) return;
  const Relatives& relatives = search_.find(known.reference, sources, weights, entity, observation,
                                            known.kriging ? kKrigingRows : kProcessRows);
  if (relatives.size() < 2) return;
  rows_ = relatives.rows;
  const adaptive::TrainingSet& training = known.reference.training;
  run_process(training, relatives, observation, wanted, cholesky_, process_, execution);
  evidence.exists = true;
  evidence.likeness = relatives.likeness();
  evidence.namesakes = relatives.namesakes;
  evidence.log_surprise = process_.log_surprise;
  evidence.variance = process_.variance;
  evidence.corrections.setZero(kCorrections, std::ssize(wanted));
  evidence.corrections.row(0) = process_.mean - baseline.mean;
  evidence.open_share.setOnes(std::ssize(wanted));
  if (!known.kriging) return;
  known.kriging->predict(relatives, observation, wanted, cholesky_, kriging_, execution);
  evidence.corrections.row(1) =
      kriging_.mean - kKeptShare * kriging_.unrevised - (1.0 - kKeptShare) * baseline.mean;
  evidence.open_share = kriging_.open_share;
}

std::vector<std::pair<Index, double>> Consultation::leaned_on(const Eigen::Array2d& blend) const {
  std::vector<std::pair<Index, double>> result;
  for (Index a = 0; a < std::ssize(rows_); ++a) {
    const double process = a < process_.weights.size() ? process_.weights[a] : 0.0;
    const double kriging = a < kriging_.weights.size() ? kriging_.weights[a] : 0.0;
    result.emplace_back(rows_.begin()[a], blend[0] * process + blend[1] * kriging);
  }
  return result;
}

}  // namespace skillinfer::informed
