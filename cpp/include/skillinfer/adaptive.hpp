// Predicting with the adaptive method, from a file written by Python's Population.save.
//
// A hidden feature's mean is a weighted average of seven predictors: the Gaussian's, and others
// that lean on the table's nearest rows. The weights and the intervals' widths were learnt on
// held-out rows. The results are those of Python's `Population.predict` with the method "adaptive".
// Both compute in single precision, so builds for different instruction sets agree to about four
// decimals of a feature's standard deviation.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "skillinfer/execution.hpp"

namespace skillinfer {

/// A table of K features with its fit. It never changes once loaded, so any number of threads may
/// share it. Copies and predictors share its memory, which lasts until the last of them is gone.
class AdaptiveModel {
 public:
  /// Reads a model file. If that holds no adaptive fit of this version's revision, one is made from
  /// its table, with the stored groups and seed, as in Python. That is so for every file of version
  /// 0.1. It allocates, checks every checksum, and closes the file before it returns.
  ///
  /// @param path       a model file
  /// @param execution  the threads that loading and fitting may use, and how to stop them
  /// @throws std::runtime_error if the file is missing, foreign, damaged or too new, or has no rows
  explicit AdaptiveModel(const std::filesystem::path& path, const Execution& execution = {});
  // A move copies too, so that no model is ever empty.
  AdaptiveModel(const AdaptiveModel&) = default;
  AdaptiveModel& operator=(const AdaptiveModel&) = default;

  /// (K) The names in UTF-8. Every array of this header is in their order. The span lasts as long
  /// as the model's memory, and so does that of default_noise().
  [[nodiscard]] std::span<const std::string> features() const;
  /// The place of a name in features(), by a linear search.
  ///
  /// @throws std::invalid_argument for an unknown name
  [[nodiscard]] std::size_t index_of(std::string_view feature) const;
  /// (K) 5% of each feature's standard deviation, without its wild cells: the odd value that lies
  /// many times its column's range from all the others.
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
  /// (K) Each feature's measurement standard deviation; empty for the model's default_noise(). The
  /// predictor copies it, so it need not outlive the construction.
  std::span<const double> noise{};
};

/// One entity's prediction, in the features' own units. An interval's ends are
///
///   mean + std × q((1 ∓ level) / 2)
///
/// moved inside the bounds, where q is the quantile function of the errors' fitted shape, a mixture
/// of three Gaussians with variance 1. A hidden discrete feature has a chance for each of its
/// levels instead. A given value may be corrected by about its noise, and stands if that is 0. A
/// hidden feature with fewer than two values in the table has NaN for its spread, and with none for
/// its mean too.
///
/// The arrays belong to the predictor. Its next prediction overwrites them, and they end when it is
/// destroyed or assigned to.
struct AdaptivePrediction {
  std::span<const double> mean;      ///< (K) within the bounds
  std::span<const double> std;       ///< (K) the standard deviation of the error
  std::span<const double> ci_lower;  ///< (K) within the bounds; a level, if hidden and discrete
  std::span<const double> ci_upper;  ///< (K) likewise
  /// How unlike the table's the given values are: the greatest of seven statistics, each divided by
  /// a limit that few of the table's own rows pass. Those limits come from draws in the order of
  /// the labels' Python `repr`, so a label with a rare unprintable character may make them differ a
  /// little from Python's.
  double novelty = 0.0;
  /// Whether the novelty is above 1. The prediction is then an extrapolation, which may miss by
  /// more than its intervals say. Nothing else tells of that, so check it.
  bool outside = false;
  /// "too strong", "too weak" or "contradictory"; empty unless outside. The text is static.
  std::string_view outside_reason{};
};

/// Owns all the scratch space of a prediction, so each thread needs its own. It keeps the model
/// alive. A result depends neither on the thread nor on earlier calls.
class AdaptivePredictor {
 public:
  /// Allocates all that any prediction will need.
  ///
  /// @throws std::invalid_argument for a bad level, or a noise that is not K values from 0 to 1e150
  explicit AdaptivePredictor(const AdaptiveModel& model, const AdaptiveOptions& options = {});
  /// A predictor that was moved from throws std::invalid_argument when asked to predict.
  AdaptivePredictor(AdaptivePredictor&&) noexcept;
  AdaptivePredictor& operator=(AdaptivePredictor&&) noexcept;
  ~AdaptivePredictor();

  /// Predicts every feature of one entity. It allocates nothing, unless it throws.
  ///
  /// @param observed  (K) the entity's values, NaN where hidden
  /// @throws std::invalid_argument for another length, or for a value that is beyond ±1e150,
  ///         outside its bounds or none of its declared levels. The last prediction then stands.
  ///
  /// Aliasing: `observed` is copied before anything is written, so it may be an array of this
  /// predictor's last prediction.
  [[nodiscard]] AdaptivePrediction predict(std::span<const double> observed);

 private:
  struct Scratch;
  std::unique_ptr<Scratch> scratch_;
};

}  // namespace skillinfer
