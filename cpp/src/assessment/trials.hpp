// Features that are chosen by a table flatter it, so the model's own variance is too small for
// them. The whole procedure, choosing included, is run on held-out rows to learn by how much.
#pragma once

#include <cstdint>
#include <vector>

#include "assessment/estimate.hpp"

namespace skillinfer::assessment {

class Trials {
 public:
  /// `stages` are the costs that an entity has reached after each round; the first is a draw.
  /// Without any, or with a table too short or too sparse to tell, choosing is not trusted.
  Trials(const Reference& reference, const std::vector<double>& stages, std::uint64_t seed,
         const Execution& execution);

  /// Whether they went about as far as this cost. The calls below need that, but the next.
  [[nodiscard]] bool covers(double cost) const;
  /// Whether choosing promises to do better than drawing, at about this cost.
  [[nodiscard]] bool choosing_helps(double cost) const;
  /// The model's estimate, with a calibrated spread.
  [[nodiscard]] Estimate from_model(const Posterior& posterior, double cost) const;
  /// Whether the results fit worse than nearly all the held-out rows' did, in all or in a stretch.
  [[nodiscard]] bool is_misfit(const Posterior& posterior, double cost) const;

  struct Stage {
    double cost = 0.0;
    double usual_misfit = 1.0;
    double largest_misfit = 1.0;
    double largest_breakage = 0.0;
    /// Turns the model's standard deviation into a 90% interval's half-width.
    double reach = 0.0;
    bool choosing_helps = false;
  };

 private:
  [[nodiscard]] const Stage& nearest(double cost) const;

  std::vector<Stage> stages_;
};

}  // namespace skillinfer::assessment
