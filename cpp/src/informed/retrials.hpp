// The adaptive method's inner trials, put to the relatives in each trial's own fold.
#pragma once

#include "adaptive/learning.hpp"
#include "informed/evidence.hpp"

namespace skillinfer::informed {

struct Retrial {
  std::size_t anchor;
  std::size_t fold;
  std::int64_t cluster;  ///< the entity's group, or else its row; trials of one are not independent
  Entity entity;
  adaptive::Observation observation;
  Baseline baseline;
  RowArray errors;  ///< the truth, less the baseline's mean
  RowArray is_continuous;
  RowArray is_binary;
  double reach;  ///< see `reach_of`
};

class Retrials {
 public:
  /// `learnt` kept its trials' settings. An anchor with nothing observed is put before its own.
  Retrials(const adaptive::Learnt& learnt, const Sources& sources,
           std::span<const std::int64_t> groups, const Execution& execution);

  [[nodiscard]] std::span<const Retrial> all() const { return trials_; }
  /// Of observed features, at each anchor.
  [[nodiscard]] std::span<const double> counts() const { return counts_; }

  [[nodiscard]] std::size_t n_features() const { return n_features_; }
  /// The next trial of that one's anchor and fold on another cluster; itself if there is none.
  [[nodiscard]] const Retrial& stranger_to(std::size_t t) const;

  /// From now on, the folds are kriged too.
  void krige(const FeatureLikeness& likeness, const Execution& execution);
  [[nodiscard]] bool is_kriged() const { return !known_.empty() && known_.front().kriging; }

  /// The evidence in the `chosen` trials. `alter(k, entity)` may change what the k-th is told.
  [[nodiscard]] std::vector<Evidence> run(std::span<const std::size_t> chosen,
                                          std::span<const double> weights,
                                          const std::function<void(std::size_t, Entity&)>& alter,
                                          const Execution& execution) const;

 private:
  const Sources& sources_;
  std::size_t n_features_ = 0;
  std::vector<std::shared_ptr<const adaptive::Fold>> folds_;
  std::vector<Known> known_;
  std::vector<double> counts_;
  std::vector<Retrial> trials_;
};

}  // namespace skillinfer::informed
