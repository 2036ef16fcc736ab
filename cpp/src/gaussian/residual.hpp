// An observation's distance from the prior mean.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>

namespace skillinfer {

/// y − μ for an observed feature; 0 for one that the model knows nothing of.
inline double residual(std::span<const double> row, std::span<const double> mean,
                       std::int32_t feature) {
  const double difference = row.data()[feature] - mean.data()[feature];
  return std::isnan(difference) ? 0.0 : difference;
}

}  // namespace skillinfer
