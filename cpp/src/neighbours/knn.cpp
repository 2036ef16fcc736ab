#include "neighbours/knn.hpp"

#include <algorithm>

#include "linalg/dense.hpp"
#include "support/constants.hpp"
#include "support/parallel.hpp"
#include "support/require.hpp"
#include "support/row_split.hpp"
#include "support/simd.hpp"

namespace skillinfer {
namespace {

/// Inverse distance, except that exact matches take all the weight.
double weight_of(const Neighbour& neighbour, double nearest_squared_distance) {
  if (nearest_squared_distance > 0.0) return 1.0 / std::sqrt(neighbour.squared_distance);
  return neighbour.squared_distance == 0.0 ? 1.0 : 0.0;
}

/// Falls back on the mean, and keeps observed cells. Clamping undoes rounding, and so makes a
/// constant column exact. The restrict qualifier lets the compiler vectorise.
void finish_row(const ColumnSummary& summary, std::span<const double> observed,
                double* __restrict prediction) {
  const double* low = summary.min.data();
  const double* high = summary.max.data();
  const double* mean = summary.mean.data();
  for (std::size_t j = 0; j < observed.size(); ++j) {
    const double least = low[j];
    const double most = high[j];
    const double fallback = mean[j];
    const double given = observed[j];
    double value = prediction[j];
    value = value < least ? least : value;
    value = value > most ? most : value;
    value = std::isnan(value) ? fallback : value;
    prediction[j] = std::isnan(given) ? value : given;
  }
}

void average_rows(ConstMatrix rows, std::span<const Neighbour> nearest, std::span<double> out) {
  Eigen::Map<RowArray> sum(out.data(), std::ssize(out));
  sum.setConstant(nearest.empty() ? kNaN : 0.0);
  double total = 0.0;
  // Two rows to a pass over the sum; an odd one out is paired with no weight.
  for (std::size_t n = 0; n < nearest.size(); n += 2) {
    const Neighbour& other = nearest[std::min(n + 1, nearest.size() - 1)];
    const double first = weight_of(nearest[n], nearest.front().squared_distance);
    const double second =
        n + 1 < nearest.size() ? weight_of(other, nearest.front().squared_distance) : 0.0;
    sum += first * as_eigen(rows.row(nearest[n].row)) + second * as_eigen(rows.row(other.row));
    total += first + second;
  }
  sum /= total;
}

/// The search in a table with holes, where each hidden feature has donors of its own.
class DonorSearch {
 public:
  /// `by_feature` is the table transposed, each row padded with NaN to whole registers.
  DonorSearch(const SearchTable& table, ConstMatrix by_feature, std::size_t k)
      : table_(table), by_feature_(by_feature), k_(k) {}

  void predict(std::span<const double> query, std::span<double> prediction) {
    split_.assign(query);
    measure(query);
    std::fill(prediction.begin(), prediction.end(), kNaN);
    sorted_ = 0;
    for (const std::int32_t feature : split_.hidden()) {
      const auto j = static_cast<std::size_t>(feature);
      if (table_.summary.varies(j)) prediction[j] = average_donors(j);
    }
  }

 private:
  void measure(std::span<const double> query) {
    using namespace simd;
    squares_.assign(by_feature_.cols, 0.0);
    shared_.assign(by_feature_.cols, 0.0);
    for (const std::int32_t feature : split_.observed()) {
      const auto j = static_cast<std::size_t>(feature);
      if (!table_.counts(j)) continue;
      const double* column = by_feature_.row(j).data();
      const Doubles value = broadcast(query[j]);
      const Doubles weight = broadcast(table_.weights[j]);
      double* squares = squares_.data();
      double* shared = shared_.data();
      for (std::size_t i = 0, end = by_feature_.cols; i < end; i += kDoubles) {
        const Doubles gap = pmul(psub(load(column + i), value), weight);
        const Doubles real = pcmp_eq(gap, gap);
        store(squares + i, padd(load(squares + i), pand(pmul(gap, gap), real)));
        store(shared + i, padd(load(shared + i), pand(broadcast(1.0), real)));
      }
    }
    candidates_.resize(table_.rows.rows);
    std::size_t count = 0;
    for (std::size_t i = 0; i < table_.rows.rows; ++i) {
      candidates_[count] = {squares_[i] / shared_[i], i};
      count += shared_[i] > 0.0 ? 1 : 0;
    }
    candidates_.resize(count);
  }

  /// Sorts only as far as the donors are sought.
  const Neighbour& candidate(std::size_t place) {
    if (place >= sorted_) {
      const std::size_t end = std::min(candidates_.size(), std::max(2 * k_, 4 * sorted_));
      Neighbour* first = candidates_.data();
      std::partial_sort(first + sorted_, first + end, first + candidates_.size());
      sorted_ = end;
    }
    return candidates_[place];
  }

  double average_donors(std::size_t feature) {
    const std::size_t wanted =
        std::min(k_, static_cast<std::size_t>(table_.summary.count[feature]));
    double sum = 0.0;
    double total = 0.0;
    double nearest = 0.0;
    for (std::size_t place = 0, found = 0; found < wanted && place < candidates_.size(); ++place) {
      const Neighbour& donor = candidate(place);
      const double value = by_feature_(feature, donor.row);
      if (std::isnan(value)) continue;
      if (found++ == 0) nearest = donor.squared_distance;
      const double weight = weight_of(donor, nearest);
      sum += weight * value;
      total += weight;
    }
    return total > 0.0 ? sum / total : kNaN;
  }

  const SearchTable& table_;
  ConstMatrix by_feature_;
  std::size_t k_;
  RowSplit split_;
  std::vector<double> squares_;
  std::vector<double> shared_;
  std::vector<Neighbour> candidates_;
  std::size_t sorted_ = 0;
};

}  // namespace

void predict_from_neighbours(const SearchTable& table, ConstMatrix observed, std::size_t k,
                             Matrix prediction, const Execution& execution) {
  const ConstMatrix rows = table.rows;
  require(k > 0 && observed.cols == rows.cols && table.weights.size() == rows.cols &&
              table.summary.count.size() == rows.cols && same_shape(observed, prediction),
          "knn needs k > 0, and queries and weights as wide as the table");
  if (table.summary.is_complete(rows.rows)) {
    const auto average = [&](std::size_t query, std::span<const Neighbour> nearest) {
      average_rows(rows, nearest, prediction.row(query));
      finish_row(table.summary, observed.row(query), prediction.row(query).data());
    };
    find_nearest(table, observed, k, average, execution);
    return;
  }

  const std::size_t stride = round_up(rows.rows, simd::kDoubles);
  std::vector<double> transposed(rows.cols * stride, kNaN);
  for (std::size_t i = 0; i < rows.rows; ++i) {
    for (std::size_t j = 0; j < rows.cols; ++j) transposed[j * stride + i] = rows(i, j);
  }
  for_blocks(
      observed.rows, block_size(rows.rows * rows.cols), execution,
      [&] { return DonorSearch(table, {transposed.data(), rows.cols, stride}, k); },
      [&](DonorSearch& search, std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i) {
          search.predict(observed.row(i), prediction.row(i));
          finish_row(table.summary, observed.row(i), prediction.row(i).data());
        }
      });
}

}  // namespace skillinfer
