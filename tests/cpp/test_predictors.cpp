// Each of adaptive's base predictors against the formula in its header, written with plain loops.
#include <algorithm>

#include "adaptive/gain.hpp"
#include "adaptive/predictors/averages.hpp"
#include "adaptive/predictors/mixture.hpp"
#include "adaptive/predictors/posterior.hpp"
#include "adaptive/predictors/ridge.hpp"
#include "adaptive/predictors/vote.hpp"
#include "check.hpp"
#include "support/draws.hpp"

using namespace skillinfer;
using namespace skillinfer::adaptive;

namespace {

constexpr double kLeastDistance = 1e-4;

struct Moments {
  RowArray mean;
  RowMatrix covariance;
};

/// The rows' mean and covariance, with a weight for each row.
Moments moments(const RowMatrix& rows, const RowArray& weights) {
  const Index size = rows.cols();
  Moments result{RowArray::Zero(size), RowMatrix::Zero(size, size)};
  const double total = weights.sum();
  for (Index i = 0; i < rows.rows(); ++i) {
    for (Index j = 0; j < size; ++j) result.mean[j] += weights[i] / total * rows(i, j);
  }
  for (Index i = 0; i < rows.rows(); ++i) {
    for (Index a = 0; a < size; ++a) {
      for (Index b = 0; b < size; ++b) {
        result.covariance(a, b) +=
            weights[i] / total * (rows(i, a) - result.mean[a]) * (rows(i, b) - result.mean[b]);
      }
    }
  }
  return result;
}

/// (S[O, O] + diag(added[O]))⁻¹ right[O, :] in the rows O, and 0 in the others, by Gauss-Jordan.
RowMatrix solve(RowMatrix s, const RowArray& added, const std::vector<Index>& observed,
                const RowMatrix& right) {
  RowMatrix result = RowMatrix::Zero(right.rows(), right.cols());
  for (const Index o : observed) {
    s(o, o) += added[o];
    for (Index j = 0; j < right.cols(); ++j) result(o, j) = right(o, j);
  }
  for (const Index pivot : observed) {
    for (const Index o : observed) {
      const double factor = (s(o, pivot) - (o == pivot ? 1.0 : 0.0)) / s(pivot, pivot);
      for (const Index j : observed) s(o, j) -= factor * s(pivot, j);
      for (Index j = 0; j < right.cols(); ++j) result(o, j) -= factor * result(pivot, j);
    }
  }
  return result;
}

/// By default, to what single precision leaves of a value near 1.
bool agree(const RowArray& actual, const RowArray& expected, double tolerance = 3e-6) {
  return std::equal(actual.begin(), actual.end(), expected.begin(), expected.end(),
                    [&](double a, double b) { return test::near(a, b, tolerance); });
}

ImputedTable with_gaussian(const RowMatrix& rows) {
  Moments gaussian = moments(rows, RowArray::Ones(rows.rows()));
  gaussian.covariance.diagonal().array() += 1e-3;  // definite even with few rows
  return {gaussian.mean, gaussian.covariance, rows};
}

/// A table of values mostly within 0 to 1, and a further row of it as the query.
struct Case {
  /// Every `stride`-th feature is observed, each with its own noise, up to `most_noise`.
  Case(std::size_t n_rows, std::size_t n_cols, Index stride, double most_noise)
      : size(static_cast<Index>(n_cols)), row(RowArray::Constant(size, test::kHole)), noise(size) {
    const RowMatrix all = as_eigen(test::random_table(n_rows + 1, n_cols).view()) / 10.0;
    table = with_gaussian(all.topRows(all.rows() - 1));
    for (Index j = 0; j < size; ++j) noise[j] = most_noise / static_cast<double>(1 + j % 4);
    for (Index j = 1; j < size; j += stride) {
      observed.push_back(j);
      row[j] = all(all.rows() - 1, j);
    }
    observation.assign(row, noise);
    centred = CentredTable(table);
    given.assign(observation, table.mean);
    for (std::size_t i = 0; i < n_rows; ++i) {
      double sum = 0.0;
      for (const Index o : observed)
        sum += std::pow(row[o] - table.rows(static_cast<Index>(i), o), 2);
      neighbours.push_back({kLeastDistance + sum / n_observed(), i});
    }
    std::sort(neighbours.begin(), neighbours.end());
    neighbours.resize(std::min<std::size_t>(n_rows, 37));
  }

  [[nodiscard]] double n_observed() const { return static_cast<double>(observed.size()); }

  /// A weight for each row of the table, from its squared distance; 0 after `count` neighbours.
  template <class Weight>
  [[nodiscard]] RowArray weights(std::size_t count, Weight weight_at) const {
    RowArray result = RowArray::Zero(table.rows.rows());
    for (std::size_t i = 0; i < std::min(count, neighbours.size()); ++i)
      result[static_cast<Index>(neighbours[i].row)] = weight_at(neighbours[i].squared_distance);
    return result / result.sum();
  }

  /// centre + S[:, O] (S[O, O] + R + ridge I)⁻¹ (y − centre[O])
  [[nodiscard]] RowArray regress(const RowArray& centre, const RowMatrix& s, double ridge) const {
    const RowMatrix slopes = solve(s, noise.square() + ridge, observed, s);
    RowArray mean = centre;
    for (const Index o : observed) {
      for (Index j = 0; j < size; ++j) mean[j] += slopes(o, j) * (row[o] - centre[o]);
    }
    return mean;
  }

  Index size;
  RowArray row;
  RowArray noise;
  std::vector<Index> observed;
  ImputedTable table;
  Observation observation;
  CentredTable centred;
  CentredObservation given;
  std::vector<Neighbour> neighbours;
};

/// Shared by all the checks, so that what an earlier call left behind would show.
struct Buffers {
  /// Returns the squared Mahalanobis distance.
  double run_posterior(const Case& c, const Observation& observation) {
    CentredObservation given;
    given.assign(observation, c.table.mean);
    posterior.solve(c.centred, given, scratch, variance, propagated_noise, {});
    return posterior.predict(c.centred, observation, given, scratch, mean);
  }

  Scratch scratch;
  Posterior posterior;
  RowArray mean;
  RowArray variance;
  RowArray propagated_noise;
};

void check_posterior(const Case& c, Buffers& out) {
  const RowMatrix& sigma = c.table.covariance;
  const RowMatrix slopes = solve(sigma, c.noise.square(), c.observed, sigma);
  RowArray variance(c.size);
  RowArray propagated = RowArray::Zero(c.size);
  for (Index j = 0; j < c.size; ++j) {
    variance[j] = sigma(j, j);
    for (const Index o : c.observed) {
      variance[j] -= slopes(o, j) * sigma(o, j);
      propagated[j] += std::pow(slopes(o, j) * c.noise[o], 2);
    }
  }
  const auto check_results = [&](double tolerance) {
    CHECK(agree(out.mean, c.regress(c.table.mean, sigma, 0.0), tolerance));
    CHECK(agree(out.variance, variance, tolerance));
    CHECK((out.variance > 0.0).all());  // its logarithm is taken, even for an exact observation
    CHECK(agree(out.propagated_noise, propagated, tolerance));
  };
  const RowMatrix gaps = (c.row - c.table.mean).transpose();
  const RowMatrix alpha = solve(sigma, c.noise.square(), c.observed, gaps);
  double distance = 0.0;
  for (const Index o : c.observed) distance += gaps(o, 0) * alpha(o, 0);
  CHECK(test::near(out.run_posterior(c, c.observation), distance, 1e-4));
  check_results(3e-6);

  Cholesky cholesky;
  Gain gain;
  gain.solve(sigma, c.observation.features(), c.noise, cholesky, {});
  gaussian_posterior(c.table, c.observation, gain, out.mean, out.variance, out.propagated_noise);
  check_results(1e-9);
}

void check_posterior_without_observations(const Case& c, Buffers& out) {
  Observation nothing;
  nothing.assign(RowArray::Constant(c.size, test::kHole), c.noise);
  CHECK(out.run_posterior(c, nothing) == 0.0);
  CHECK(agree(out.mean, c.table.mean));
  CHECK(agree(out.variance, c.table.covariance.diagonal().transpose()));
}

RowArray ridge_weights(const Case& c) {
  return c.weights(c.neighbours.size(), [](double d) { return 1.0 / (d * d); });
}

RowArray ridge_mean(const Case& c, const Moments& local, double share, double penalty) {
  double trace = 0.0;
  for (const Index o : c.observed) trace += local.covariance(o, o);
  return c.regress(local.mean, local.covariance + share * c.table.covariance,
                   penalty * trace / c.n_observed() + 1e-10);
}

void check_near_ridge(const Case& c, Buffers& out) {
  const RowArray weights = ridge_weights(c);
  const Moments local = moments(c.table.rows, weights);
  near_ridge(c.centred, c.neighbours, c.given, out.scratch, out.mean, out.variance, {});
  CHECK(agree(out.mean, ridge_mean(c, local, 0.0, std::sqrt(20.0 * weights.square().sum()))));
  CHECK(agree(out.variance, local.covariance.diagonal().transpose()));
}

void check_wide_ridge(const Case& c, Buffers& out) {
  wide_ridge(c.centred, c.neighbours, c.given, out.scratch, out.mean, {});
  CHECK(agree(out.mean, ridge_mean(c, moments(c.table.rows, ridge_weights(c)), 0.3, 0.3)));
}

// Some of a case's values lie beyond these.
constexpr double kLower = 0.1;
constexpr double kUpper = 0.9;
constexpr double kSpan = kUpper - kLower;

double share_of(double value) { return std::clamp((value - kLower) / kSpan, 0.0, 1.0); }
double logit_of(double value) {
  return std::log((share_of(value) + 0.01) / (1.01 - share_of(value)));
}

/// With bounds, two features in three have them. With holes, one cell in five was filled.
void check_vote(const Case& c, bool has_holes, bool has_bounds, Buffers& out) {
  const auto is_warped = [&](Index j) { return has_bounds && j % 3 != 0; };
  const auto is_real = [&](Index i, Index j) { return !has_holes || (i + 2 * j) % 5 != 0; };
  RowMatrix rows = c.table.rows;
  RowArray y = c.row;
  RowArray noise = c.noise;
  for (Index j = 0; j < c.size; ++j) {
    if (!is_warped(j)) continue;
    for (Index i = 0; i < rows.rows(); ++i) rows(i, j) = logit_of(rows(i, j));
    noise[j] *= 1.02 / ((share_of(y[j]) + 0.01) * (1.01 - share_of(y[j])) * kSpan);
    y[j] = logit_of(y[j]);
  }
  const ImputedTable table = with_gaussian(rows);
  const RowMatrix& sigma = table.covariance;
  const RowMatrix slopes = solve(sigma, noise.square(), c.observed, sigma);

  RowArray mean(c.size);
  RowArray variance(c.size);
  for (Index j = 0; j < c.size; ++j) {
    RowMatrix votes = RowMatrix::Zero(rows.rows(), 1);
    RowArray weights = RowArray::Zero(rows.rows());
    for (const Neighbour& neighbour : c.neighbours) {
      const auto i = static_cast<Index>(neighbour.row);
      votes(i, 0) = rows(i, j);
      double distance = 0.0;
      double total = 0.0;
      for (const Index o : c.observed) {
        const double gap = y[o] - rows(i, o);
        const double relevance = slopes(o, j) * slopes(o, j) * sigma(o, o);
        votes(i, 0) += 0.65 * slopes(o, j) * gap;
        distance += relevance * (gap * gap + noise[o] * noise[o]) / sigma(o, o);
        total += relevance;
      }
      weights[i] = (is_real(i, j) ? 1.0 : 0.02) / std::pow(distance / total + 0.02, 2);
    }
    const Moments result = moments(votes, weights);
    mean[j] = result.mean[0];
    variance[j] = result.covariance(0, 0);
    if (!is_warped(j)) continue;
    const double u = 1.0 / (1.0 + std::exp(-mean[j]));
    mean[j] = kLower + kSpan * (1.02 * u - 0.01);
    variance[j] *= std::pow(kSpan * u * (1.0 - u), 2);
  }

  std::vector<bool> warped(static_cast<std::size_t>(c.size));
  for (Index j = 0; j < c.size; ++j) warped.begin()[j] = is_warped(j);
  const Logit logit(RowArray::Constant(c.size, kLower), RowArray::Constant(c.size, kUpper), warped);
  std::vector<std::uint8_t> real;
  for (Index cell = 0; has_holes && cell < rows.size(); ++cell)
    real.push_back(is_real(cell / c.size, cell % c.size) ? 1 : 0);
  const CentredTable centred(table);
  const Block trust = trust_in_cells(real, view_of(rows).cols);
  out.run_posterior(c, c.observation);
  vote({centred, trust, logit}, c.neighbours, c.observation, c.given, out.posterior.slopes(),
       out.scratch, out.mean, out.variance, {});
  const RowMatrix warped_rows = logit.warp(c.table.rows);
  for (Index i = 0; i < rows.rows(); ++i) CHECK(agree(warped_rows.row(i), rows.row(i), 1e-5));
  CHECK(agree(out.mean, mean, 1e-4));
  CHECK(agree(out.variance, variance, 1e-4));
}

/// Two steps of Lloyd's algorithm. Each part is returned as its rows' indicator.
std::vector<RowArray> partition(const RowMatrix& rows, std::uint64_t seed) {
  const Index n = rows.rows();
  std::vector<std::int64_t> order(static_cast<std::size_t>(n));
  draw_permutation({seed, 0}, order);
  order.resize(static_cast<std::size_t>(std::min(n, std::clamp<Index>(n / 15, 3, 48))));
  std::vector<RowArray> centres(order.size());
  for (std::size_t a = 0; a < order.size(); ++a) centres[a] = rows.row(order[a]);
  std::vector<RowArray> parts;
  for (int step = 0; step < 2; ++step) {
    parts.assign(centres.size(), RowArray::Zero(n));
    for (Index i = 0; i < n; ++i) {
      const auto distance = [&](std::size_t a) {
        return (rows.row(i).array() - centres[a]).square().sum();
      };
      std::size_t best = 0;
      for (std::size_t a = 1; a < centres.size(); ++a)
        best = distance(a) < distance(best) ? a : best;
      parts[best][i] = 1.0;
    }
    for (std::size_t a = 0; a < centres.size(); ++a) {
      if (parts[a].sum() > 0.0) centres[a] = moments(rows, parts[a]).mean;
    }
  }
  std::erase_if(parts, [](const RowArray& part) { return part.sum() == 0.0; });
  return parts;
}

void check_mixture(const Case& c, Buffers& out) {
  const RowMatrix& rows = c.table.rows;
  const auto n = static_cast<double>(rows.rows());
  std::vector<RowArray> parts = partition(rows, 0);
  for (const RowArray& part : partition(rows, 1)) parts.push_back(part);
  RowMatrix within = RowMatrix::Zero(c.size, c.size);
  for (const RowArray& part : parts)
    within += part.sum() / (2.0 * n) * moments(rows, part).covariance;
  for (Index a = 0; a < c.size; ++a) {
    for (Index b = 0; b < c.size; ++b) {
      within(a, b) =
          a == b ? within(a, b) + 1e-6 : within(a, b) * n / (n + static_cast<double>(c.size));
    }
  }

  const RowMatrix precision =
      solve(within, c.noise.square(), c.observed, RowMatrix::Identity(c.size, c.size));
  RowMatrix posteriors(std::ssize(parts), c.size);
  RowArray logs(posteriors.rows());
  for (Index a = 0; a < logs.size(); ++a) {
    const RowArray& part = parts.begin()[a];
    const RowArray centre = moments(rows, part).mean;
    posteriors.row(a) = c.regress(centre, within, 0.0);
    logs[a] = std::log(part.sum());
    for (const Index o : c.observed) {
      for (const Index q : c.observed)
        logs[a] -= 0.5 * (c.row[o] - centre[o]) * precision(o, q) * (c.row[q] - centre[q]);
    }
  }
  const Mixture mixture(c.centred.rows, as_tiles(c.centred, {}, {}), {});
  mixture.predict(c.centred, c.given, out.scratch, out.mean, {});
  CHECK(agree(out.mean, moments(posteriors, (logs - logs.maxCoeff()).exp()).mean));
}

void check_nearest_ten(const Case& c, Buffers& out) {
  const RowArray weights =
      c.weights(10, [](double d) { return 1.0 / std::sqrt(d - kLeastDistance); });
  nearest_ten(c.centred, c.neighbours, kLeastDistance, out.scratch, out.mean);
  CHECK(agree(out.mean, moments(c.table.rows, weights).mean));
}

void check_likelihood_average(const Case& c, Buffers& out) {
  constexpr double kNoiseDistance = 0.05;
  const RowArray weights = c.weights(c.neighbours.size(), [&](double d) {
    return std::exp(-c.n_observed() * d / (2.0 * kNoiseDistance));
  });
  likelihood_average(c.centred, c.neighbours, c.observed.size(), kNoiseDistance, out.scratch,
                     out.mean);
  CHECK(agree(out.mean, moments(c.table.rows, weights).mean));
}

/// Without noise, a row that matches the query exactly is the answer of both averages.
void check_exact_twin(Buffers& out) {
  Case c(50, 9, 2, 0.0);
  c.neighbours.front().squared_distance = kLeastDistance;
  const RowArray twin = c.table.rows.row(row_of(c.neighbours.front()));
  likelihood_average(c.centred, c.neighbours, c.observed.size(), 0.0, out.scratch, out.mean);
  CHECK(agree(out.mean, twin));
  nearest_ten(c.centred, c.neighbours, kLeastDistance, out.scratch, out.mean);
  CHECK(((out.mean - twin).abs() < 1e-4).all());
}

}  // namespace

int main() {
  Buffers out;
  const auto check_all = [&](const Case& c) {
    check_posterior(c, out);
    check_posterior_without_observations(c, out);
    check_near_ridge(c, out);
    check_wide_ridge(c, out);
    for (const bool has_holes : {false, true}) {
      for (const bool has_bounds : {false, true}) check_vote(c, has_holes, has_bounds, out);
    }
    check_mixture(c, out);
    check_nearest_ten(c, out);
    check_likelihood_average(c, out);
  };
  // Sizes on both sides of a register; one observed feature; fewer rows than ten, or than features.
  check_all(Case(120, 31, 2, 0.1));
  check_all(Case(150, 70, 2, 0.1));
  check_all(Case(60, 7, 7, 0.05));
  check_all(Case(200, 13, 3, 0.0));
  check_all(Case(6, 10, 2, 0.02));
  check_all(Case(800, 5, 2, 0.3));
  check_exact_twin(out);
}
