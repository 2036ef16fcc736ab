#include "adaptive/twin_chance.hpp"

#include <Eigen/Cholesky>

namespace skillinfer::adaptive {
namespace {

// Keeps the slopes finite when the distances tell the two kinds apart without fail.
constexpr double kTwinRidge = 0.1;
constexpr int kNewtonSteps = 15;

TwinSlopes inputs_of(const LogDistances& distances) {
  return {1.0, distances.nearest - distances.noise, distances.past_twins - distances.nearest,
          distances.noise};
}

}  // namespace

TwinSlopes fit_twin_slopes(std::span<const Trial> without_twins,
                           std::span<const Trial> with_twins) {
  TwinSlopes slopes = TwinSlopes::Zero();
  for (int step = 0; step < kNewtonSteps; ++step) {
    Eigen::Matrix4d information = kTwinRidge * Eigen::Matrix4d::Identity();
    TwinSlopes score = -kTwinRidge * slopes;
    for (const bool has_twins : {false, true}) {
      for (const Trial& trial : has_twins ? with_twins : without_twins) {
        const TwinSlopes inputs = inputs_of(trial.distances);
        const double chance = twin_chance(slopes, trial.distances);
        score += ((has_twins ? 1.0 : 0.0) - chance) * inputs;
        information += chance * (1.0 - chance) * inputs * inputs.transpose();
      }
    }
    slopes += information.llt().solve(score);
  }
  return slopes;
}

double twin_chance(const TwinSlopes& slopes, const LogDistances& distances) {
  return 1.0 / (1.0 + std::exp(-slopes.dot(inputs_of(distances))));
}

}  // namespace skillinfer::adaptive
