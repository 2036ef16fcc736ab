// The assessment's arithmetic, against published values, dense formulas and repeated draws.
#include <numeric>

#include "assessment/estimate.hpp"
#include "assessment/picking.hpp"
#include "assessment/procedure.hpp"
#include "assessment/quantiles.hpp"
#include "assessment/ranking.hpp"
#include "check.hpp"

using namespace skillinfer;
using namespace skillinfer::assessment;
using test::near;

namespace {

/// Thirty rows to learn from, and one more to measure.
struct Example {
  explicit Example(std::size_t size)
      : cells(test::random_table(31, size)),
        weights(size, 1.0 / static_cast<double>(size)),
        costs(size, 1.0) {}

  [[nodiscard]] Table table() const {
    return {{cells.cells.data(), 30, cells.cols}, weights, costs, {}};
  }
  [[nodiscard]] double value(std::size_t feature) const {
    return cells.cells[30 * cells.cols + feature];
  }
  [[nodiscard]] double truth() const {
    double sum = 0.0;
    for (std::size_t j = 0; j < cells.cols; ++j) sum += weights[j] * value(j);
    return sum;
  }

  test::Table cells;
  std::vector<double> weights;
  std::vector<double> costs;
};

void check_quantiles() {
  CHECK(near(normal_bound(0.95), 1.959963985, 1e-8));
  // From SciPy.
  CHECK(near(student_quantile(1.645, 1.0), 6.31568987, 1e-5));
  CHECK(near(student_quantile(1.96, 2.5), 3.57479304, 1e-5));
  CHECK(near(student_quantile(2.6, 8.0), 3.40275821, 1e-5));
  CHECK(near(student_quantile(1.645, 29.5), 1.69833589, 1e-5));
  CHECK(near(student_quantile(3.0, 30.0), 3.27033388, 1e-5));
  CHECK(near(student_quantile(0.1, 4.0), 0.10645818, 1e-5));
  // Pocock's (1977) bounds for two and three equal looks, with the error that each look spends.
  using Values = std::vector<double>;
  CHECK(near(repeated_bound(Values{1, 2}, Values{0.0294, 0.0206}), 2.178, 1e-3));
  CHECK(near(repeated_bound(Values{1, 2, 3}, Values{0.0221, 0.0158, 0.0121}), 2.289, 1e-3));
}

/// With fewer runs than factors and with more, which solve different systems.
void check_posterior(std::size_t count) {
  const Example example(140);
  const Reference reference(example.table(), {});
  const LocalModels models(reference, Eigen::VectorXd::Ones(30), {});
  Runs runs;
  for (std::size_t j = 0; j < count; ++j) runs.push_back({.feature = j, .value = example.value(j)});
  const Prior prior(reference, models.near(runs), Subject::kAny);
  const Posterior posterior(prior, runs);

  std::vector<Index> all(140);
  std::iota(all.begin(), all.end(), Index{0});
  const RowMatrix loadings = prior.loadings(all);
  const auto seen = static_cast<Index>(count);
  CHECK((seen < prior.factors()) == (count < 100));
  Eigen::MatrixXd covariance = loadings.lazyProduct(loadings.transpose());
  Eigen::VectorXd mean(140);
  for (const Index j : all) {
    covariance(j, j) += prior.noise(j);
    mean[j] = prior.mean(j);
  }
  // Observation 0 comes last, so the miss before it is its leave-one-out residual.
  double miss = 0.0;
  for (Index j = seen - 1; j >= 0; --j) {
    const Eigen::VectorXd column = covariance.col(j);
    miss = example.value(static_cast<std::size_t>(j)) - mean[j];
    mean += column * (miss / column[j]);
    covariance -= column.lazyProduct(column.transpose()) / column[j];
  }
  CHECK(near(posterior.residuals()[0], miss, 1e-7));
  CHECK(near(posterior.mean(), mean.mean(), 1e-7));
  CHECK(near(posterior.variance(), covariance.mean(), 1e-7));
  CHECK(near(posterior.predictions()[139], mean[139], 1e-7));
  CHECK(near(posterior.covariance_with_target()[139], covariance.col(139).mean(), 1e-7));
}

/// Each feature is drawn as often as its run says, whatever is expected of it.
void check_draws() {
  Example example(24);
  for (std::size_t j = 0; j < 24; ++j) example.costs[j] = 1.0 + static_cast<double>(j % 3);
  const Reference reference(example.table(), {});
  const Eigen::VectorXd misses = Eigen::VectorXd::LinSpaced(24, 1.0, 30.0);
  std::vector<double> expansions(24, 0.0);
  constexpr std::uint64_t kDraws = 4000;
  for (std::uint64_t seed = 0; seed < kDraws; ++seed) {
    Random random{seed};
    const Runs drawn = draw(reference, misses, reference.costs, {}, {16.0, 16.0}, random);
    CHECK(cost_of(drawn, reference) <= 16.0);
    for (const Run& run : drawn) expansions[run.feature] += 1.0 / run.inclusion / kDraws;
  }
  for (const double expansion : expansions) CHECK(std::abs(expansion - 1.0) < 0.15);
}

void check_chances() {
  const Estimate first{.value = 1.0, .own_variance = 0.5, .degrees = 1e6};
  const Estimate second{.value = 0.0, .own_variance = 0.5, .degrees = 1e6};
  const std::vector<double> chances = chances_of_best({first, second, Estimate{}}, Random{0}, {});
  CHECK(std::abs(chances[0] - 0.8413) < 0.03);  // Φ(1)
  CHECK(std::isnan(chances[2]));
  CHECK(near(lead(first, second), 1.0, 1e-4));
  // An error that both share cannot change their order.
  const Estimate ahead{.value = 0.1, .terms = {{7, 1.0}}, .degrees = 1e9};
  const Estimate behind{.value = 0.0, .terms = {{7, 1.0}}, .degrees = 1e9};
  CHECK(chances_of_best({ahead, behind}, Random{0}, {})[0] > 0.999);
}

/// The second entity is the first, lowered by 3.
void check_goal(Goal goal) {
  const Example example(40);
  const Settings settings{.goal = goal,
                          .entities = 2,
                          .budget = 36.0,
                          .level = 0.99,
                          .known = std::vector(40, test::kHole)};
  const auto procedure = make_procedure(example.table(), settings, {});
  History history(2);
  for (bool has_asked = true; has_asked;) {
    const History next = procedure->plan(history, {});
    has_asked = !next[0].empty() || !next[1].empty();
    for (std::size_t e = 0; e < 2; ++e) {
      for (Run run : next[e]) {
        run.value = example.value(run.feature) - 3.0 * static_cast<double>(e);
        history[e].push_back(run);
      }
    }
  }
  CHECK(history[0].size() + history[1].size() <= 36);
  const std::vector<Result> results = procedure->results(history, {});
  CHECK(results[0].score.lower < example.truth() && example.truth() < results[0].score.upper);
  CHECK(results[0].p_best > 0.95);
  CHECK(results[1].verdict == (goal == Goal::kGap ? Verdict::kWorse : Verdict::kNone));
}

}  // namespace

int main() {
  check_quantiles();
  check_posterior(12);
  check_posterior(130);
  check_draws();
  check_chances();
  for (const Goal goal : {Goal::kScore, Goal::kBest, Goal::kGap}) check_goal(goal);
}
