// The format is described in docs/reference/formats.md.
#include "skillinfer/model_file.hpp"

#include <algorithm>
#include <stdexcept>

#include "gaussian/low_rank_fit.hpp"
#include "gaussian/model_reader.hpp"
#include "linalg/low_rank.hpp"

namespace skillinfer {
namespace {

LowRank read_low_rank(ModelReader& reader, std::span<const double> mean) {
  const std::size_t size = mean.size();
  LowRank covariance{reader.doubles("diagonal", size)};
  if (reader.has("factor")) {
    covariance.factor = reader.rows("factor", size);
    return covariance;
  }
  const std::vector<double> table = reader.rows("table", size);
  try {
    covariance.factor =
        rebuild_factor({table.data(), table.size() / size, size}, mean,
                       reader.doubles("row_weight", 1)[0], reader.rows("factor_rest", 1));
  } catch (const std::invalid_argument&) {
    reader.fail("is damaged in section factor_rest");
  }
  return covariance;
}

}  // namespace

std::size_t index_among(std::span<const std::string> features, std::string_view feature) {
  const auto found = std::find(features.begin(), features.end(), feature);
  if (found == features.end())
    throw std::invalid_argument("unknown feature " + std::string(feature));
  return static_cast<std::size_t>(found - features.begin());
}

std::size_t SavedModel::index_of(std::string_view feature) const {
  return index_among(features, feature);
}

SavedModel load_model(const std::filesystem::path& path) { return load_model(path, {}); }

SavedModel load_model(const std::filesystem::path& path, const LoadOptions& options) {
  ModelReader reader(path);
  return read_model(reader, options);
}

SavedModel read_model(ModelReader& reader, const LoadOptions& options) {
  SavedModel model;
  const std::string names = reader.section("features");
  if (names.empty() || names.back() != '\0') reader.fail("is damaged in section features");
  for (std::size_t start = 0; start < names.size(); start += model.features.back().size() + 1) {
    model.features.emplace_back(&names[start]);
  }
  const std::size_t size = model.features.size();
  model.gaussian.mean = reader.doubles("mean", size);
  if (reader.has("diagonal")) {
    model.gaussian.low_rank = read_low_rank(reader, model.gaussian.mean);
    if (options.dense && size <= kMostDenseFeatures)
      model.gaussian.covariance = to_dense(model.gaussian.low_rank, {});
  } else {
    model.gaussian.covariance = reader.doubles("covariance", size * size);
  }
  model.gaussian.inflation = reader.doubles("inflation", size);
  const std::vector<double> facts = reader.doubles("fit", 3);
  if (!(facts[1] >= 0.0 && facts[1] < 1e9)) reader.fail("is damaged in section fit");
  model.gaussian.shrinkage = facts[0];
  model.gaussian.iterations = static_cast<std::size_t>(facts[1]);
  model.gaussian.converged = facts[2] != 0.0;
  model.lower = reader.doubles("lower", size);
  model.upper = reader.doubles("upper", size);
  model.weights = reader.doubles("weights", size);
  return model;
}

}  // namespace skillinfer
