#include "embedding/population.hpp"

#include <algorithm>
#include <cmath>
#include <locale>
#include <sstream>
#include <utility>

#include "adaptive/outliers.hpp"
#include "adaptive/revision.hpp"
#include "embedding/label_order.hpp"
#include "support/constants.hpp"

namespace skillinfer::embedding {
namespace {

template <class... Reason>
[[noreturn]] void refuse(const std::string& feature, double value, const Reason&... reason) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text.precision(15);
  ((text << "'" << feature << "' is " << value) << ... << reason);
  throw std::invalid_argument(text.str());
}

bool all_finite(std::span<const double> values) {
  return std::all_of(values.begin(), values.end(), [](double v) { return std::isfinite(v); });
}

std::vector<std::vector<double>> read_levels(const Json& stored, std::size_t size) {
  std::vector<std::vector<double>> levels;
  for (const Json& feature : stored.items()) {
    levels.emplace_back();
    for (const Json& level : feature.items()) levels.back().push_back(level.number());
    require(std::ranges::is_sorted(levels.back()), "a feature's levels are out of order");
  }
  require(levels.empty() || levels.size() == size, "the levels need an entry for each feature");
  return levels;
}

adaptive::State read_state(ModelReader& reader, bool is_wide) {
  const auto part = [&](const char* name) {
    const std::string section = std::string("adaptive.") + name;
    std::vector<double> values = reader.rows(section, 1);
    if (!all_finite(values)) reader.fail("is damaged in section " + section);
    return values;
  };
  return {part(is_wide ? "fills" : "plain"), part("warped"), part("calibration"), part("shape"),
          part("twin_calibration")};
}

void check_gaussian(const Gaussian& gaussian, const ColumnSummary& summary) {
  bool is_sound = all_finite(gaussian.covariance) && all_finite(gaussian.low_rank.diagonal) &&
                  all_finite(gaussian.low_rank.factor) && std::isfinite(gaussian.shrinkage);
  for (std::size_t j = 0; j < gaussian.mean.size(); ++j) {
    is_sound = is_sound && GaussianView(gaussian).variance(j) >= 0.0 &&
               (std::isfinite(gaussian.mean[j]) || summary.count[j] == 0.0);
  }
  require(is_sound, "its Gaussian has a value that cannot be");
}

/// A column's standard deviation without its wild cells, over that with them, as in _fits.py.
double tame_share(ConstMatrix rows, const ColumnSummary& summary, std::size_t j) {
  // m values that are far out have z-scores near √(n / m − 1), so few columns need sorting.
  const double most = std::max(2.0, std::floor(summary.count[j] / 100.0));
  const double farthest =
      std::max(summary.max[j] - summary.mean[j], summary.mean[j] - summary.min[j]) / summary.std[j];
  if (!summary.varies(j) ||
      !(farthest > std::min(0.7 * std::sqrt(summary.count[j] / most - 1.0), 5.0)))
    return 1.0;
  std::vector<double> values(rows.rows);
  for (std::size_t i = 0; i < rows.rows; ++i) values[i] = rows(i, j);
  const ConstMatrix column{values.data(), rows.rows, 1};
  const adaptive::Fence fence = adaptive::find_fences(column).front();
  if (!fence.excludes(summary.min[j]) && !fence.excludes(summary.max[j])) return 1.0;
  std::replace_if(values.begin(), values.end(), [&](double v) { return fence.excludes(v); }, kNaN);
  return summarize_columns(column, {}).std.front() / summary.std[j];
}

}  // namespace

void Domain::check(std::span<const double> row) const {
  if (row.size() != names.size()) {
    throw std::invalid_argument("an entity needs a value or NaN for each of the " +
                                std::to_string(names.size()) + " features, not " +
                                std::to_string(row.size()));
  }
  for (std::size_t j = 0; j < row.size(); ++j) {
    const double value = row[j];
    if (std::isnan(value)) continue;
    if (std::isinf(value)) refuse(names[j], value, "; an unknown value is NaN");
    if (value < lower[j] || value > upper[j])
      refuse(names[j], value, ", outside its bounds ", lower[j], " to ", upper[j]);
    if (std::abs(value) > kLargestValue) refuse(names[j], value, "; the limit is ±", kLargestValue);
    if (!levels.empty() && !levels[j].empty() && !std::ranges::binary_search(levels[j], value))
      refuse(names[j], value, ", none of its levels");
  }
}

Population::Population(ModelReader& reader, const Execution& execution) {
  SavedModel saved = read_model(reader, {.dense = false});
  const std::size_t size = saved.features.size();
  const std::string text = reader.section("description");
  const Json description(text);
  gaussian = std::move(saved.gaussian);
  domain = {std::move(saved.features), std::move(saved.lower), std::move(saved.upper),
            read_levels(description["levels"], size)};
  label_order = embedding::label_order(domain.names, description["features"]);
  cells = reader.rows("table", size);
  if (cells.empty()) reader.fail("has only a covariance, and the adaptive method needs a table");

  for (std::size_t j = 0; j < size; ++j)
    require(domain.lower[j] < domain.upper[j], "a lower bound is not below the upper one");
  for (std::size_t i = 0; i < rows().rows; ++i) domain.check(rows().row(i));
  summary = summarize_columns(rows(), execution);
  require(rows().rows >= 2 && std::ranges::max(summary.count) > 0.0, "its table is too small");
  check_gaussian(gaussian, summary);

  // Version 0.1 has no such entry. One with settings is from a later version, and is passed over.
  const Json fit = description["methods"]["adaptive"];
  if (!fit.is_null() && fit["settings"].is_empty()) {
    seed = fit["seed"].integer<std::uint64_t>();
    for (const Json& group : fit["groups"].items()) groups.push_back(group.integer<std::int64_t>());
    const bool wide = table().is_wide;
    if (fit["revision"].integer<int>() == adaptive::revision(wide) && !fit["state"].items().empty())
      state = read_state(reader, wide);
  }
  reader.check_the_rest();
}

std::vector<double> Population::robust_noise() const {
  std::vector<double> noise = default_noise(gaussian);
  for (std::size_t j = 0; j < noise.size(); ++j) noise[j] *= tame_share(rows(), summary, j);
  return noise;
}

}  // namespace skillinfer::embedding
