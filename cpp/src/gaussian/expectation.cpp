#include "gaussian/expectation.hpp"

#include <algorithm>
#include <tuple>

#include "linalg/mirror.hpp"
#include "support/parallel.hpp"
#include "support/random.hpp"
#include "support/row_split.hpp"

namespace skillinfer {
namespace {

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

}  // namespace

Expectation::Expectation(const Standardised& table, const Execution& execution)
    : table_(table), execution_(execution) {
  const auto size = static_cast<Index>(table.cols());
  complete_ = {Eigen::VectorXd::Zero(size), Eigen::MatrixXd::Zero(size, size)};
  GramSum complete(table.cols());
  RowSplit split;
  std::vector<Row> rows;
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
      for (const auto j : split.hidden()) pattern += mix_bits(static_cast<unsigned>(j) + 1);
      rows.push_back({i, split.hidden().size(), pattern});
    }
  }
  complete.move_into(cells_of(complete_.second), execution);
  std::sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) {
    return std::tie(a.n_hidden, a.pattern, a.index) < std::tie(b.n_hidden, b.pattern, b.index);
  });
  n_incomplete_ = rows.size();
  choose_forms(rows);
  share_out(rows);
}

// A row takes the form with the smaller block, except that a dense row's outer product costs about
// as much as three more features. No row is dense unless that repays inverting the covariance.
void Expectation::choose_forms(std::span<const Row> rows) {
  const std::size_t cols = table_.cols();
  const auto cube = [](std::size_t n) { return std::pow(static_cast<double>(n), 3); };
  dense_below_ = std::max<std::size_t>(cols / 2, 1) - 1;
  double saved = 0.0;
  for (const Row& row : rows) {
    if (is_dense(row.n_hidden)) saved += cube(cols - row.n_hidden) - cube(row.n_hidden);
  }
  if (saved < 0.7 * cube(cols)) dense_below_ = 0;
  for (const Row& row : rows) n_sparse_ += is_dense(row.n_hidden) ? 0 : 1;
}

// Each part takes a run of the sorted rows, and all take about the same work.
void Expectation::share_out(std::span<const Row> rows) {
  const std::size_t cols = table_.cols();
  const auto block_of = [&](const Row& row) {
    return is_dense(row.n_hidden) ? row.n_hidden : cols - row.n_hidden;
  };
  const auto operations = [&](const Row& row) {
    const std::size_t block = block_of(row);
    return block * block * (block + 32) + 8 * cols * (block + 16);
  };
  std::size_t total = 0;
  for (const Row& row : rows) total += operations(row);
  parts_.resize(count_parts(rows.size(), 2 * cols, 2 * total), Part(cols));

  RowSplit split;
  std::vector<double> values(cols);
  std::size_t done = 0;
  for (std::size_t i = 0, first = 0, end = 0; i < rows.size(); ++i) {
    if (i % 1024 == 0) poll(execution_);
    if (i == end) first = i;
    while (end < rows.size() && rows[end].pattern == rows[first].pattern) ++end;
    Part& part = parts_[done / (total / parts_.size() + 1)];
    done += operations(rows[i]);
    // Lanes invert a block anew for each row, which only a small block or a rare pattern can
    // afford.
    const std::size_t block = block_of(rows[i]);
    if (block > LaneRows::kLargest || (block > 12 && (end - first) * block > 100)) {
      part.others.push_back(rows[i].index);
      continue;
    }
    table_.read(rows[i].index, values);
    split.assign(values);
    const bool dense = is_dense(rows[i].n_hidden);
    part.lanes.push(rows[i].index, dense, dense ? split.hidden() : split.observed());
  }
}

// With precision P: the hidden cells have covariance P[H, H]⁻¹ and mean μ[H] − P[H, H]⁻¹ P[H, O] r.
void Expectation::Part::add_dense(const StepModel& model, ConstMatrix inverse,
                                  const Execution& execution) {
  const Eigen::VectorXd& mean = model.mean;
  const Indices hidden = split.hidden();
  const Index count = std::ssize(hidden);
  Eigen::Map<Eigen::VectorXd> row(sums.filled.row().data(), mean.size());
  residual = row - mean;
  for (const Index j : hidden) residual[j] = 0.0;
  for (std::size_t a = 0; a < hidden.size(); ++a) {
    solved.data()[a] =
        head_of_row(model.precision, static_cast<std::size_t>(hidden[a]), mean.size())
            .dot(residual);
  }
  for (std::size_t a = 0; a < hidden.size(); ++a) {
    row[hidden[a]] = mean[hidden[a]] - head_of_row(inverse, a, count).dot(solved.head(count));
    double* column = sums.dense.second.col(hidden[a]).data();
    for (std::size_t b = 0; b <= a; ++b) column[hidden[b]] += inverse(a, b);
  }
  sums.dense.first += row;
  sums.filled.add(execution);
}

void Expectation::Part::add_sparse(const StepModel& model, ConstMatrix inverse) {
  const Indices observed = split.observed();
  const Index count = std::ssize(observed);
  for (std::size_t a = 0; a < observed.size(); ++a) {
    residual.data()[a] =
        sums.filled.row()[static_cast<std::size_t>(observed[a])] - model.mean[observed[a]];
  }
  double* alpha = solved.data();
  for (std::size_t a = 0; a < observed.size(); ++a) {
    alpha[a] = head_of_row(inverse, a, count).dot(residual.head(count));
    sums.sparse.first[observed[a]] += alpha[a];
    double* column = sums.sparse.second.col(observed[a]).data();
    for (std::size_t b = 0; b <= a; ++b) column[observed[b]] += alpha[a] * alpha[b] - inverse(a, b);
  }
}

void Expectation::add_rows(Part& part, const StepModel& model, const Execution& execution) const {
  const Index cols = model.mean.size();
  const auto clear = [cols](Moments& moments) {
    moments.first.setZero(cols);
    moments.second.setZero(cols, cols);
  };
  if (dense_below_ > 0) clear(part.sums.dense);
  if (n_sparse_ > 0) clear(part.sums.sparse);
  part.lanes.add_to(part.sums, table_, model, execution);

  part.residual.resize(cols);
  part.solved.resize(cols);
  part.factored.clear();
  ConstMatrix inverse;
  std::size_t done = 0;
  for (const std::size_t row : part.others) {
    if (++done % 32 == 0) poll(execution);
    table_.read(row, part.sums.filled.row());
    part.split.assign(part.sums.filled.row());
    const bool dense = is_dense(part.split.hidden().size());
    const Indices observed = part.split.observed();
    if (!std::equal(observed.begin(), observed.end(), part.factored.begin(), part.factored.end())) {
      part.cholesky.factor(dense ? model.precision : model.covariance,
                           dense ? part.split.hidden() : observed, {}, execution);
      inverse = part.cholesky.invert(execution);
      part.factored.assign(observed.begin(), observed.end());
    }
    if (dense) {
      part.add_dense(model, inverse, execution);
    } else {
      part.add_sparse(model, inverse);
    }
  }
  part.sums.filled.flush(execution);
}

// Over the n sparse rows, E[z − μ] sums to Σ g, and E[(z − μ)(z − μ)ᵀ] to n Σ + Σ G Σ.
void Expectation::add_sparse_sums(const StepModel& model, Moments& moments) {
  Moments& sparse = parts_.front().sums.sparse;
  for (const Part& part : std::span(parts_).subspan(1)) {
    sparse.first += part.sums.sparse.first;
    sparse.second += part.sums.sparse.second;
  }
  mirror_upper(sparse.second);
  const auto n = static_cast<double>(n_sparse_);
  const auto covariance = as_eigen(model.covariance).transpose();
  const Eigen::VectorXd shift = covariance * sparse.first;
  const Eigen::VectorXd sum = n * model.mean + shift;
  moments.first += sum;
  sandwich_.assign(model.covariance, view(sparse.second), execution_);
  for (Index j = 0; j < sum.size(); ++j) {
    const auto product = head_of_row(sandwich_.lower(), static_cast<std::size_t>(j), j + 1);
    moments.second.col(j).head(j + 1) += n * covariance.col(j).head(j + 1) + product +
                                         model.mean[j] * sum.head(j + 1) +
                                         shift[j] * model.mean.head(j + 1);
  }
}

bool Expectation::compute(const Eigen::VectorXd& mean, const Eigen::MatrixXd& covariance,
                          Moments& moments) {
  whole_.factor_leading(view(covariance), table_.cols(), {}, execution_);
  if (!whole_.is_definite()) return false;
  const StepModel model{mean, view(covariance),
                        dense_below_ > 0 ? whole_.invert(execution_) : ConstMatrix{}};
  run_tasks(parts_.size(), execution_, [&]() -> Task {
    return
        [&](std::size_t index, const Execution& inner) { add_rows(parts_[index], model, inner); };
  });

  moments = complete_;
  if (dense_below_ > 0) {
    // A Gram sum needs a symmetric matrix to add to, so all of those come before any triangle.
    for (Part& part : parts_) part.sums.filled.move_into(cells_of(moments.second), execution_);
    for (const Part& part : parts_) {
      moments.first += part.sums.dense.first;
      moments.second += part.sums.dense.second;
    }
  }
  if (n_sparse_ > 0) add_sparse_sums(model, moments);
  return true;
}

}  // namespace skillinfer
