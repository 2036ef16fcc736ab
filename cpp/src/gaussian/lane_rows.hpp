// The E step for rows whose blocks are small and unlike each other: one row in each lane.
#pragma once

#include <array>

#include "gaussian/covariance.hpp"
#include "gaussian/row_sums.hpp"
#include "linalg/lane_inverse.hpp"
#include "support/indices.hpp"

namespace skillinfer {

class LaneRows {
 public:
  /// The largest block. Beyond it the lanes' triangles outgrow the cache, and tiles are faster.
  static constexpr std::size_t kLargest = 64;

  /// `block` holds the row's hidden features if it is dense, and else its observed ones, ascending.
  /// Rows share a register in the order of these calls, so like sizes should follow each other.
  void push(std::size_t row, bool is_dense, Indices block);

  void add_to(RowSums& sums, const Standardised& table, const StepModel& model,
              const Execution& execution);

 private:
  static constexpr std::size_t kLanes = LaneInverse::kLanes;

  /// Smaller blocks are padded with the identity, under the name of feature 0.
  struct Group {
    bool is_dense = false;
    std::size_t start = 0;  // in `features_`
    std::size_t size = 0;   // of the largest block
    std::size_t count = 0;
    std::array<std::size_t, kLanes> rows{};
    std::array<std::size_t, kLanes> sizes{};
  };

  [[nodiscard]] const std::int32_t* features(const Group& group, std::size_t place) const {
    return &features_[group.start + place * kLanes];
  }
  void gather_blocks(const Group& group, ConstMatrix matrix);
  void sweep(const Group& group);
  void add_dense(const Group& group, const StepModel& model, RowSums& sums,
                 const Execution& execution);
  void add_sparse(const Group& group, const StepModel& model, Moments& sums);

  std::vector<Group> groups_;
  std::vector<std::int32_t> features_;  // [group][place in the block][lane]
  LaneInverse inverse_;
  std::size_t stride_ = 0;
  AlignedVector<double> residuals_;  // z − μ as [lane][feature], padded to whole registers
};

}  // namespace skillinfer
