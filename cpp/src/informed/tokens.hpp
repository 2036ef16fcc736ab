// The pieces by which two texts are compared.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace skillinfer::informed {

/// Hashes of the whole text, its words, its pairs of adjacent words, and its runs of four bytes.
/// Some may repeat. The text is case-folded UTF-8, of which the first 256 bytes are split. A word
/// is a run of letters, or a number with its decimals and a one-letter unit, such as "1.5b".
void split_into_tokens(std::string_view text, std::vector<std::uint64_t>& tokens);

/// Whether four in five of the labels are the same but for their digits, or are codes: of one
/// length, and with a digit. Such labels may tell a row's place, which gives its scores away in a
/// sorted table and says nothing of a new entity.
bool are_ids(std::span<const std::string> labels);

}  // namespace skillinfer::informed
