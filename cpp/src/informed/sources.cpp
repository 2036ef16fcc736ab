#include "informed/sources.hpp"

#include <numeric>

#include "informed/rank_source.hpp"
#include "informed/token_source.hpp"
#include "informed/tokens.hpp"
#include "support/parallel.hpp"
#include "support/require.hpp"

namespace skillinfer::informed {
namespace {

constexpr std::size_t kValuesPerPoll = 4096;

std::unique_ptr<const TokenSource> text_source(const Texts& texts, const Execution& execution) {
  std::unordered_map<std::string_view, std::uint32_t> numbers;
  std::vector<std::string_view> distinct;
  for (const std::string& text : texts) {
    const auto next = static_cast<std::uint32_t>(distinct.size());
    if (!text.empty() && numbers.try_emplace(text, next).second) distinct.emplace_back(text);
  }
  numbers[""] = static_cast<std::uint32_t>(distinct.size());
  std::vector<std::uint32_t> value_of_row;
  value_of_row.reserve(texts.size());
  for (const std::string& text : texts) value_of_row.push_back(numbers[text]);
  return std::make_unique<const TokenSource>(std::move(value_of_row), distinct.size(),
                                             [&](std::size_t value, auto& tokens) {
                                               if (value % kValuesPerPoll == 0) poll(execution);
                                               split_into_tokens(distinct[value], tokens);
                                             });
}

/// A row's tokens are the features that it has.
std::unique_ptr<const Source> cells_source(std::size_t n_rows, Index n_features,
                                           const std::function<bool(Index, Index)>& is_real,
                                           const Execution& execution) {
  std::vector<std::uint32_t> rows(n_rows);
  std::iota(rows.begin(), rows.end(), 0U);
  return std::make_unique<const TokenSource>(std::move(rows), n_rows,
                                             [&](std::size_t row, auto& tokens) {
                                               if (row % kValuesPerPoll == 0) poll(execution);
                                               tokens.clear();
                                               for (Index j = 0; j < n_features; ++j) {
                                                 if (is_real(static_cast<Index>(row), j))
                                                   tokens.push_back(static_cast<std::uint64_t>(j));
                                               }
                                             });
}

}  // namespace

Sources::Sources(std::span<const Column> columns, std::span<const double> weights, Index n_features,
                 const std::function<bool(Index, Index)>& is_real, const Execution& execution)
    : sources_(columns.size() + 1), n_rows_(columns.empty() ? 0 : length_of(columns.front())) {
  require(!columns.empty() && weights.size() >= size(),
          "the informed model belongs to other attributes");
  for (const Column& column : columns) is_text_.push_back(std::holds_alternative<Texts>(column));
  check(columns, n_rows_);
  for (std::size_t s = 0; s < columns.size(); ++s) {
    if (weights[s] == 0.0) continue;
    if (!is_text_[s]) {
      sources_[s] = std::make_unique<const RankSource>(std::get<std::vector<double>>(columns[s]));
    } else if (const auto& texts = std::get<Texts>(columns[s]); s > 0 || !are_ids(texts)) {
      sources_[s] = text_source(texts, execution);
    }
  }
  if (weights[cells_present()] > 0.0)
    sources_.back() = cells_source(n_rows_, n_features, is_real, execution);
}

void Sources::check(std::span<const Column> columns, std::size_t n_rows) const {
  require(columns.size() == is_text_.size(), "the entities need their names and each attribute");
  for (std::size_t s = 0; s < columns.size(); ++s) {
    require(length_of(columns[s]) == n_rows, "the names and attributes need a value for each row");
    require(n_rows == 0 || std::holds_alternative<Texts>(columns[s]) == is_text_[s],
            "an attribute differs in kind from the table's");
  }
}

Description Sources::of_cells(Indices observed) const {
  if (!has(cells_present())) return {};
  return static_cast<const TokenSource&>(*sources_.back())
      .describe({observed.begin(), observed.end()});
}

Entity Sources::describe(std::span<const Column> columns, std::size_t row, Indices observed) const {
  Entity entity(size());
  for (std::size_t s = 0; s < columns.size(); ++s) {
    if (!has(s)) continue;
    if (!is_text_[s]) {
      const double value = std::get<std::vector<double>>(columns[s])[row];
      entity[s] = static_cast<const RankSource&>(*sources_[s]).describe(value);
    } else if (const std::string& text = std::get<Texts>(columns[s])[row]; !text.empty()) {
      std::vector<std::uint64_t> tokens;
      split_into_tokens(text, tokens);
      entity[s] = static_cast<const TokenSource&>(*sources_[s]).describe(std::move(tokens));
    }
  }
  entity.back() = of_cells(observed);
  return entity;
}

Entity Sources::of_row(Index row, Indices observed) const {
  Entity entity(size());
  for (std::size_t s = 0; s < cells_present(); ++s) {
    if (has(s)) entity[s] = sources_[s]->of_row(row);
  }
  entity.back() = of_cells(observed);
  return entity;
}

float Sources::share(std::span<const double> weights, std::size_t source) const {
  if (!has(source) || weights[source] == 0.0) return 0.0F;
  return static_cast<float>(weights[source] / as_eigen(weights.first(size())).sum());
}

void Sources::similarities(const Entity& entity, std::span<const double> weights,
                           Eigen::ArrayXf& result, SourceScratch& scratch) const {
  result.setZero(static_cast<Index>(n_rows_));
  for (std::size_t s = 0; s < size(); ++s) {
    if (const float weight = share(weights, s); weight > 0.0F && entity[s].is_known)
      sources_[s]->add_similarities(entity[s], weight, result, scratch);
  }
}

void Sources::pairs(std::span<const Index> rows, std::span<const double> weights,
                    FloatMatrix& result, SourceScratch& scratch) const {
  result.setZero(std::ssize(rows), std::ssize(rows));
  for (std::size_t s = 0; s < size(); ++s) {
    if (const float weight = share(weights, s); weight > 0.0F)
      sources_[s]->add_pairs(rows, weight, result, scratch);
  }
  result.diagonal().setOnes();
}

FloatMatrix compare_features(const Texts& labels, const adaptive::Scale& scale) {
  require(labels.size() == scale.levels().size(), "the features need a label each");
  Texts varying;
  for (Index j = 0; j < scale.size(); ++j) varying.push_back(labels[scale.column(j)]);
  if (are_ids(varying)) return {};
  std::vector<Index> all(varying.size());
  std::iota(all.begin(), all.end(), Index{0});
  FloatMatrix similarities = FloatMatrix::Zero(scale.size(), scale.size());
  SourceScratch scratch;
  text_source(varying, {})->add_pairs(all, 1.0F, similarities, scratch);
  similarities.diagonal().setOnes();
  return similarities;
}

}  // namespace skillinfer::informed
