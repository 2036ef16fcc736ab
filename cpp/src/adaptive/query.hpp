// The four predictors on one row, and the clues to their error.
#pragma once

#include <array>

#include "adaptive/memory.hpp"
#include "conditioner.hpp"
#include "nearest.hpp"

namespace skillinfer::adaptive {

inline constexpr std::size_t kMembers = 4;
inline constexpr std::size_t kClues = 4;

/// What the predictors say of one cell.
struct Opinions {
  /// The Gaussian posterior, two local regressions, and the neighbours' vote.
  std::array<double, kMembers> means;
  /// Variances: the posterior's, the votes', the neighbours' own, and the part due to noise.
  std::array<double, kClues> clues;
};

/// The best rows offered so far, by a distance.
class Shortlist {
 public:
  void reset(std::size_t size);
  [[nodiscard]] double bound() const { return bound_; }
  void add(Neighbour neighbour);
  /// Nearest first.
  std::span<const Neighbour> sorted();

 private:
  void trim();

  std::vector<Neighbour> rows_;
  std::size_t size_ = 0;
  double bound_ = kInfinity;
};

/// Used in three steps, so that a block of queries can share each tile of rows in the cache.
class Query {
 public:
  /// `noise` holds standard deviations. Both are on the memory's scale.
  void start(const Memory& memory, const RowArray& row, const RowArray& noise,
             const Execution& execution);
  void search_tile(Index first_row);
  void finish(const Execution& execution);

  [[nodiscard]] std::size_t n_observed() const { return split_.observed().size(); }
  [[nodiscard]] Opinions opinions(Index feature) const;
  /// After the search: the errors' covariance, between the posterior's and the neighbours'.
  [[nodiscard]] RowMatrix error_covariance();

 private:
  /// gain = (Σ[O, O] + noise²)⁻¹ Σ[O, :]
  void solve_gain(const RowMatrix& covariance, const RowArray& noise, const Execution& execution);
  [[nodiscard]] bool adds_nothing(Index row) const;
  RowArray regress(std::span<const Neighbour> rows, double ridge, double global_share,
                   RowArray& spread, const Execution& execution);
  void vote(std::span<const Neighbour> rows, const Execution& execution);

  const Memory* memory_ = nullptr;
  RowSplit split_;
  RowArray row_;
  RowArray noise_;
  RowArray values_;  // of the observed features, as are the noise variances
  RowArray noise_variances_;
  double least_distance_ = 0.0;
  Shortlist near_;
  Shortlist wide_;
  Cholesky cholesky_;
  RowMatrix observed_rows_;  // Σ[O, :]
  RowMatrix gain_;
  RowArray posterior_;
  std::array<RowArray, kMembers> means_;
  std::array<RowArray, kClues> clues_;
};

/// Queries that share each tile.
inline constexpr std::size_t kQueriesPerBlock = 8;

/// The search step for queries that have all been started on this memory.
void search(const Memory& memory, std::span<Query> queries, const Execution& execution);

}  // namespace skillinfer::adaptive
