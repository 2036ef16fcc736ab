// One query's two lists of neighbours. The notation is in predictors/inputs.hpp.
//
//   near = least + ∑ₒ wₒ ((xₒ − yₒ)² + the variance of xₒ, if it fills a hole)
//   wide = near + ‖x − posterior mean‖² / (2 p)
//
// The posterior mean is μ + Σ[:, O] α, so its product with a row takes k terms and not p. A wide
// table has no second list. A row with no real value among the hidden features would only echo the
// Gaussian that filled it, and is in neither. That includes the query itself, when a table is
// completed.
#pragma once

#include "adaptive/nearest_rows.hpp"
#include "adaptive/training_set.hpp"

namespace skillinfer::adaptive {

class Search {
 public:
  void reserve(const TrainingSet& training);

  /// `metric` holds w. `training` and `hidden` must stay as they are until the search has finished.
  void start(const TrainingSet& training, const CentredObservation& observation, Indices hidden,
             const Vector& metric, double least);
  /// Adds the second list.
  void aim(const Vector& alpha, const RowArray& posterior_mean);
  /// Call it for each tile, in order.
  void scan(const RowTile& tile);
  void finish();

  [[nodiscard]] Neighbours near() const { return near_.list(); }
  [[nodiscard]] Neighbours wide() const { return wide_.list(); }
  /// Whether the query is one of the table's own rows, with its holes hidden.
  [[nodiscard]] bool is_training_row() const { return is_training_row_; }

 private:
  /// All that a scan reads of one observed feature, since many queries share the cache.
  struct Term {
    std::uint32_t offset;  // of the feature's lanes in a tile's blocks
    float weight;          // w
    float root;            // √w
    float shift;           // −y √w
    float pull;            // −2 α
  };

  /// Of the rows first + i, for each bit i of the mask, those with a real hidden value.
  std::uint32_t informative(std::size_t first, std::uint32_t mask, const float* distances);

  const TrainingSet* training_ = nullptr;
  double least_ = 0.0;
  Indices hidden_;
  std::vector<Term> terms_;
  bool has_second_list_ = false;
  bool is_training_row_ = false;
  float squared_length_ = 0.0F;  // of the centred posterior mean
  float share_ = 0.0F;           // 1 / (2 p)
  NearestRows near_;
  NearestRows wide_;
};

/// With more features each neighbour costs more, so there are fewer. On a wide table they stand in
/// for the covariance.
inline std::size_t list_size(const Scale& scale) {
  return scale.size() <= 64 || scale.is_wide() ? NearestRows::kMostRows : 64;
}

}  // namespace skillinfer::adaptive
