// The two values that are not finite. NaN marks an unseen cell.
#pragma once

#include <limits>

namespace skillinfer {

inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

}  // namespace skillinfer
