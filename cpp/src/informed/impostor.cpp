#include "informed/impostor.hpp"

#include <Eigen/Cholesky>

namespace skillinfer::informed {
namespace {

// Before any value is seen. Far more than is likely, since it costs the genuine almost nothing.
constexpr double kImpostorOdds = 0.25;
constexpr std::size_t kLeastImpostors = 20;
// Keeps the slopes finite when the terms tell the two kinds apart without fail.
constexpr double kImpostorRidge = 0.1;
constexpr int kImpostorSteps = 12;
// Smaller distances are mostly the noise of a measurement.
constexpr double kDistanceFloor = 0.003;

}  // namespace

ImpostorTerms impostor_terms(const Evidence& evidence) {
  const auto& [likeness, first, nearest, nearest_of_all] = evidence.namesakes;
  const auto log_of = [](double distance) { return std::log(distance + kDistanceFloor); };
  ImpostorTerms terms;
  terms << 1.0, likeness, log_of(first), log_of(nearest), log_of(nearest_of_all),
      likeness * log_of(nearest), evidence.log_surprise;
  return terms;
}

ImpostorSlopes no_impostors() { return -20.0 * ImpostorTerms::Unit(0); }

ImpostorSlopes fit_impostor_slopes(std::span<const ImpostorTerms> genuine,
                                   std::span<const ImpostorTerms> impostors) {
  using Information = Eigen::Matrix<double, kImpostorTerms, kImpostorTerms>;
  if (std::min(genuine.size(), impostors.size()) < kLeastImpostors) return no_impostors();
  ImpostorSlopes slopes = ImpostorSlopes::Zero();
  for (int step = 0; step < kImpostorSteps; ++step) {
    Information information = kImpostorRidge * Information::Identity();
    ImpostorTerms score = -kImpostorRidge * slopes;
    for (const bool is_impostor : {false, true}) {
      for (const ImpostorTerms& terms : is_impostor ? impostors : genuine) {
        const double chance = impostor_chance(slopes, terms);
        score += ((is_impostor ? 1.0 : 0.0) - chance) * terms;
        information += chance * (1.0 - chance) * terms * terms.transpose();
      }
    }
    slopes += information.llt().solve(score).array();
  }
  slopes[0] += std::log(kImpostorOdds * static_cast<double>(genuine.size()) /
                        static_cast<double>(impostors.size()));
  return slopes;
}

double impostor_chance(const ImpostorSlopes& slopes, const ImpostorTerms& terms) {
  return 1.0 / (1.0 + std::exp(-slopes.matrix().dot(terms)));
}

}  // namespace skillinfer::informed
