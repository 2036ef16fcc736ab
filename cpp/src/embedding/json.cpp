#include "embedding/json.hpp"

#include <algorithm>
#include <locale>
#include <sstream>
#include <string>

namespace skillinfer::embedding {

Json::Json(std::string_view text) : text_(text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text_.remove_prefix(std::min(text_.find_first_not_of(kSpace), text_.size()));
  text_ = text_.substr(0, text_.find_last_not_of(kSpace) + 1);
}

std::vector<Json> Json::parts(char open, char close) const {
  constexpr const char* kMalformed = "an array or an object is malformed";
  if (is_null()) return {};
  require(text_.starts_with(open) && text_.ends_with(close), kMalformed);
  const std::string_view inside = Json(text_.substr(1, text_.size() - 2)).text_;
  std::vector<Json> found;
  std::size_t start = 0;
  std::ptrdiff_t depth = 0;
  bool is_quoted = false;
  for (std::size_t i = 0; i < inside.size(); ++i) {
    const char c = inside[i];
    if (c == '"') {
      is_quoted = !is_quoted;
    } else if (is_quoted) {
      if (c == '\\') ++i;
    } else if (c == '[' || c == '{') {
      ++depth;
    } else if (c == ']' || c == '}') {
      --depth;
    } else if (depth == 0 && (c == ',' || c == ':')) {
      found.emplace_back(inside.substr(start, i - start));
      start = i + 1;
    }
  }
  require(depth == 0 && !is_quoted, kMalformed);
  if (!inside.empty()) found.emplace_back(inside.substr(start));
  return found;
}

Json Json::operator[](std::string_view key) const {
  const std::vector<Json> members = parts('{', '}');
  require(members.size() % 2 == 0, "an object is malformed");
  std::string quoted(1, '"');
  quoted.append(key).push_back('"');
  for (std::size_t i = 0; i < members.size(); i += 2) {
    if (members[i].text_ == quoted) return members[i + 1];
  }
  return Json("null");
}

// Not strtod, which follows the program's locale, nor from_chars, which libc++ long lacked.
double Json::number() const {
  std::istringstream stream{std::string(text_)};
  stream.imbue(std::locale::classic());
  double value = 0.0;
  stream >> value;
  require(!stream.fail() && stream.eof(), "a number is malformed");
  return value;
}

}  // namespace skillinfer::embedding
