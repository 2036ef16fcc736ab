// One thing that is known of the entities, as a similarity between them: 1 for the same value, and
// 0 for an unrelated or a missing one. Every such similarity is positive semi-definite.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "linalg/dense.hpp"

namespace skillinfer::informed {

using FloatMatrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// An entity's value, in the terms of the source that made it.
struct Description {
  bool is_known = false;
  std::vector<std::uint32_t> tokens{};  ///< those that a known entity has too
  float inverse_length = 0.0F;
  float rank = 0.0F;
};

/// One thread's buffers.
struct SourceScratch {
  Eigen::ArrayXf sums;
  std::vector<std::uint32_t> slot_of_token;  ///< all 0 between calls
  std::vector<std::uint32_t> met;
  FloatMatrix incidence;
};

class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  /// A known entity, described as a new one would be.
  [[nodiscard]] virtual Description of_row(Index row) const = 0;

  /// Adds weight × the similarity to each known entity. The description is a known one.
  virtual void add_similarities(const Description& description, float weight,
                                Eigen::ArrayXf& totals, SourceScratch& scratch) const = 0;

  /// Adds weight × the similarity of each two of these rows to a square matrix, whose diagonal is
  /// then of no use.
  virtual void add_pairs(std::span<const Index> rows, float weight, FloatMatrix& totals,
                         SourceScratch& scratch) const = 0;
};

}  // namespace skillinfer::informed
