// The predictive distributions of a batch that the adaptive method has predicted.
#pragma once

#include "adaptive/adaptive.hpp"
#include "adaptive/marginal.hpp"
#include "scores/distribution_scores.hpp"

namespace skillinfer::adaptive {

/// Arguments and results are shaped like the batch; if that has one row, they may have any number.
class Forecast {
 public:
  Forecast(const Model& model, ConstMatrix observed, ConstMatrix mean, ConstMatrix scale);

  void std(Matrix result, const Execution& execution) const;
  void cdf(ConstMatrix values, Matrix result, const Execution& execution) const;
  void quantile(ConstMatrix shares, Matrix result, const Execution& execution) const;
  void score(ConstMatrix truth, CellScores<Matrix> cells, const Execution& execution) const;

 private:
  void check(ConstMatrix arguments) const;
  template <class Discrete, class Continuous>
  void visit_row(ConstMatrix arguments, std::size_t i, Discrete discrete,
                 Continuous continuous) const;
  template <class Discrete, class Continuous>
  void visit(ConstMatrix arguments, const Execution& execution, Discrete discrete,
             Continuous continuous) const;

  std::span<const Levels> levels_;
  Shape shape_;
  ConstMatrix observed_;
  ConstMatrix mean_;
  ConstMatrix scale_;
};

}  // namespace skillinfer::adaptive
