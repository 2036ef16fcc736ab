#include "informed/impostor.hpp"

#include "linalg/logistic.hpp"

namespace skillinfer::informed {
namespace {

// Before any value is seen. Far more than is likely, since it costs the genuine almost nothing.
constexpr double kImpostorOdds = 0.25;
constexpr std::size_t kLeastImpostors = 20;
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
  if (std::min(genuine.size(), impostors.size()) < kLeastImpostors) return no_impostors();
  ImpostorSlopes slopes = fit_logistic<kImpostorTerms>(genuine, impostors, kImpostorSteps);
  slopes[0] += std::log(kImpostorOdds * static_cast<double>(genuine.size()) /
                        static_cast<double>(impostors.size()));
  return slopes;
}

double impostor_chance(const ImpostorSlopes& slopes, const ImpostorTerms& terms) {
  return logistic_chance<kImpostorTerms>(slopes.matrix(), terms);
}

}  // namespace skillinfer::informed
