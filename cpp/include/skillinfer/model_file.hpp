// The Gaussian model in a file written by Python's Population.save.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "skillinfer/gaussian.hpp"

namespace skillinfer {

struct SavedModel {
  std::vector<std::string>
      features;  ///< UTF-8; a label that is not text appears as Python prints it
  Gaussian gaussian;
  std::vector<double> lower;  ///< bounds, infinite where there is none
  std::vector<double> upper;
  std::vector<double> weights;  ///< 1 / range if saved with normalize=True, else ones

  /// Throws std::invalid_argument for an unknown name.
  [[nodiscard]] std::size_t index_of(std::string_view feature) const;
};

struct LoadOptions {
  /// Whether a wide model of up to kMostDenseFeatures gets `covariance` beside `low_rank`.
  bool dense = true;
};

/// Throws std::runtime_error for a file that is missing, foreign, truncated, damaged or too new.
SavedModel load_model(const std::filesystem::path& path);
SavedModel load_model(const std::filesystem::path& path, const LoadOptions& options);

}  // namespace skillinfer
