// Values that are sets of tokens, compared by their cosine. Among n distinct values, a token that d
// of them have weighs (1 + log((1 + n) / (1 + d)))^0.3. One that none has counts in a new value's
// length, so that a name of mostly new words is far from all others.
#pragma once

#include <functional>
#include <unordered_map>

#include "informed/source.hpp"

namespace skillinfer::informed {

class TokenSource final : public Source {
 public:
  /// Writes the tokens of one of the distinct values. They may repeat.
  using Splitter = std::function<void(std::size_t value, std::vector<std::uint64_t>& tokens)>;

  /// Each row's value is below `n_values`, or equal to it if it is missing.
  TokenSource(std::vector<std::uint32_t> value_of_row, std::size_t n_values, const Splitter& split);

  [[nodiscard]] Description describe(std::vector<std::uint64_t> tokens) const;
  [[nodiscard]] Description of_row(Index row) const override;
  void add_similarities(const Description& description, float weight, Eigen::ArrayXf& totals,
                        SourceScratch& scratch) const override;
  void add_pairs(std::span<const Index> rows, float weight, FloatMatrix& totals,
                 SourceScratch& scratch) const override;

 private:
  /// The values that have a token: a list if they are few, and else a 0 or 1 for every value.
  struct Holders {
    std::size_t first = 0;  // in `lists_` or in `flags_`
    std::uint32_t count = 0;
    float square = 0.0F;  // of the token's weight
  };

  [[nodiscard]] std::size_t n_values() const { return starts_.size() - 2; }
  [[nodiscard]] bool is_common(const Holders& holders) const;
  [[nodiscard]] float square_of_weight(std::size_t count) const;
  [[nodiscard]] std::span<const std::uint32_t> tokens_of(std::size_t value) const {
    return std::span(tokens_).subspan(starts_[value], starts_[value + 1] - starts_[value]);
  }
  void index_by_token();
  void add_cosines(std::span<const std::uint32_t> values, float weight, FloatMatrix& totals,
                   SourceScratch& scratch) const;

  std::vector<std::uint32_t> value_of_row_;
  std::unordered_map<std::uint64_t, std::uint32_t> vocabulary_;
  std::vector<std::size_t> starts_;  // of each value's tokens; the missing value has none
  std::vector<std::uint32_t> tokens_;
  Eigen::ArrayXf inverse_lengths_;
  std::vector<Holders> holders_;
  std::vector<std::uint32_t> lists_;
  std::vector<std::uint8_t> flags_;
  FloatMatrix cosines_;  // of each two values, if those are few
};

}  // namespace skillinfer::informed
