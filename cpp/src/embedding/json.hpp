// Just enough JSON to look into a model file's description.
#pragma once

#include <charconv>
#include <memory>
#include <string_view>
#include <vector>

#include "support/require.hpp"

namespace skillinfer::embedding {

/// A view of one value's text, which is parsed only as far as it is asked. What is malformed, or of
/// another type, throws std::invalid_argument.
class Json {
 public:
  explicit Json(std::string_view text);

  [[nodiscard]] bool is_null() const { return text_ == "null"; }
  [[nodiscard]] bool is_text() const { return text_.starts_with('"'); }
  [[nodiscard]] bool is_object() const { return text_.starts_with('{'); }
  /// Whether an object or null has no member.
  [[nodiscard]] bool is_empty() const { return parts('{', '}').empty(); }

  /// A member, by a key that needs no escapes. One that is absent is null, as is any of null's.
  [[nodiscard]] Json operator[](std::string_view key) const;
  /// An array's items. Null has none.
  [[nodiscard]] std::vector<Json> items() const { return parts('[', ']'); }
  [[nodiscard]] double number() const;

  template <class Integer>
  [[nodiscard]] Integer integer() const {
    Integer value = 0;
    const char* const last = std::to_address(text_.end());
    const auto [end, error] = std::from_chars(std::to_address(text_.begin()), last, value);
    require(error == std::errc() && end == last, "a whole number is malformed");
    return value;
  }

 private:
  /// What lies between the brackets, cut at its own commas and colons.
  [[nodiscard]] std::vector<Json> parts(char open, char close) const;

  std::string_view text_;
};

}  // namespace skillinfer::embedding
