// The Gaussian model in a file written by Python's Population.save.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "skillinfer/gaussian.hpp"

namespace skillinfer {

/// It owns its memory, and does not refer to the file. Threads may share one that none changes.
struct SavedModel {
  /// (K) The names in UTF-8. A label that is not text appears as Python prints it.
  std::vector<std::string> features;
  Gaussian gaussian;            ///< for condition, Profile and select
  std::vector<double> lower;    ///< (K) the bounds, infinite where there is none
  std::vector<double> upper;    ///< (K) likewise. Clamping to them is left to the caller.
  std::vector<double> weights;  ///< (K) 1 / range if saved with normalize=True, else ones

  /// The place of a name in `features`, by a linear search.
  ///
  /// @throws std::invalid_argument for an unknown name
  [[nodiscard]] std::size_t index_of(std::string_view feature) const;
};

struct LoadOptions {
  /// Whether a wide model of up to kMostDenseFeatures gets `covariance` beside `low_rank`. The
  /// matrix takes 8 K² bytes, and is then what the other functions use.
  bool dense = true;
};

/// Reads the Gaussian of a model file, whichever other methods that holds. Only the sections that
/// it needs are held against their checksums. It allocates, and closes the file before it returns.
///
/// @throws std::runtime_error for a file that is missing, foreign, truncated, damaged or too new
SavedModel load_model(const std::filesystem::path& path);
SavedModel load_model(const std::filesystem::path& path, const LoadOptions& options);

}  // namespace skillinfer
