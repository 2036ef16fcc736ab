#include "gaussian/expectation.hpp"

#include <algorithm>
#include <numeric>

#include "support/parallel.hpp"
#include "support/random.hpp"
#include "support/row_split.hpp"

namespace skillinfer {
namespace {

bool is_dense(const RowSplit& split) { return split.hidden().size() < split.observed().size(); }

ConstMatrix view(const Eigen::MatrixXd& symmetric) {
  const auto size = static_cast<std::size_t>(symmetric.rows());
  return {symmetric.data(), size, size};
}

Eigen::Map<const Eigen::VectorXd> head_of_row(ConstMatrix matrix, std::size_t row, Index size) {
  return {matrix.row(row).data(), size};
}

std::span<double> cells_of(Eigen::MatrixXd& matrix) {
  return {matrix.data(), static_cast<std::size_t>(matrix.size())};
}

/// Σ G Σ, where only the upper triangle of G is filled.
Eigen::MatrixXd sandwich(const Eigen::MatrixXd& sigma, const Eigen::MatrixXd& upper,
                         const Execution& execution) {
  const Eigen::MatrixXd middle = upper.selfadjointView<Eigen::Upper>();
  Eigen::MatrixXd product(sigma.rows(), sigma.cols());
  const auto size = static_cast<std::size_t>(sigma.rows());
  const std::size_t block = size <= 200 ? size : 4 * kPanel;
  for_blocks(size, block, execution, [&](std::size_t begin, std::size_t end) {
    const auto first = static_cast<Index>(begin);
    const auto count = static_cast<Index>(end - begin);
    RowMatrix half;
    RowMatrix whole = sigma.middleCols(first, count);
    multiply_transposed(view(middle), view_of(whole), half);
    multiply_transposed(view_of(half), view(sigma), whole);
    product.middleCols(first, count) = whole.transpose();
  });
  return product;
}

}  // namespace

Expectation::Expectation(const Standardised& table, const Execution& execution)
    : table_(table), execution_(execution), all_(table.cols()) {
  std::iota(all_.begin(), all_.end(), 0);
  const auto size = static_cast<Index>(table.cols());
  complete_ = {Eigen::VectorXd::Zero(size), Eigen::MatrixXd::Zero(size, size)};
  GramSum complete(table.cols());
  RowSplit split;
  std::vector<std::pair<std::uint64_t, std::size_t>> by_pattern;
  std::size_t operations = 0;
  for (std::size_t i = 0; i < table.rows(); ++i) {
    if (i % 1024 == 0) poll(execution);
    table.read(i, complete.row());
    split.assign(complete.row());
    if (split.hidden().empty()) {
      complete_.first += Eigen::Map<const Eigen::VectorXd>(complete.row().data(), size);
      complete.add(execution);
      ++n_complete_;
    } else if (!split.observed().empty()) {
      std::uint64_t pattern = 0;
      for (const auto j : split.hidden())
        pattern = mix_bits(pattern + static_cast<unsigned>(j) + 1);
      by_pattern.emplace_back(pattern, i);
      has_dense_rows_ |= is_dense(split);
      const std::size_t block = std::min(split.hidden().size(), split.observed().size());
      operations += block * block * (block + 32) + 8 * table.cols() * (block + 16);
    }
  }
  complete.move_into(cells_of(complete_.second), execution);
  std::sort(by_pattern.begin(), by_pattern.end());
  for (const auto& entry : by_pattern) incomplete_.push_back(entry.second);
  parts_.resize(count_parts(incomplete_.size(), 2 * table.cols(), 4 * operations),
                Part(table.cols()));
}

void Expectation::Part::reset(Index cols) {
  for (Moments* moments : {&dense, &sparse}) {
    moments->first.setZero(cols);
    moments->second.setZero(cols, cols);
  }
  residual.resize(cols);
  solved.resize(cols);
  factored.clear();
  n_sparse = 0;
}

// With precision P: the hidden cells have covariance P[H, H]⁻¹ and mean μ[H] − P[H, H]⁻¹ P[H, O] r.
void Expectation::Part::add_dense(ConstMatrix precision, ConstMatrix inverse,
                                  const Eigen::VectorXd& mean, const Execution& execution) {
  const Indices hidden = split.hidden();
  const Index count = std::ssize(hidden);
  Eigen::Map<Eigen::VectorXd> row(filled.row().data(), mean.size());
  residual = row - mean;
  for (const Index j : hidden) residual[j] = 0.0;
  for (std::size_t a = 0; a < hidden.size(); ++a) {
    solved.data()[a] =
        head_of_row(precision, static_cast<std::size_t>(hidden[a]), mean.size()).dot(residual);
  }
  for (std::size_t a = 0; a < hidden.size(); ++a) {
    row[hidden[a]] = mean[hidden[a]] - head_of_row(inverse, a, count).dot(solved.head(count));
    double* column = dense.second.col(hidden[a]).data();
    for (std::size_t b = 0; b <= a; ++b) column[hidden[b]] += inverse(a, b);
  }
  dense.first += row;
  filled.add(execution);
}

void Expectation::Part::add_sparse(ConstMatrix inverse, const Eigen::VectorXd& mean) {
  const Indices observed = split.observed();
  const Index count = std::ssize(observed);
  for (std::size_t a = 0; a < observed.size(); ++a) {
    residual.data()[a] = filled.row()[static_cast<std::size_t>(observed[a])] - mean[observed[a]];
  }
  double* alpha = solved.data();
  for (std::size_t a = 0; a < observed.size(); ++a) {
    alpha[a] = head_of_row(inverse, a, count).dot(residual.head(count));
    sparse.first[observed[a]] += alpha[a];
    double* column = sparse.second.col(observed[a]).data();
    for (std::size_t b = 0; b <= a; ++b) column[observed[b]] += alpha[a] * alpha[b] - inverse(a, b);
  }
  ++n_sparse;
}

void Expectation::add_rows(Part& part, std::span<const std::size_t> rows,
                           const Eigen::VectorXd& mean, ConstMatrix covariance,
                           ConstMatrix precision, const Execution& execution) const {
  part.reset(mean.size());
  ConstMatrix inverse;
  std::size_t done = 0;
  for (const std::size_t row : rows) {
    if (++done % 32 == 0) poll(execution);
    table_.read(row, part.filled.row());
    part.split.assign(part.filled.row());
    const bool dense = is_dense(part.split);
    const Indices observed = part.split.observed();
    if (!std::equal(observed.begin(), observed.end(), part.factored.begin(), part.factored.end())) {
      part.cholesky.factor(dense ? precision : covariance, dense ? part.split.hidden() : observed,
                           {}, execution);
      inverse = part.cholesky.invert(execution);
      part.factored.assign(observed.begin(), observed.end());
    }
    if (dense) {
      part.add_dense(precision, inverse, mean, execution);
    } else {
      part.add_sparse(inverse, mean);
    }
  }
  part.filled.flush(execution);
}

bool Expectation::compute(const Eigen::VectorXd& mean, const Eigen::MatrixXd& covariance,
                          Moments& moments) {
  whole_.factor(view(covariance), all_, {}, execution_);
  if (!whole_.is_definite()) return false;
  const ConstMatrix precision = has_dense_rows_ ? whole_.invert(execution_) : ConstMatrix{};
  run_tasks(parts_.size(), execution_, [&]() -> Task {
    return [&](std::size_t index, const Execution& inner) {
      const std::size_t begin = incomplete_.size() * index / parts_.size();
      const std::size_t end = incomplete_.size() * (index + 1) / parts_.size();
      add_rows(parts_[index], std::span(incomplete_).subspan(begin, end - begin), mean,
               view(covariance), precision, inner);
    };
  });

  moments = complete_;
  Moments& sparse = parts_.front().sparse;
  double n_sparse = 0.0;
  for (Part& part : parts_) {
    part.filled.move_into(cells_of(moments.second), execution_);
    moments.first += part.dense.first;
    moments.second += part.dense.second.selfadjointView<Eigen::Upper>();
    n_sparse += static_cast<double>(part.n_sparse);
    if (&part.sparse == &sparse) continue;
    sparse.first += part.sparse.first;
    sparse.second += part.sparse.second;
  }
  if (n_sparse > 0.0) {
    // Over the sparse rows, E[z − μ] sums to Σ g, and E[(z − μ)(z − μ)ᵀ] to n Σ + Σ G Σ.
    const Eigen::VectorXd shift = covariance.lazyProduct(sparse.first);
    const Eigen::VectorXd sum = n_sparse * mean + shift;
    moments.first += sum;
    moments.second += n_sparse * covariance + sandwich(covariance, sparse.second, execution_) +
                      sum.lazyProduct(mean.transpose()) + mean.lazyProduct(shift.transpose());
  }
  return true;
}

}  // namespace skillinfer
