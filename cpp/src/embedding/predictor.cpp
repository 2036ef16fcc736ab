// The public face of the adaptive method: what Population.predict does for one row.
#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "adaptive/marginal.hpp"
#include "embedding/novelty.hpp"
#include "skillinfer/adaptive.hpp"
#include "support/constants.hpp"
#include "support/parallel.hpp"
#include "support/require.hpp"

namespace skillinfer {

struct AdaptiveModel::Parts {
  Parts(embedding::Population population, const Execution& execution)
      : was_fitted(!population.state),
        model(population.table(),
              population.state ? *population.state
                               : adaptive::learn(population.table(), population.groups,
                                                 population.seed, execution),
              execution),
        shape(model.shape()),
        domain(population.domain),
        noise(population.robust_noise()),
        novelty(embedding::learn_novelty(std::move(population), execution)) {}

  bool was_fitted;
  adaptive::Model model;
  adaptive::Shape shape;
  embedding::Domain domain;
  std::vector<double> noise;
  embedding::NoveltyModel novelty;
};

AdaptiveModel::AdaptiveModel(const std::filesystem::path& path, const Execution& execution) {
  ModelReader reader(path);
  bool is_polling = false;  // what the caller's own poll throws is no fault of the file
  const Execution watched{execution.threads, [&] {
                            is_polling = true;
                            poll(execution);
                            is_polling = false;
                          }};
  try {
    parts_ = std::make_shared<const Parts>(embedding::Population(reader, watched), watched);
    // Some of the state is first read by a prediction.
    const std::vector nothing(features().size(), kNaN);
    static_cast<void>(AdaptivePredictor(*this).predict(nothing));
  } catch (const std::invalid_argument& error) {
    if (is_polling) throw;
    reader.fail(std::string("is damaged: ") + error.what());
  }
}

std::span<const std::string> AdaptiveModel::features() const { return parts_->domain.names; }

std::size_t AdaptiveModel::index_of(std::string_view feature) const {
  return index_among(features(), feature);
}

std::span<const double> AdaptiveModel::default_noise() const { return parts_->noise; }

bool AdaptiveModel::was_fitted_on_load() const { return parts_->was_fitted; }

struct AdaptivePredictor::Scratch {
  Scratch(const AdaptiveModel& model, std::span<const double> measurement, double level)
      : parts(model.parts_),
        predictor(parts->model),
        judge(parts->novelty),
        shares{(1.0 - level) / 2.0, (1.0 + level) / 2.0},
        reach{parts->shape.quantile(shares[0]), parts->shape.quantile(shares[1])},
        noise(measurement.begin(), measurement.end()) {
    for (auto* array : {&row, &mean, &std, &ends[0], &ends[1]}) array->resize(noise.size());
  }

  /// From one cell's mean and scale to what a user sees of it.
  void describe(std::size_t j) {
    const bool is_hidden = std::isnan(row[j]);
    const Levels& levels = parts->model.levels()[j];
    if (is_hidden && parts->novelty.columns.count[j] < 2.0) {
      // One value says nothing about a feature's spread, and a width of 0 would be a false claim.
      std[j] = ends[0][j] = ends[1][j] = kNaN;
    } else if (is_hidden && !levels.empty()) {
      const adaptive::Masses masses(levels, mean[j], std[j]);
      for (std::size_t side = 0; side < 2; ++side) ends[side][j] = masses.quantile(shares[side]);
      std[j] = masses.std();
    } else {
      for (std::size_t side = 0; side < 2; ++side) ends[side][j] = mean[j] + std[j] * reach[side];
    }
    for (double* value : {&mean[j], &ends[0][j], &ends[1][j]})
      *value = std::clamp(*value, parts->domain.lower[j], parts->domain.upper[j]);
  }

  std::shared_ptr<const AdaptiveModel::Parts> parts;
  adaptive::Predictor predictor;
  embedding::NoveltyJudge judge;
  std::array<double, 2> shares;  // below each end of an interval
  std::array<double, 2> reach;   // the shape's quantiles there
  std::vector<double> noise;
  std::vector<double> row;  // a copy, since the caller's may be an earlier result
  std::vector<double> mean;
  std::vector<double> std;
  std::array<std::vector<double>, 2> ends;
};

AdaptivePredictor::AdaptivePredictor(const AdaptiveModel& model, const AdaptiveOptions& options) {
  const auto noise = options.noise.empty() ? model.default_noise() : options.noise;
  require(options.level > 0.0 && options.level < 1.0, "level must lie strictly between 0 and 1");
  require(noise.size() == model.features().size(), "noise needs a value for each feature");
  const auto is_sound = [](double s) { return s >= 0.0 && s <= embedding::kLargestValue; };
  require(std::all_of(noise.begin(), noise.end(), is_sound), "noise must lie between 0 and 1e150");
  scratch_ = std::make_unique<Scratch>(model, noise, options.level);
}

AdaptivePredictor::AdaptivePredictor(AdaptivePredictor&&) noexcept = default;
AdaptivePredictor& AdaptivePredictor::operator=(AdaptivePredictor&&) noexcept = default;
AdaptivePredictor::~AdaptivePredictor() = default;

AdaptivePrediction AdaptivePredictor::predict(std::span<const double> observed) {
  require(scratch_ != nullptr, "this predictor has been moved from");
  Scratch& s = *scratch_;
  s.parts->domain.check(observed);
  std::copy(observed.begin(), observed.end(), s.row.begin());
  s.predictor.predict(s.row, s.noise, s.mean, s.std);
  for (std::size_t j = 0; j < s.row.size(); ++j) s.describe(j);
  const auto [novelty, reason] = s.judge.judge(s.row, s.noise);
  return {s.mean, s.std, s.ends[0], s.ends[1], novelty, !reason.empty(), reason};
}

}  // namespace skillinfer
