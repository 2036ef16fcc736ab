// What the relatives say against the adaptive method's prediction for one entity.
#pragma once

#include <optional>

#include "informed/kriging.hpp"
#include "informed/process.hpp"

namespace skillinfer::informed {

/// The adaptive method's prediction of some features, on its scale.
struct Baseline {
  std::vector<std::int32_t> features;
  RowArray mean;
  RowArray variance;  ///< the calibrated one
};

/// The process's, then the kriging's.
inline constexpr Index kCorrections = 2;

/// With a column for each of the baseline's features.
struct Evidence {
  /// False if nothing that has a weight is known, or there is nobody to lean on.
  bool exists = false;
  double likeness = 0.0;
  double log_surprise = 0.0;
  Namesakes namesakes;
  /// What each would add to the baseline's mean, were it trusted wholly.
  Eigen::Array<double, kCorrections, Eigen::Dynamic> corrections;
  RowArray variance;    ///< the process's
  RowArray open_share;  ///< the kriging's; 1 if there is none
};

/// Known entities, ready to be consulted.
struct Known {
  Reference reference;
  std::optional<Kriging> kriging;
};

/// One thread's buffers.
class Consultation {
 public:
  /// `weights` are a State's.
  void run(const Known& known, const Sources& sources, std::span<const double> weights,
           const Entity& entity, const adaptive::Observation& observation, const Baseline& baseline,
           Evidence& evidence, const Execution& execution);

  /// After a run that found evidence: each relative's row, with its weight in this blend of the
  /// corrections.
  [[nodiscard]] std::vector<std::pair<Index, double>> leaned_on(const Eigen::Array2d& blend) const;

 private:
  RelativeSearch search_;
  std::vector<Index> rows_;
  Cholesky cholesky_;
  ProcessPrediction process_;
  KrigingPrediction kriging_;
};

}  // namespace skillinfer::informed
