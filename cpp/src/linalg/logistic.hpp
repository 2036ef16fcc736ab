// Logistic regression on a few terms: chance = 1 / (1 + exp(−slopes · terms)).
#pragma once

#include <Eigen/Cholesky>
#include <cmath>
#include <span>

namespace skillinfer {

template <int Size>
using LogisticTerms = Eigen::Matrix<double, Size, 1>;

template <int Size>
double logistic_chance(const LogisticTerms<Size>& slopes, const LogisticTerms<Size>& terms) {
  return 1.0 / (1.0 + std::exp(-slopes.dot(terms)));
}

/// The slopes for the chance of being among `positives`, after so many of Newton's steps from 0.
template <int Size>
LogisticTerms<Size> fit_logistic(std::span<const LogisticTerms<Size>> negatives,
                                 std::span<const LogisticTerms<Size>> positives, int steps) {
  // Keeps the slopes finite when the terms tell the two kinds apart without fail.
  constexpr double kRidge = 0.1;
  using Information = Eigen::Matrix<double, Size, Size>;
  LogisticTerms<Size> slopes = LogisticTerms<Size>::Zero();
  for (int step = 0; step < steps; ++step) {
    Information information = kRidge * Information::Identity();
    LogisticTerms<Size> score = -kRidge * slopes;
    for (const bool is_positive : {false, true}) {
      for (const LogisticTerms<Size>& terms : is_positive ? positives : negatives) {
        const double chance = logistic_chance(slopes, terms);
        score += ((is_positive ? 1.0 : 0.0) - chance) * terms;
        information += chance * (1.0 - chance) * terms * terms.transpose();
      }
    }
    slopes += information.llt().solve(score);
  }
  return slopes;
}

}  // namespace skillinfer
