#include "informed/tokens.hpp"

#include <algorithm>
#include <unordered_map>

#include "support/random.hpp"

namespace skillinfer::informed {
namespace {

constexpr std::size_t kMostBytes = 256;
constexpr std::size_t kRunLength = 4;
constexpr double kShareOfIds = 0.8;

enum TokenKind : std::uint8_t { kWhole = 1, kWord, kRun, kBoundary };

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Everything outside ASCII counts as a letter.
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || static_cast<unsigned char>(c) >= 0x80; }

/// FNV-1a, which is the same on every platform.
std::uint64_t hash_of(TokenKind kind, std::string_view bytes) {
  std::uint64_t hash = mix_bits(kind);
  for (const char c : bytes) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3ULL;
  return mix_bits(hash);
}

std::size_t end_of_word(std::string_view text, std::size_t at) {
  const auto has = [&](auto is_kind, std::size_t i) { return i < text.size() && is_kind(text[i]); };
  if (has(is_letter, at)) {
    while (has(is_letter, at)) ++at;
    return at;
  }
  while (has(is_digit, at) || (has(is_digit, at + 1) && text[at] == '.')) ++at;
  return has(is_letter, at) && !has(is_letter, at + 1) ? at + 1 : at;
}

}  // namespace

void split_into_tokens(std::string_view text, std::vector<std::uint64_t>& tokens) {
  tokens.assign(1, hash_of(kWhole, text));
  text = text.substr(0, kMostBytes);
  std::string spaced = " ";
  for (const char c : text) {
    if (is_letter(c) || is_digit(c)) {
      spaced += c;
    } else if (spaced.back() != ' ') {
      spaced += ' ';
    }
  }
  if (spaced.size() == 1) return;
  if (spaced.back() != ' ') spaced += ' ';
  for (std::size_t at = 0; at + kRunLength <= spaced.size(); ++at)
    tokens.push_back(hash_of(kRun, std::string_view(spaced).substr(at, kRunLength)));

  const std::uint64_t boundary = hash_of(kBoundary, {});
  std::uint64_t previous = boundary;
  for (std::size_t at = 0; at < text.size();) {
    if (!is_letter(text[at]) && !is_digit(text[at])) {
      ++at;
      continue;
    }
    const std::size_t end = end_of_word(text, at);
    const std::uint64_t word = hash_of(kWord, text.substr(at, end - at));
    tokens.insert(tokens.end(), {word, mix_bits(previous) + word});
    previous = word;
    at = end;
  }
  tokens.push_back(mix_bits(previous) + boundary);
}

bool are_ids(std::span<const std::string> labels) {
  std::unordered_map<std::string, std::size_t> counts;
  std::unordered_map<std::size_t, std::size_t> codes_by_length;
  std::size_t most = 0;
  for (std::string label : labels) {
    const std::size_t length = label.size();
    if (std::erase_if(label, is_digit) > 0) most = std::max(most, ++codes_by_length[length]);
    most = std::max(most, ++counts[label]);
  }
  return static_cast<double>(most) >= kShareOfIds * static_cast<double>(labels.size());
}

}  // namespace skillinfer::informed
