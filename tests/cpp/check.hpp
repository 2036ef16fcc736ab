// Checks, generated tables and a plain reference for the C++ tests.
#pragma once

#include <cmath>
#include <cstdlib>
#include <iostream>
#include <limits>
#include <random>
#include <skillinfer/gaussian.hpp>
#include <vector>

#define CHECK(...) test::check((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

namespace test {

inline constexpr double kHole = std::numeric_limits<double>::quiet_NaN();

inline void check(bool holds, const char* text, const char* file, int line) {
  if (holds) return;
  std::cerr << file << ":" << line << ": failed: " << text << "\n";
  std::abort();
}

inline bool near(double a, double b, double tolerance = 1e-9) {
  return std::abs(a - b) <= tolerance * (1.0 + std::abs(b));
}

template <class Error, class Call>
bool throws(Call call) {
  try {
    call();
  } catch (const Error&) {
    return true;
  }
  return false;
}

struct Table {
  Table(std::size_t n_rows, std::size_t n_cols) : rows(n_rows), cols(n_cols), cells(rows * cols) {}
  skillinfer::Matrix view() { return {cells.data(), rows, cols}; }

  std::size_t rows;
  std::size_t cols;
  std::vector<double> cells;
};

/// One common factor plus noise, with this share of holes.
inline Table random_table(std::size_t rows, std::size_t cols, double holes = 0.0) {
  std::mt19937_64 engine(rows * 1000 + cols);
  std::normal_distribution<double> normal;
  std::bernoulli_distribution is_hole(holes);
  Table table(rows, cols);
  for (std::size_t i = 0; i < rows; ++i) {
    const double factor = normal(engine);
    for (std::size_t j = 0; j < cols; ++j) {
      const double value = 5.0 + factor * static_cast<double>(1 + j % 3) + normal(engine);
      table.view()(i, j) = is_hole(engine) ? kHole : value;
    }
  }
  return table;
}

/// The textbook update, one observation at a time.
inline skillinfer::Gaussian posterior(skillinfer::Gaussian state, std::span<const double> row,
                                      std::span<const double> noise) {
  const std::size_t size = row.size();
  for (std::size_t seen = 0; seen < size; ++seen) {
    if (std::isnan(row[seen])) continue;
    const std::vector column(&state.covariance[seen * size], &state.covariance[seen * size] + size);
    const double total = column[seen] + noise[seen] * noise[seen];
    const double surprise = row[seen] - state.mean[seen];
    for (std::size_t i = 0; i < size; ++i) {
      state.mean[i] += column[i] * surprise / total;
      for (std::size_t j = 0; j < size; ++j)
        state.covariance[i * size + j] -= column[i] * column[j] / total;
    }
  }
  return state;
}

/// Whether a mean and a std are that Gaussian's.
inline bool agrees(std::span<const double> mean, std::span<const double> std,
                   const skillinfer::Gaussian& expected) {
  for (std::size_t j = 0; j < mean.size(); ++j) {
    const double variance = expected.covariance[j * mean.size() + j] * expected.inflation[j];
    if (!near(mean[j], expected.mean[j]) || !near(std[j] * std[j], variance)) return false;
  }
  return true;
}

}  // namespace test
