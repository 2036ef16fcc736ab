// A list of features, by their columns.
#pragma once

#include <cstdint>
#include <span>

namespace skillinfer {

using Indices = std::span<const std::int32_t>;

}  // namespace skillinfer
