#include "arrays.hpp"
#include "scores/distribution_scores.hpp"
#include "scores/point_scores.hpp"

namespace skillinfer::bindings {
namespace {

py::tuple point_scores(const Array& true_values, const std::vector<Array>& arrays,
                       const Array& offset, const Array& scale, int threads) {
  const ConstMatrix truth = matrix(true_values);
  std::vector<ConstMatrix> predictions;
  predictions.reserve(arrays.size());
  for (const Array& array : arrays) predictions.push_back(matrix(array));
  const Scaling scaling{vector(offset), vector(scale)};
  const Output scores(truth.rows, predictions.size() * kScores);
  const ScoringFacts facts = run(threads, [&](const auto& e) {
    return score_points(truth, predictions, scaling, scores.view, e);
  });
  return py::make_tuple(Array(scores.array).reshape({truth.rows, predictions.size(), kScores}),
                        facts.rows_with_negative_gain, facts.unfinished);
}

Array errors(const Array& true_values, const Array& predicted, const Array& scale) {
  const ConstMatrix truth = matrix(true_values);
  const ConstMatrix prediction = matrix(predicted);
  const Output result(truth.rows == 1 ? prediction.rows : truth.rows, 2);
  mean_errors(truth, prediction, vector(scale), result.view);
  return result.array;
}

py::tuple gaussian_cell_scores(const Array& true_values, const Array& means, const Array& stds,
                               int threads) {
  const ConstMatrix truth = matrix(true_values);
  const ConstMatrix mean = matrix(means);
  const ConstMatrix std = matrix(stds);
  return cell_scores(truth, threads, [&](ConstMatrix, auto cells, const auto& e) {
    score_gaussian_cells(truth, mean, std, cells, e);
  });
}

Array mean_gaussian_scores(const Array& true_values, const Array& means, const Array& stds,
                           const Array& scale, int threads) {
  const ConstMatrix truth = matrix(true_values);
  const ConstMatrix mean = matrix(means);
  const ConstMatrix std = matrix(stds);
  const auto scales = vector(scale);
  const Output result(truth.rows, 3);
  run(threads,
      [&](const auto& e) { average_gaussian_scores(truth, mean, std, scales, result.view, e); });
  return result.array;
}

Array mean_cell_scores(const Array& true_values, const Array& covered, const Array& log_likelihood,
                       const Array& crps, const Array& scale, const Array& log_shift, int threads) {
  const ConstMatrix truth = matrix(true_values);
  const CellScores<ConstMatrix> cells{matrix(covered), matrix(log_likelihood), matrix(crps)};
  const auto scales = vector(scale);
  const auto shifts = vector(log_shift);
  const Output means(truth.rows, 3);
  run(threads,
      [&](const auto& e) { average_cell_scores(truth, cells, scales, shifts, means.view, e); });
  return means.array;
}

}  // namespace

void register_scores(py::module_& module) {
  module.def("point_scores", point_scores);
  module.def("mean_errors", errors);
  module.def("gaussian_cell_scores", gaussian_cell_scores);
  module.def("mean_gaussian_scores", mean_gaussian_scores);
  module.def("mean_cell_scores", mean_cell_scores);
}

}  // namespace skillinfer::bindings
