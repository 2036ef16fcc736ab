#include "adaptive/twin_chance.hpp"

#include "linalg/logistic.hpp"

namespace skillinfer::adaptive {
namespace {

constexpr int kNewtonSteps = 15;

TwinSlopes inputs_of(const LogDistances& distances) {
  return {1.0, distances.nearest - distances.noise, distances.past_twins - distances.nearest,
          distances.noise};
}

std::vector<TwinSlopes> inputs_of(std::span<const Trial> trials) {
  std::vector<TwinSlopes> inputs;
  inputs.reserve(trials.size());
  for (const Trial& trial : trials) inputs.push_back(inputs_of(trial.distances));
  return inputs;
}

}  // namespace

TwinSlopes fit_twin_slopes(std::span<const Trial> without_twins,
                           std::span<const Trial> with_twins) {
  return fit_logistic<TwinSlopes::SizeAtCompileTime>(inputs_of(without_twins),
                                                     inputs_of(with_twins), kNewtonSteps);
}

double twin_chance(const TwinSlopes& slopes, const LogDistances& distances) {
  return logistic_chance(slopes, inputs_of(distances));
}

}  // namespace skillinfer::adaptive
