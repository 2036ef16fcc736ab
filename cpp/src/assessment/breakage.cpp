#include "assessment/breakage.hpp"

#include <algorithm>

namespace skillinfer::assessment {
namespace {

/// The share of its chance that an answer keeps in a broken stretch.
constexpr double kKeptChance = 0.15;
constexpr double kLeastChance = 0.05;

struct Answer {
  std::size_t feature;
  bool is_high;
  double chance_of_high;
};

double strongest_stretch(const std::vector<Answer>& answers, bool loses_high) {
  double sum = 0.0;
  double largest = 0.0;
  for (const Answer& answer : answers) {
    const double chance = loses_high ? answer.chance_of_high : 1.0 - answer.chance_of_high;
    const double ratio =
        answer.is_high == loses_high ? kKeptChance : (1.0 - kKeptChance * chance) / (1.0 - chance);
    sum = std::max(sum + std::log(ratio), 0.0);
    largest = std::max(largest, sum);
  }
  return largest;
}

}  // namespace

double breakage(const Posterior& posterior) {
  const Reference& reference = posterior.prior().reference();
  std::vector<Answer> answers;
  for (std::size_t k = 0; k < posterior.measured().size(); ++k) {
    const Run& run = posterior.measured()[k];
    if (!reference.is_binary[run.feature]) continue;
    const auto j = static_cast<Index>(run.feature);
    const double share = (run.value - reference.least[j]) / reference.range[j];
    const double chance = share - posterior.residuals()[static_cast<Index>(k)] / reference.range[j];
    answers.push_back(
        {run.feature, share > 0.5, std::clamp(chance, kLeastChance, 1.0 - kLeastChance)});
  }
  const auto scan = [&answers] {
    return std::max(strongest_stretch(answers, true), strongest_stretch(answers, false));
  };
  std::ranges::sort(answers, {}, &Answer::feature);
  const double in_table = scan();
  std::ranges::stable_sort(answers, {}, [&](const Answer& answer) {
    return reference.clusters.of_feature[answer.feature][0];
  });
  return std::max(in_table, scan());
}

}  // namespace skillinfer::assessment
