// Spending one budget on several entities, in rounds. A procedure holds no results: its plan and
// its estimates are functions of the history that it is handed. docs/how-it-works/assessment.md has
// the method.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "assessment/run.hpp"
#include "assessment/table.hpp"
#include "skillinfer/execution.hpp"

namespace skillinfer::assessment {

enum class Goal : std::uint8_t { kScore, kBest, kGap };
enum class Verdict : std::uint8_t { kNone, kBetter, kWorse, kWithin };

struct Settings {
  Goal goal = Goal::kScore;
  std::size_t entities = 0;
  double budget = 0.0;
  double level = 0.9;
  std::uint64_t seed = 0;
  /// For a score: an entity is finished once its interval is no wider. 0 for no such stop.
  double width = 0.0;
  /// For a gap: the baseline's place among the entities, what is known of it beforehand (a value or
  /// NaN for each feature), and the largest gap that does not matter.
  std::size_t baseline = 0;
  std::vector<double> known{};
  double margin = 0.0;
};

struct Interval {
  double value = kNaN;
  double lower = kNaN;
  double upper = kNaN;
};

struct Result {
  Interval score{};
  double p_best = kNaN;
  bool is_outside = false;
  Interval gap{};
  Verdict verdict = Verdict::kNone;
};

/// Each entity's runs.
using History = std::vector<Runs>;

class Procedure {
 public:
  Procedure() = default;
  Procedure(const Procedure&) = delete;
  Procedure& operator=(const Procedure&) = delete;
  virtual ~Procedure() = default;

  /// The next round's runs, once none is awaited. There are none when it is finished.
  [[nodiscard]] virtual History plan(const History& history, const Execution& execution) const = 0;
  [[nodiscard]] virtual std::vector<Result> results(const History& history,
                                                    const Execution& execution) const = 0;
};

/// The table is copied. Throws std::invalid_argument on bad input.
std::unique_ptr<Procedure> make_procedure(const Table& table, const Settings& settings,
                                          const Execution& execution);

}  // namespace skillinfer::assessment
