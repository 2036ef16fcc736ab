// Informed's similarities and its process against the formulas in their headers, and a whole fit.
#include <Eigen/LU>
#include <map>
#include <numeric>
#include <set>

#include "check.hpp"
#include "informed/process.hpp"
#include "informed/sources.hpp"
#include "informed/tokens.hpp"

using namespace skillinfer;
using namespace skillinfer::informed;

namespace {

using Tokens = std::set<std::uint64_t>;

Tokens tokens_of(const std::string& text) {
  std::vector<std::uint64_t> tokens;
  if (!text.empty()) split_into_tokens(text, tokens);
  return {tokens.begin(), tokens.end()};
}

/// Row i is of the family i % 15.
Texts names(std::size_t count) {
  Texts result;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string family(5, static_cast<char>('a' + i % 15));
    result.push_back(family + "-" + std::to_string(i) + (i % 2 == 0 ? "b-chat" : ".5b"));
  }
  return result;
}

/// Among the distinct texts.
struct TokenCounts {
  explicit TokenCounts(const Texts& known) {
    for (const std::string& text : std::set<std::string>(known.begin(), known.end())) {
      texts += text.empty() ? 0.0 : 1.0;
      for (const std::uint64_t token : tokens_of(text)) ++holders[token];
    }
  }

  double texts = 0.0;
  std::map<std::uint64_t, double> holders;
};

double cosine(const std::string& a, const std::string& b, const TokenCounts& counts) {
  const auto product = [&](const Tokens& left, const Tokens& right) {
    double sum = 0.0;
    for (const std::uint64_t token : left) {
      const double holders = counts.holders.contains(token) ? counts.holders.at(token) : 0.0;
      const double rarity = std::log((1.0 + counts.texts) / (1.0 + holders));
      if (right.contains(token)) sum += std::pow(1.0 + rarity, 0.6);
    }
    return sum;
  };
  const Tokens left = tokens_of(a);
  const Tokens right = tokens_of(b);
  if (left.empty() || right.empty()) return 0.0;
  return product(left, right) / std::sqrt(product(left, left) * product(right, right));
}

void similarities_are_the_weighted_mean_of_cosines_and_ranks(std::size_t n_rows) {
  Texts known = names(n_rows);
  known[3] = known[4];
  known[5].clear();
  std::vector<double> sizes;
  sizes.reserve(n_rows);
  for (std::size_t i = 0; i < known.size(); ++i) sizes.push_back(std::exp(static_cast<double>(i)));
  const std::vector<Column> columns{known, sizes};
  const std::vector weights{3.0, 1.0, 0.0};
  const TokenCounts counts(known);
  const Sources sources(columns, weights, 0, {}, {});
  const auto expected = [&](const std::string& name, Index place, Index row) {
    const double gap = static_cast<double>(std::abs(place - row)) / static_cast<double>(n_rows);
    return 0.75 * cosine(name, known.begin()[row], counts) + 0.25 * std::exp(-gap / 0.3);
  };

  SourceScratch scratch;
  Eigen::ArrayXf found;
  for (const char* name : {"ccccc-2b-chat", "ccccc-unheard-of", "?", ""}) {
    const std::vector<Column> query{Texts{name}, std::vector{sizes[7]}};
    sources.similarities(sources.describe(query, 0, {}), weights, found, scratch);
    for (Index row = 0; row < 40; ++row)
      CHECK(test::near(found[row], expected(name, 7, row), 1e-5));
  }

  std::vector<Index> rows(40);
  std::iota(rows.rbegin(), rows.rend(), Index{0});
  FloatMatrix pairs;
  sources.pairs(rows, weights, pairs, scratch);
  for (Index a = 0; a < 40; ++a) {
    for (Index b = 0; b < a; ++b)
      CHECK(test::near(pairs(a, b), expected(known.begin()[39 - a], 39 - a, 39 - b), 1e-5));
  }
}

void ids_are_counters_or_codes() {
  CHECK(are_ids(Texts{"row 1", "row 2", "row 30"}));
  CHECK(are_ids(Texts{"id0a", "id1f", "id20"}));
  CHECK(!are_ids(Texts{"gpt-2", "gpt-3", "llama-3"}));
  CHECK(!are_ids(Texts{"cook", "poet", "spy1"}));
}

/// With nothing observed, d and u are 0.
void the_first_guess_is_a_gaussian_process(const adaptive::TrainingSet& training) {
  Relatives relatives{{4, 9, 2}, RowMatrix(4, 4)};
  relatives.similarities << 1, 0.5, 0.1, 0.8, 0.5, 1, 0, 0.4, 0.1, 0, 1, 0.1, 0.8, 0.4, 0.1, 1;
  const auto s = relatives.similarities.array();
  const RowMatrix kernel = 30.074 + 3.1 * s + 0.3 * s.cube();
  const Eigen::Matrix3d noisy = kernel.topLeftCorner(3, 3) + 0.1 * RowMatrix::Identity(3, 3);
  const Eigen::Vector3d weights = noisy.inverse() * kernel.col(3).head(3);

  adaptive::Observation nothing;
  const Index size = training.scale.size();
  nothing.assign(RowArray::Constant(size, test::kHole), RowArray::Zero(size));
  Cholesky cholesky;
  ProcessPrediction found;
  run_process(training, relatives, nothing, std::vector{0, 3}, cholesky, found, {});
  for (const Index w : {0, 1}) {
    const Eigen::Vector3d values = training.plain.rows(relatives.rows, 3 * w);
    const Eigen::Vector3d centred = values.array() - values.mean();
    CHECK(test::near(found.mean[w], values.mean() + weights.dot(centred)));
  }
}

void a_fit_finds_the_families(double holes) {
  constexpr std::size_t kKnown = 90;
  constexpr std::size_t kNew = 15;
  constexpr std::size_t kCols = 6;
  test::Table table = test::random_table(kKnown + kNew, kCols, holes);
  test::Table effects = test::random_table(15, kCols * 5);
  for (std::size_t i = 0; i < table.rows; ++i) {
    for (std::size_t j = 0; j < kCols; ++j)
      table.view()(i, j) = 0.2 * table.view()(i, j) + effects.view()((i + j) % 15, j * 3);
  }
  const Execution two{.threads = 2};
  const ConstMatrix rows{table.cells.data(), kKnown, kCols};
  const ColumnSummary summary = summarize_columns(rows, two);
  const std::vector lower(kCols, -50.0);
  const std::vector upper(kCols, 50.0);
  const adaptive::Table known{rows, summary, lower, upper};
  const Texts all = names(table.rows);
  const std::vector<Column> entities{Texts(all.begin(), all.begin() + kKnown)};
  const Texts features{"add", "add up", "read", "read on", "code", "code up"};
  const auto [base_state, state] = learn(known, {entities, features}, {}, 0, two);
  const adaptive::Model base(known, base_state, two);
  const Model model(base, {entities, features}, state, two);

  test::Table observed(kNew, kCols);
  for (std::size_t cell = 0; cell < observed.cells.size(); ++cell)
    observed.cells[cell] = cell % kCols == 0 ? table.cells[kKnown * kCols + cell] : test::kHole;
  const std::vector noise(kCols, 0.1);
  const std::vector<Column> fresh{Texts(all.begin() + kKnown, all.end())};
  const Batch batch{observed.view(), noise, fresh};
  test::Table mean = observed;
  test::Table scale = observed;
  const auto squared_error = [&] {
    double sum = 0.0;
    for (std::size_t cell = 0; cell < mean.cells.size(); ++cell) {
      const double miss = mean.cells[cell] - table.cells[kKnown * kCols + cell];
      if (!std::isnan(table.cells[kKnown * kCols + cell])) sum += miss * miss;
    }
    return sum;
  };
  base.predict(observed.view(), noise, mean.view(), scale.view(), two);
  const double before = squared_error();
  model.predict(batch, mean.view(), scale.view(), two);
  CHECK(squared_error() < 0.75 * before);

  test::Table relatives(kNew, 1);
  test::Table weights = relatives;
  model.relatives(batch, relatives.view(), weights.view(), two);
  std::size_t siblings = 0;
  for (std::size_t i = 0; i < kNew; ++i)
    siblings += std::fmod(relatives.cells[i], 15.0) == static_cast<double>(i) ? 1U : 0U;
  CHECK(siblings >= 11);
  CHECK(test::throws<std::invalid_argument>(
      [&] { model.predict({observed.view(), noise, entities}, mean.view(), scale.view(), two); }));
  the_first_guess_is_a_gaussian_process(base.training());
}

}  // namespace

int main() {
  similarities_are_the_weighted_mean_of_cosines_and_ranks(40);
  similarities_are_the_weighted_mean_of_cosines_and_ranks(600);
  ids_are_counters_or_codes();
  a_fit_finds_the_families(0.0);
  a_fit_finds_the_families(0.3);
}
