#include "embedding/label_order.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <numeric>
#include <utility>

namespace skillinfer::embedding {
namespace {

/// What repr escapes: controls, odd spaces, format marks and private use. It also escapes what its
/// Unicode has not assigned, which would take that version's tables to know.
bool is_unprintable(unsigned code) {
  constexpr std::array<std::pair<unsigned, unsigned>, 13> kRanges{{{0x0, 0x1f},
                                                                   {0x7f, 0xa0},
                                                                   {0xad, 0xad},
                                                                   {0x600, 0x605},
                                                                   {0x61c, 0x61c},
                                                                   {0x1680, 0x1680},
                                                                   {0x2000, 0x200f},
                                                                   {0x2028, 0x202f},
                                                                   {0x205f, 0x206f},
                                                                   {0x3000, 0x3000},
                                                                   {0xe000, 0xf8ff},
                                                                   {0xfeff, 0xfeff},
                                                                   {0xfff0, 0xfffb}}};
  return std::any_of(kRanges.begin(), kRanges.end(), [code](const auto& range) {
    return range.first <= code && code <= range.second;
  });
}

/// One character, in UTF-8, as it stands between these quotes.
std::string escaped(std::string_view character, char quote) {
  const char first = character.front();
  if (first == quote || first == '\\') return {'\\', first};
  const std::size_t named = std::string_view("\t\n\r").find(first);
  if (named != std::string_view::npos) return {'\\', "tnr"[named]};
  unsigned code = static_cast<unsigned char>(first);
  if (character.size() > 1) code &= 0x7fU >> character.size();
  for (const char byte : character.substr(1))
    code = (code << 6U) | (static_cast<unsigned char>(byte) & 0x3fU);
  if (!is_unprintable(code)) return std::string(character);
  std::array<char, 16> text{};
  std::snprintf(text.data(), text.size(), code < 0x100 ? "\\x%02x" : "\\u%04x", code);
  return text.data();
}

std::string repr_of_text(std::string_view text) {
  const auto has = [&](char c) { return text.find(c) != std::string_view::npos; };
  const char quote = has('\'') && !has('"') ? '"' : '\'';
  std::string repr(1, quote);
  while (!text.empty()) {
    const int length = std::max(std::countl_one(static_cast<unsigned char>(text.front())), 1);
    const std::string_view character = text.substr(0, static_cast<std::size_t>(length));
    repr += escaped(character, quote);
    text.remove_prefix(character.size());
  }
  return repr + quote;
}

/// From "2024-03-09" to "datetime.date(2024, 3, 9)".
std::string repr_of_date(std::string_view date) {
  require(date.size() == 10, "a date is malformed");
  const auto field = [&](std::size_t first, std::size_t length) {
    return std::to_string(Json(date.substr(first, length)).integer<int>());
  };
  return "datetime.date(" + field(0, 4) + ", " + field(5, 2) + ", " + field(8, 2) + ")";
}

/// Numbers, truth values, None and tuples print as their repr.
std::string repr_of_label(const std::string& name, const Json& label) {
  if (label.is_text()) return repr_of_text(name);
  if (!label.is_object()) return name;
  if (!label["date"].is_null()) return repr_of_date(name);
  return label["timestamp"].is_null() ? name : "Timestamp('" + name + "')";
}

}  // namespace

std::vector<std::int64_t> label_order(std::span<const std::string> names, const Json& index) {
  std::vector<std::string> keys(names.begin(), names.end());
  if (index["levels"].is_null()) {  // with levels, all are tuples
    const std::vector<Json> labels = index["values"].items();
    require(labels.size() == names.size(), "the labels differ in number from the features");
    for (std::size_t j = 0; j < keys.size(); ++j) keys[j] = repr_of_label(names[j], labels[j]);
  }
  std::vector<std::int64_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  // The order of UTF-8's bytes is that of the code points.
  std::stable_sort(order.begin(), order.end(),
                   [&](auto a, auto b) { return keys.begin()[a] < keys.begin()[b]; });
  return order;
}

}  // namespace skillinfer::embedding
