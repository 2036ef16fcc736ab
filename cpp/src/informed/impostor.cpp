#include "informed/impostor.hpp"

#include <Eigen/Cholesky>

namespace skillinfer::informed {
namespace {

using ImpostorInputs = Eigen::Matrix<double, ImpostorSlopes::RowsAtCompileTime, 1>;
using ImpostorInformation =
    Eigen::Matrix<double, ImpostorInputs::RowsAtCompileTime, ImpostorInputs::RowsAtCompileTime>;

constexpr double kImpostorOdds = 1.0 / 19.0;
constexpr std::size_t kLeastImpostors = 20;
// Keeps the slopes finite when the distances tell the two kinds apart without fail.
constexpr double kImpostorRidge = 0.3;
constexpr int kImpostorSteps = 12;
// Smaller distances are mostly the noise of a measurement.
constexpr double kDistanceFloor = 0.01;

ImpostorInputs impostor_inputs(const Namesakes& namesakes) {
  const double nearest = std::log(namesakes.nearest + kDistanceFloor);
  ImpostorInputs inputs;
  inputs << 1.0, namesakes.likeness, std::log(namesakes.first + kDistanceFloor), nearest,
      std::log(namesakes.nearest_of_all + kDistanceFloor), namesakes.likeness * nearest;
  return inputs;
}

}  // namespace

ImpostorSlopes no_impostors() { return -20.0 * ImpostorInputs::Unit(0); }

ImpostorSlopes fit_impostor_slopes(std::span<const Namesakes> genuine,
                                   std::span<const Namesakes> impostors) {
  if (std::min(genuine.size(), impostors.size()) < kLeastImpostors) return no_impostors();
  ImpostorSlopes slopes = ImpostorSlopes::Zero();
  for (int step = 0; step < kImpostorSteps; ++step) {
    ImpostorInformation information = kImpostorRidge * ImpostorInformation::Identity();
    ImpostorInputs score = -kImpostorRidge * slopes;
    for (const bool is_impostor : {false, true}) {
      for (const Namesakes& each : is_impostor ? impostors : genuine) {
        const ImpostorInputs inputs = impostor_inputs(each);
        const double chance = impostor_chance(slopes, each);
        score += ((is_impostor ? 1.0 : 0.0) - chance) * inputs;
        information += chance * (1.0 - chance) * inputs * inputs.transpose();
      }
    }
    slopes += information.llt().solve(score).array();
  }
  slopes[0] += std::log(kImpostorOdds * static_cast<double>(genuine.size()) /
                        static_cast<double>(impostors.size()));
  return slopes;
}

double impostor_chance(const ImpostorSlopes& slopes, const Namesakes& namesakes) {
  return 1.0 / (1.0 + std::exp(-slopes.matrix().dot(impostor_inputs(namesakes))));
}

}  // namespace skillinfer::informed
