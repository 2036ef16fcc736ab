// The chance that an entity is not what its name and attributes say, from how far its observed
// values lie from its namesakes'.
#pragma once

#include "informed/evidence.hpp"

namespace skillinfer::informed {

/// A constant, the likeness, the logs of the namesakes' three distances, the likeness times the
/// second of those, and the process's surprise.
inline constexpr Index kImpostorTerms = 7;
using ImpostorTerms = Eigen::Matrix<double, kImpostorTerms, 1>;
using ImpostorSlopes = Eigen::Array<double, kImpostorTerms, 1>;

ImpostorTerms impostor_terms(const Evidence& evidence);

/// Slopes that suspect nobody.
ImpostorSlopes no_impostors();

/// A logistic regression that tells trials with their own labels from trials with another entity's.
ImpostorSlopes fit_impostor_slopes(std::span<const ImpostorTerms> genuine,
                                   std::span<const ImpostorTerms> impostors);

double impostor_chance(const ImpostorSlopes& slopes, const ImpostorTerms& terms);

}  // namespace skillinfer::informed
