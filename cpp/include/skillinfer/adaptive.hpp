// Predicting with the adaptive method, from a file written by Python's Population.save.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "skillinfer/execution.hpp"

namespace skillinfer {

/// Never changes once loaded, so any number of threads may share it. Copies share their memory.
class AdaptiveModel {
 public:
  /// Reads a model file. If that holds no adaptive fit of this version's revision, one is made from
  /// its table, as in Python.
  ///
  /// @param path       a model file
  /// @param execution  the threads that loading and fitting may use, and how to stop them
  /// @throws std::runtime_error if the file is missing, foreign, damaged or too new, or has no rows
  explicit AdaptiveModel(const std::filesystem::path& path, const Execution& execution = {});
  // A move copies too, so that no model is ever empty.
  AdaptiveModel(const AdaptiveModel&) = default;
  AdaptiveModel& operator=(const AdaptiveModel&) = default;

  /// The K names, in UTF-8. Every array of this header is in their order.
  [[nodiscard]] std::span<const std::string> features() const;
  /// @throws std::invalid_argument for an unknown name
  [[nodiscard]] std::size_t index_of(std::string_view feature) const;
  /// (K) 5% of each feature's standard deviation, without its wild cells.
  [[nodiscard]] std::span<const double> default_noise() const;
  /// Whether loading had to fit. To spare that, call `fit` in Python and save again.
  [[nodiscard]] bool was_fitted_on_load() const;

 private:
  friend class AdaptivePredictor;
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

struct AdaptiveOptions {
  /// The share that each interval is to cover, strictly between 0 and 1.
  double level = 0.95;
  /// (K) Each feature's measurement standard deviation, which is copied; empty for the default.
  std::span<const double> noise{};
};

/// The arrays belong to the predictor, and its next prediction overwrites them. A hidden feature
/// with fewer than two values in the table has NaN for its spread, and with none for its mean too.
struct AdaptivePrediction {
  std::span<const double> mean;      ///< (K) within the bounds
  std::span<const double> std;       ///< (K)
  std::span<const double> ci_lower;  ///< (K) within the bounds; a level, if hidden and discrete
  std::span<const double> ci_upper;  ///< (K) likewise
  double novelty = 0.0;              ///< how unlike the table's the given values are
  /// Whether the novelty is above 1. The prediction is then an extrapolation, which may miss by
  /// more than its intervals say.
  bool outside = false;
  /// "too strong", "too weak" or "contradictory"; empty unless outside.
  std::string_view outside_reason{};
};

/// Owns all the scratch space of a prediction, so each thread needs its own. It keeps the model
/// alive.
class AdaptivePredictor {
 public:
  /// @throws std::invalid_argument for a bad level, or a noise that is not from 0 to 1e150
  explicit AdaptivePredictor(const AdaptiveModel& model, const AdaptiveOptions& options = {});
  AdaptivePredictor(AdaptivePredictor&&) noexcept;
  AdaptivePredictor& operator=(AdaptivePredictor&&) noexcept;
  ~AdaptivePredictor();

  /// Predicts every feature of one entity. It allocates nothing, unless it throws.
  ///
  /// @param observed  (K) the entity's values, NaN where hidden
  /// @throws std::invalid_argument for another length, or for a value that is beyond ±1e150,
  ///         outside its bounds or none of its declared levels. The last prediction then stands.
  [[nodiscard]] AdaptivePrediction predict(std::span<const double> observed);

 private:
  struct Scratch;
  std::unique_ptr<Scratch> scratch_;
};

}  // namespace skillinfer
