// The table and the observation in single precision, as the search and the predictors of a table
// that is not wide compute with them. μ is taken off first, so that no digit is spent on it. The
// notation is in inputs.hpp.
#pragma once

#include <vector>

#include "adaptive/predictors/inputs.hpp"
#include "single/factor.hpp"

namespace skillinfer::adaptive {

using single::Block;
using single::Pack;
using single::Vector;

struct CentredTable {
  CentredTable() = default;
  explicit CentredTable(const ImputedTable& table)
      : mean(table.mean),
        variances(table.covariance.diagonal().transpose()),
        covariance(single::narrowed(table.covariance)),
        rows(single::narrowed(table.rows, table.mean)) {}

  /// result = μ + centred
  void uncentre(const Vector& centred, RowArray& result) const {
    result = mean + centred.array().cast<double>();
  }

  RowArray mean;       ///< μ, p
  RowArray variances;  ///< the diagonal of Σ; empty for a wide table, as Σ is
  Block covariance;    ///< Σ
  Block rows;          ///< X − μ
};

struct CentredObservation {
  /// Noise or a value of this many ranges says nothing more, and its powers stay finite.
  static constexpr double kLargest = 1e4;

  /// Refers to the observation's features, and copies the rest.
  void assign(const Observation& observation, const RowArray& mean) {
    resize(observation.features());
    for (Index k = 0; k < observation.size(); ++k) {
      const Index j = features.begin()[k];
      set(static_cast<std::size_t>(k), observation.values()[k] - mean[j], observation.noise[j]);
    }
  }

  void resize(Indices observed) {
    features = observed;
    values.resize(size());
    noise_variances.resize(size());
  }

  void set(std::size_t k, double centred, double noise) {
    const double std = std::min(noise, kLargest);
    values[k] = static_cast<float>(std::clamp(centred, -kLargest, kLargest));
    noise_variances[k] = std < 1e-15 ? 0.0F : static_cast<float>(std * std);
  }

  [[nodiscard]] std::size_t size() const { return features.size(); }
  [[nodiscard]] std::size_t feature(std::size_t k) const {
    return static_cast<std::size_t>(features[k]);
  }

  Indices features;        ///< O
  Vector values;           ///< y − μ[O]
  Vector noise_variances;  ///< the diagonal of R
};

/// What a predictor may overwrite. One thread's queries share it, so that it stays in the cache.
struct Scratch {
  /// The most centres that a mixture has.
  static constexpr std::size_t kMostCentres = 96;

  /// After this, no predictor allocates for a query with up to so many neighbours. On a wide table,
  /// only the averages are provided for.
  void reserve(std::size_t features, std::size_t neighbours, bool is_wide);

  /// Sets `rows` to the neighbours', and makes room for their `weights`.
  void list(Neighbours neighbours);

  /// Factorises matrix[O, O] + R.
  void factorise(const Block& matrix, const CentredObservation& observation,
                 const Execution& execution);

  single::Factor factor;
  std::vector<std::int32_t> rows;
  Vector weights;      ///< one for each neighbour, or centre
  Vector gaps;         ///< k
  Vector multiples;    ///< k, or m
  Vector sum;          ///< p
  Vector second_sum;   ///< p
  Block design;        ///< m × k
  Block distances;     ///< m × k, or k × centres
  Block slopes;        ///< k × p
  Block votes;         ///< m × p
  Block vote_weights;  ///< m × p
  CentredObservation warped;
};

}  // namespace skillinfer::adaptive
