#include "informed/token_source.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace skillinfer::informed {
namespace {

constexpr double kRarityPower = 0.3;
// Running through a flag for every value is faster than following a list of over one in so many.
constexpr std::size_t kFlagsPerHolder = 12;
// Up to so many values, the cosines of all pairs are kept.
constexpr std::size_t kMostTabledValues = 512;

}  // namespace

TokenSource::TokenSource(std::vector<std::uint32_t> value_of_row, std::size_t n_values,
                         const Splitter& split)
    : value_of_row_(std::move(value_of_row)), starts_{0} {
  std::vector<std::uint64_t> hashes;
  for (std::size_t value = 0; value < n_values; ++value) {
    split(value, hashes);
    for (const std::uint64_t hash : hashes) {
      const auto next = static_cast<std::uint32_t>(holders_.size());
      const std::uint32_t token = vocabulary_.try_emplace(hash, next).first->second;
      if (token == next) holders_.emplace_back();
      Holders& holders = holders_[token];
      // Until the index is built, `first` is one past the last value that had the token.
      if (std::exchange(holders.first, value + 1) == value + 1) continue;
      ++holders.count;
      tokens_.push_back(token);
    }
    starts_.push_back(tokens_.size());
  }
  starts_.push_back(tokens_.size());
  index_by_token();
  if (n_values > kMostTabledValues) return;
  std::vector<std::uint32_t> all(n_values + 1);
  std::iota(all.begin(), all.end(), 0U);
  cosines_.setZero(std::ssize(all), std::ssize(all));
  SourceScratch scratch;
  add_cosines(all, 1.0F, cosines_, scratch);
}

bool TokenSource::is_common(const Holders& holders) const {
  return holders.count * kFlagsPerHolder > n_values();
}

float TokenSource::square_of_weight(std::size_t count) const {
  const double rarity =
      std::log(static_cast<double>(1 + n_values()) / static_cast<double>(1 + count));
  return static_cast<float>(std::pow(1.0 + rarity, 2.0 * kRarityPower));
}

void TokenSource::index_by_token() {
  std::size_t n_flags = 0;
  std::size_t n_listed = 0;
  for (Holders& holders : holders_) {
    holders.square = square_of_weight(holders.count);
    // A list is filled from its end.
    holders.first = is_common(holders) ? std::exchange(n_flags, n_flags + n_values())
                                       : n_listed += holders.count;
  }
  flags_.resize(n_flags);
  lists_.resize(n_listed);
  inverse_lengths_.setZero(static_cast<Index>(n_values() + 1));
  for (std::size_t value = n_values(); value-- > 0;) {
    float squares = 0.0F;
    for (const std::uint32_t token : tokens_of(value)) {
      Holders& holders = holders_[token];
      squares += holders.square;
      if (is_common(holders)) {
        flags_[holders.first + value] = 1;
      } else {
        lists_[--holders.first] = static_cast<std::uint32_t>(value);
      }
    }
    if (squares > 0.0F) inverse_lengths_[static_cast<Index>(value)] = 1.0F / std::sqrt(squares);
  }
}

Description TokenSource::describe(std::vector<std::uint64_t> tokens) const {
  if (tokens.empty()) return {};
  std::sort(tokens.begin(), tokens.end());
  tokens.erase(std::unique(tokens.begin(), tokens.end()), tokens.end());
  Description description{true};
  float squares = 0.0F;
  for (const std::uint64_t hash : tokens) {
    const auto found = vocabulary_.find(hash);
    if (found == vocabulary_.end()) continue;
    description.tokens.push_back(found->second);
    squares += holders_[found->second].square;
  }
  squares += square_of_weight(0) * static_cast<float>(tokens.size() - description.tokens.size());
  description.inverse_length = 1.0F / std::sqrt(squares);
  return description;
}

Description TokenSource::of_row(Index row) const {
  const std::uint32_t value = value_of_row_.begin()[row];
  const auto tokens = tokens_of(value);
  return {!tokens.empty(), {tokens.begin(), tokens.end()}, inverse_lengths_[value]};
}

void TokenSource::add_similarities(const Description& description, float weight,
                                   Eigen::ArrayXf& totals, SourceScratch& scratch) const {
  const std::size_t size = n_values();
  scratch.sums.setZero(inverse_lengths_.size());
  float* sums = scratch.sums.data();
  for (const std::uint32_t token : description.tokens) {
    const auto [first, count, square] = holders_[token];
    if (is_common(holders_[token])) {
      const std::uint8_t* flags = &flags_[first];
      for (std::size_t v = 0; v < size; ++v) sums[v] += square * static_cast<float>(flags[v]);
    } else {
      for (const std::uint32_t v : std::span(lists_).subspan(first, count)) sums[v] += square;
    }
  }
  scratch.sums *= weight * description.inverse_length * inverse_lengths_;
  for (Index i = 0; i < totals.size(); ++i) totals[i] += sums[value_of_row_.begin()[i]];
}

void TokenSource::add_pairs(std::span<const Index> rows, float weight, FloatMatrix& totals,
                            SourceScratch& scratch) const {
  std::vector<std::uint32_t> values;
  values.reserve(rows.size());
  for (const Index row : rows) values.push_back(value_of_row_.begin()[row]);
  if (cosines_.size() == 0) {
    add_cosines(values, weight, totals, scratch);
    return;
  }
  for (Index a = 0; a < totals.rows(); ++a) {
    const float* line = cosines_.row(values.begin()[a]).data();
    for (Index b = 0; b < totals.cols(); ++b) totals(a, b) += weight * line[values.begin()[b]];
  }
}

// Each token that these values have gets a line with its share of each of their unit vectors. A
// value's cosines are the sum of its tokens' lines.
void TokenSource::add_cosines(std::span<const std::uint32_t> values, float weight,
                              FloatMatrix& totals, SourceScratch& scratch) const {
  auto& [sums, slot_of_token, met, incidence] = scratch;
  slot_of_token.resize(std::max(slot_of_token.size(), holders_.size()));
  const auto value_at = [&](Index a) { return values.begin()[a]; };
  const Index count = std::ssize(values);
  met.clear();
  for (Index a = 0; a < count; ++a) {
    for (const std::uint32_t token : tokens_of(value_at(a))) {
      if (slot_of_token[token] > 0) continue;
      met.push_back(token);
      slot_of_token[token] = static_cast<std::uint32_t>(met.size());
    }
  }
  constexpr Index kStrip = 32;
  using Strip = Eigen::Matrix<float, 1, kStrip>;
  const Index lines = std::ssize(met) + 1;
  if (incidence.rows() < lines) incidence.resize(2 * lines, kStrip);
  for (Index first = 0; first < count; first += kStrip) {
    const Index width = std::min(kStrip, count - first);
    incidence.topRows(lines).setZero();
    for (Index b = 0; b < width; ++b) {
      const std::uint32_t value = value_at(first + b);
      for (const std::uint32_t token : tokens_of(value))
        incidence(slot_of_token[token], b) = holders_[token].square * inverse_lengths_[value];
    }
    for (Index a = 0; a < count; ++a) {
      Strip sum = Strip::Zero();
      for (const std::uint32_t token : tokens_of(value_at(a)))
        sum += Eigen::Map<const Strip>(&incidence(slot_of_token[token], 0));
      totals.row(a).segment(first, width) +=
          weight * inverse_lengths_[value_at(a)] * sum.head(width);
    }
  }
  for (const std::uint32_t token : met) slot_of_token[token] = 0;
}

}  // namespace skillinfer::informed
