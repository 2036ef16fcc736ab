// Numbers, dates and truth values, compared by their ranks r between 0 and 1: exp(−|r − r′| / 0.3).
// So no unit or skew matters. Past the last known value the rank goes on rising, by a half for each
// distance from that value to the median, so that a value far outside resembles none.
#pragma once

#include "informed/source.hpp"

namespace skillinfer::informed {

class RankSource final : public Source {
 public:
  /// NaN where missing.
  explicit RankSource(std::span<const double> values);

  [[nodiscard]] Description describe(double value) const;
  [[nodiscard]] Description of_row(Index row) const override;
  void add_similarities(const Description& description, float weight, Eigen::ArrayXf& totals,
                        SourceScratch& scratch) const override;
  void add_pairs(std::span<const Index> rows, float weight, FloatMatrix& totals,
                 SourceScratch& scratch) const override;

 private:
  /// Of a known value: the middle of its ties.
  [[nodiscard]] double mid_rank(double value) const;
  [[nodiscard]] double rank_of(double value) const;

  std::vector<double> sorted_;
  Eigen::ArrayXf ranks_;
  Eigen::ArrayXf is_known_;
};

}  // namespace skillinfer::informed
