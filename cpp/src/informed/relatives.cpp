#include "informed/relatives.hpp"

#include "support/random.hpp"

namespace skillinfer::informed {
namespace {

using adaptive::Observation;
using adaptive::TrainingSet;

constexpr Index kAlikeRows = kProcessRows * 3 / 4;
constexpr std::size_t kNamesakes = 4;
// Of the highest similarity. A row below it only fills the list.
constexpr double kNamesakeShare = 0.7;
constexpr double kJitter = 1e-3;
constexpr double kFarthestValue = adaptive::CentredObservation::kLargest;
// Where no row is similar, the nearest come first.
constexpr double kLeastSimilarity = 1e-3;

}  // namespace

Reference::Reference(const TrainingSet& known, std::vector<Index> places)
    : training(known),
      rows(std::move(places)),
      jitter(Eigen::ArrayXd::Zero(std::ssize(rows) + Index{adaptive::kTileRows})) {
  for (Index i = 0; i < std::ssize(rows); ++i)
    jitter[i] = kJitter * Random{static_cast<std::uint64_t>(rows.begin()[i])}.uniform();
}

RowArray distance_weights(const TrainingSet& training, const Observation& observation) {
  const auto count = static_cast<double>(observation.values().size());
  return (count * (training.mean_variance + observation.noise_variances() + 1e-12)).inverse();
}

void RelativeSearch::rank_rows(const Reference& reference, const Observation& observation) {
  using Lanes = Eigen::Array<double, adaptive::kTileRows, 1>;
  const TrainingSet& training = reference.training;
  const RowArray metric = distance_weights(training, observation);
  const Indices hidden = observation.split.hidden();
  const Index n_rows = std::ssize(reference.rows);
  distances_.resize(n_rows);
  for (const adaptive::RowTile& tile : training.tiles) {
    using Floats = Eigen::Array<float, adaptive::kTileRows, 1>;
    const auto first = static_cast<Index>(tile.first);
    const auto count = static_cast<Index>(tile.count);
    Floats sums = Floats::Zero();
    for (Index k = 0; k < metric.size(); ++k) {
      const Index j = observation.features().begin()[k];
      const auto lanes = [&](const adaptive::Block& block) {
        return Eigen::Map<const Floats>(block.row(static_cast<std::size_t>(j)));
      };
      const double centred = observation.values()[k] - training.plain.mean[j];
      const auto value = static_cast<float>(std::clamp(centred, -kFarthestValue, kFarthestValue));
      sums += static_cast<float>(metric[k]) * (lanes(tile.cells) - value).square();
      if (training.has_holes()) sums += static_cast<float>(metric[k]) * lanes(tile.variances);
    }
    const Lanes distances =
        reference.jitter.segment<adaptive::kTileRows>(first) + sums.cast<double>();
    Lanes similarities = Lanes::Zero();
    for (Index r = 0; r < count; ++r)
      similarities[r] = similarities_[reference.rows.begin()[first + r]];
    // The first terms of exp(2d) serve as well as the whole.
    const Lanes unlike =
        (1.0 + 2.0 * distances * (1.0 + distances)) / (similarities + kLeastSimilarity);
    // Among equally similar rows, as in a category, the nearest come first.
    const Lanes unnamed = 1e-6 * distances.min(10.0) - similarities;
    if (distances.minCoeff() >= near_.bound() && unlike.minCoeff() >= alike_.bound() &&
        unnamed.minCoeff() >= named_.bound())
      continue;
    for (Index r = 0; r < count; ++r) {
      const bool is_near = distances[r] < near_.bound();
      const bool is_alike = unlike[r] < alike_.bound();
      const bool is_named = unnamed[r] < named_.bound();
      if (!is_near && !is_alike && !is_named) continue;
      // Such a row, as the query's own is when a table is completed, has only guesses to offer.
      if (std::none_of(hidden.begin(), hidden.end(),
                       [&](Index j) { return training.is_real(first + r, j); }))
        continue;
      distances_[first + r] = distances[r];
      if (is_named) named_.add({unnamed[r], static_cast<std::size_t>(first + r)});
      if (is_near) near_.add({distances[r], static_cast<std::size_t>(first + r)});
      if (is_alike) alike_.add({unlike[r], static_cast<std::size_t>(first + r)});
    }
  }
}

void RelativeSearch::measure_namesakes(const Reference& reference) {
  const adaptive::Neighbours named = named_.sorted();
  Namesakes& found = relatives_.namesakes = {};
  if (named.empty()) return;
  const Index first = adaptive::row_of(named.front());
  found = {similarities_[reference.rows.begin()[first]], distances_[first], distances_[first],
           near_.sorted().front().squared_distance};
  for (const Neighbour& each : named) {
    const Index row = adaptive::row_of(each);
    if (similarities_[reference.rows.begin()[row]] >= kNamesakeShare * found.likeness)
      found.nearest = std::min(found.nearest, distances_[row]);
  }
}

void RelativeSearch::take(adaptive::Neighbours candidates, Index up_to) {
  std::vector<Index>& rows = relatives_.rows;
  for (const Neighbour& candidate : candidates) {
    if (relatives_.size() >= up_to) return;
    const Index row = adaptive::row_of(candidate);
    if (std::find(rows.begin(), rows.end(), row) == rows.end()) rows.push_back(row);
  }
}

const Relatives& RelativeSearch::find(const Reference& reference, const Sources& sources,
                                      std::span<const double> weights, const Entity& entity,
                                      const Observation& observation, Index most) {
  sources.similarities(entity, weights, similarities_, scratch_);
  alike_.reset(static_cast<std::size_t>(most > kProcessRows ? most : kAlikeRows));
  near_.reset(kProcessRows);
  named_.reset(kNamesakes);
  rank_rows(reference, observation);
  measure_namesakes(reference);
  const adaptive::Neighbours alike = alike_.sorted();
  relatives_.rows.clear();
  take(alike, kAlikeRows);
  take(near_.sorted(), kProcessRows);
  take(alike, most);

  const Index count = relatives_.size();
  std::vector<Index> places = relatives_.rows;
  for (Index& place : places) place = reference.rows.begin()[place];
  sources.pairs(places, weights, pairs_, scratch_);
  RowMatrix& all = relatives_.similarities;
  all.setOnes(count + 1, count + 1);
  all.topLeftCorner(count, count) = pairs_.cast<double>();
  for (Index a = 0; a < count; ++a)
    all(a, count) = all(count, a) = similarities_[places.begin()[a]];
  return relatives_;
}

}  // namespace skillinfer::informed
