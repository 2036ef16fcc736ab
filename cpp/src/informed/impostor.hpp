// The chance that an entity is not what its name and attributes say, from how far its observed
// values lie from its namesakes'.
#pragma once

#include "informed/relatives.hpp"

namespace skillinfer::informed {

/// Of a logistic regression on a constant, the likeness, the logs of the three distances, and the
/// likeness times the log of the nearest namesake's.
using ImpostorSlopes = Eigen::Array<double, 6, 1>;

/// Slopes that suspect nobody.
ImpostorSlopes no_impostors();

/// Tells trials with their own labels from trials with another entity's. One query in twenty is
/// taken to be of the second kind.
ImpostorSlopes fit_impostor_slopes(std::span<const Namesakes> genuine,
                                   std::span<const Namesakes> impostors);

double impostor_chance(const ImpostorSlopes& slopes, const Namesakes& namesakes);

}  // namespace skillinfer::informed
