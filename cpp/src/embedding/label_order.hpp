// The order of the features that random draws follow, which does not depend on the table's own.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "embedding/json.hpp"

namespace skillinfer::embedding {

/// The positions, sorted by Python's repr of each label, as Labels.sorted_positions has them.
/// `names` are the labels as Python prints them, and `index` their entry in the description.
std::vector<std::int64_t> label_order(std::span<const std::string> names, const Json& index);

}  // namespace skillinfer::embedding
