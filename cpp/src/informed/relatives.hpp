// The search for the known entities that a new one may lean on.
#pragma once

#include "informed/shortlist.hpp"
#include "informed/sources.hpp"

namespace skillinfer::informed {

/// The Gaussian process reads this many of the relatives, from the first.
inline constexpr Index kProcessRows = 32;

/// How far the observed values lie from the few rows that are most similar, wherever those lie.
struct Namesakes {
  double likeness = 0.0;        ///< the highest similarity
  double first = 0.0;           ///< d from that row
  double nearest = 0.0;         ///< the least d from any of the few
  double nearest_of_all = 0.0;  ///< the least d from any row
};

struct Relatives {
  std::vector<Index> rows;  ///< of the training set
  /// Among them, with the new entity as one more row and column at the end.
  RowMatrix similarities;
  Namesakes namesakes{};

  [[nodiscard]] Index size() const { return std::ssize(rows); }
  /// The new entity's highest similarity.
  [[nodiscard]] double likeness() const { return similarities.row(size()).head(size()).maxCoeff(); }
};

/// Rows to lean on.
struct Reference {
  /// `rows` holds their places among the sources' rows.
  Reference(const adaptive::TrainingSet& training, std::vector<Index> rows);

  const adaptive::TrainingSet& training;
  std::vector<Index> rows;
  /// A small random distance for each, so that the order of a sorted table does not break ties.
  Eigen::ArrayXd jitter;
};

/// The weights of the observed features in d, a squared distance that is about 2 between two rows.
RowArray distance_weights(const adaptive::TrainingSet& training,
                          const adaptive::Observation& observation);

/// Three quarters of the process's rows are those with the highest similarity × exp(−2d), and the
/// rest are the nearest. Any more are again of the first kind.
class RelativeSearch {
 public:
  const Relatives& find(const Reference& reference, const Sources& sources,
                        std::span<const double> weights, const Entity& entity,
                        const adaptive::Observation& observation, Index most);

 private:
  void rank_rows(const Reference& reference, const adaptive::Observation& observation);
  void measure_namesakes(const Reference& reference);
  void take(adaptive::Neighbours candidates, Index up_to);

  SourceScratch scratch_;
  Eigen::ArrayXf similarities_;
  FloatMatrix pairs_;
  Shortlist alike_;
  Shortlist near_;
  Shortlist named_;
  Eigen::ArrayXd distances_;
  Relatives relatives_;
};

}  // namespace skillinfer::informed
