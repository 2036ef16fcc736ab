#include "gaussian/lane_rows.hpp"

#include "linalg/tile.hpp"
#include "support/parallel.hpp"

namespace skillinfer {
namespace {

/// upper[F[b], F[a]] += cell(a, b) for b ≤ a < size in each lane, F being the lane's features.
template <class Cell>
EIGEN_ALWAYS_INLINE void scatter_blocks(const std::int32_t* features, std::size_t size,
                                        Eigen::MatrixXd& upper, Cell cell) {
  constexpr std::size_t kLanes = LaneInverse::kLanes;
  for (std::size_t a = 0; a < size; ++a) {
    std::array<double*, kLanes> columns{};
    for (std::size_t l = 0; l < kLanes; ++l) columns[l] = &upper(0, features[a * kLanes + l]);
    SKILLINFER_SHORT_LOOP
    for (std::size_t b = 0; b <= a; ++b) {
      std::array<double, kLanes> values{};
      simd::store(values.data(), cell(a, b));
      for (std::size_t l = 0; l < kLanes; ++l) columns[l][features[b * kLanes + l]] += values[l];
    }
  }
}

}  // namespace

void LaneRows::push(std::size_t row, bool is_dense, Indices block) {
  if (groups_.empty() || groups_.back().count == kLanes || groups_.back().is_dense != is_dense) {
    groups_.push_back({.is_dense = is_dense, .start = features_.size()});
  }
  Group& group = groups_.back();
  const std::size_t lane = group.count++;
  group.rows[lane] = row;
  group.sizes[lane] = block.size();
  group.size = std::max(group.size, block.size());
  features_.resize(group.start + group.size * kLanes, 0);
  for (std::size_t a = 0; a < block.size(); ++a)
    features_[group.start + a * kLanes + lane] = block[a];
}

void LaneRows::gather_blocks(const Group& group, ConstMatrix matrix) {
  inverse_.resize(group.size);
  const std::int32_t* feature = features(group, 0);
  double* cell = inverse_.row(0);
  for (std::size_t a = 0; a < group.size; ++a) {
    std::array<const double*, kLanes> sources{};
    for (std::size_t l = 0; l < kLanes; ++l)
      sources[l] = &matrix(static_cast<std::size_t>(feature[a * kLanes + l]), 0);
    SKILLINFER_SHORT_LOOP
    for (std::size_t b = 0; b <= a; ++b, cell += kLanes) {
      for (std::size_t l = 0; l < kLanes; ++l) cell[l] = sources[l][feature[b * kLanes + l]];
    }
  }
}

/// Sweeps the blocks, and leaves zeros in their padding.
void LaneRows::sweep(const Group& group) {
  for (std::size_t l = 0; l < kLanes; ++l) {
    for (std::size_t a = group.sizes[l]; a < group.size; ++a) {
      for (std::size_t b = 0; b <= a; ++b) inverse_.row(a)[b * kLanes + l] = a == b ? 1.0 : 0.0;
      inverse_.row(group.size)[a * kLanes + l] = 0.0;
    }
  }
  inverse_.sweep();
  for (std::size_t l = 0; l < kLanes; ++l) {
    for (std::size_t a = group.sizes[l]; a < group.size; ++a) inverse_.row(a)[a * kLanes + l] = 0.0;
  }
}

// With precision P: the hidden cells have covariance P[H, H]⁻¹ and mean μ[H] − P[H, H]⁻¹ P[H, O] r.
void LaneRows::add_dense(const Group& group, const StepModel& model, RowSums& sums,
                         const Execution& execution) {
  using namespace simd;
  static_assert(kPanel % kDoubles == 0, "the precision's rows must be padded to whole registers");
  double* residuals = residuals_.data();
  const std::size_t stride = stride_;
  gather_blocks(group, model.precision);
  double* border = inverse_.row(group.size);
  for (std::size_t a = 0; a < group.size; ++a) {
    std::array<const double*, kLanes> rows{};
    Eigen::internal::PacketBlock<Doubles, kLanes> products{};
    for (std::size_t l = 0; l < kLanes; ++l)
      rows[l] = &model.precision(static_cast<std::size_t>(features(group, a)[l]), 0);
    SKILLINFER_SHORT_LOOP
    for (std::size_t j = 0; j < stride; j += kDoubles) {
      for (std::size_t l = 0; l < kLanes; ++l) {
        products.packet[l] =
            pmadd(load(rows[l] + j), load(residuals + l * stride + j), products.packet[l]);
      }
    }
    Eigen::internal::ptranspose(products);
    Doubles total = products.packet[0];
    for (std::size_t l = 1; l < kLanes; ++l) total = padd(total, products.packet[l]);
    store(border + a * kLanes, total);
  }
  sweep(group);
  scatter_blocks(features(group, 0), group.size, sums.dense.second,
                 [cells = inverse_.row(0)](std::size_t a, std::size_t b) {
                   return pnegate(load(cells + (a * (a + 1) / 2 + b) * kLanes));
                 });
  for (std::size_t l = 0; l < group.count; ++l) {
    for (std::size_t a = 0; a < group.sizes[l]; ++a)
      (residuals + l * stride)[features(group, a)[l]] = -border[a * kLanes + l];
  }
  const Index cols = model.mean.size();
  for (std::size_t l = 0; l < group.count; ++l) {
    Eigen::Map<Eigen::VectorXd> row(sums.filled.row().data(), cols);
    row = Eigen::Map<const Eigen::VectorXd>(residuals + l * stride, cols) + model.mean;
    sums.dense.first += row;
    sums.filled.add(execution);
  }
}

void LaneRows::add_sparse(const Group& group, const StepModel& model, Moments& sums) {
  using namespace simd;
  gather_blocks(group, model.covariance);
  double* border = inverse_.row(group.size);
  for (std::size_t a = 0; a < group.size; ++a) {
    for (std::size_t l = 0; l < kLanes; ++l)
      border[a * kLanes + l] = (residuals_.data() + l * stride_)[features(group, a)[l]];
  }
  sweep(group);
  for (std::size_t a = 0; a < group.size; ++a) {
    for (std::size_t l = 0; l < kLanes; ++l)
      sums.first[features(group, a)[l]] += border[a * kLanes + l];
  }
  scatter_blocks(features(group, 0), group.size, sums.second,
                 [border, cells = inverse_.row(0)](std::size_t a, std::size_t b) {
                   return pmadd(load(border + a * kLanes), load(border + b * kLanes),
                                load(cells + (a * (a + 1) / 2 + b) * kLanes));
                 });
}

void LaneRows::add_to(RowSums& sums, const Standardised& table, const StepModel& model,
                      const Execution& execution) {
  using namespace simd;
  const std::size_t cols = table.cols();
  const std::size_t stride = stride_ = round_up(cols, kDoubles);
  residuals_.assign((kLanes + 1) * stride, 0.0);
  double* residuals = residuals_.data();
  double* mean = residuals + kLanes * stride;
  std::copy(model.mean.begin(), model.mean.end(), mean);
  std::size_t done = 0;
  for (const Group& group : groups_) {
    if (++done % 32 == 0) poll(execution);
    for (std::size_t l = 0; l < group.count; ++l)
      table.read(group.rows[l], {residuals + l * stride, cols});
    SKILLINFER_SHORT_LOOP
    for (std::size_t j = 0; j < stride; j += kDoubles) {
      for (std::size_t l = 0; l < kLanes; ++l) {
        const Doubles residual = psub(load(residuals + l * stride + j), load(mean + j));
        store(residuals + l * stride + j, pand(residual, pcmp_eq(residual, residual)));
      }
    }
    if (group.is_dense) {
      add_dense(group, model, sums, execution);
    } else {
      add_sparse(group, model, sums.sparse);
    }
  }
}

}  // namespace skillinfer
