// The informed method: the adaptive one, revised by the entities that resemble a new one in name,
// attributes or holes. docs/how-it-works/informed.md describes it.
#pragma once

#include <string>
#include <variant>

#include "adaptive/adaptive.hpp"

namespace skillinfer::informed {

/// Case-folded UTF-8, empty where missing.
using Texts = std::vector<std::string>;
/// A value for each entity. Numbers are NaN where missing.
using Column = std::variant<std::vector<double>, Texts>;

/// Only construction reads them.
struct Labels {
  std::span<const Column> entities;  ///< the names, then each attribute
  const Texts& features;
};

/// All that is learnt beside the adaptive method's state.
struct State {
  /// Of each of the entities' columns, then of the cells present, then of the features' names.
  std::vector<double> weights;
  std::vector<double> trust;  ///< for each anchor: its count, then its Trust
};

/// The first is what adaptive::learn gives.
std::pair<adaptive::State, State> learn(const adaptive::Table& table, const Labels& labels,
                                        std::span<const std::int64_t> groups, std::uint64_t seed,
                                        const Execution& execution);

/// New entities. They have the same columns as the known ones.
struct Batch {
  ConstMatrix observed;
  std::span<const double> noise;
  std::span<const Column> entities;
};

class Model {
 public:
  /// `base` must outlive it.
  Model(const adaptive::Model& base, const Labels& labels, const State& state,
        const Execution& execution);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  ~Model();

  /// As the adaptive model's.
  void predict(const Batch& batch, Matrix mean, Matrix scale, const Execution& execution) const;

  /// Writes the rows that each prediction leans on most, and their weights. After the last come −1
  /// and 0.
  void relatives(const Batch& batch, Matrix rows, Matrix weights, const Execution& execution) const;

 private:
  struct Parts;
  std::unique_ptr<const Parts> parts_;
};

}  // namespace skillinfer::informed
