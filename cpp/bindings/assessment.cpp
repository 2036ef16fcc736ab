#include "arrays.hpp"
#include "assessment/procedure.hpp"

namespace skillinfer::bindings {
namespace {

using assessment::History;
using assessment::Procedure;

/// Runs cross as rows: entity, feature, round, inclusion, draw variance, value, error.
constexpr std::size_t kRunColumns = 7;
/// Results too: a score's three numbers, p_best, outside, a gap's three, the verdict.
constexpr std::size_t kResultColumns = 9;

struct Assessor {
  std::unique_ptr<Procedure> procedure;
  std::size_t entities;
  std::size_t features;
};

Assessor make_assessor(const Array& rows, const Array& weights, const Array& costs,
                       const IndexArray& groups, int goal, std::size_t entities, double budget,
                       double level, std::uint64_t seed, double width, std::size_t baseline,
                       std::vector<double> known, double margin, int threads) {
  const assessment::Table table{matrix(rows), vector(weights), vector(costs), vector(groups)};
  const assessment::Settings settings{static_cast<assessment::Goal>(goal),
                                      entities,
                                      budget,
                                      level,
                                      seed,
                                      width,
                                      baseline,
                                      std::move(known),
                                      margin};
  return {run(threads, [&](const auto& e) { return make_procedure(table, settings, e); }), entities,
          table.rows.cols};
}

History to_history(const Assessor& assessor, const Array& array) {
  const ConstMatrix rows = matrix(array);
  if (rows.cols != kRunColumns) throw py::value_error("a run has seven numbers");
  const auto index = [](double value, std::size_t size) {
    if (!(value >= 0 && value < static_cast<double>(size))) throw py::value_error("no such run");
    return static_cast<std::size_t>(value);
  };
  History history(assessor.entities);
  for (std::size_t i = 0; i < rows.rows; ++i) {
    assessment::Runs& runs = history[index(rows(i, 0), assessor.entities)];
    const std::size_t round = index(rows(i, 2), rows.rows);
    if (!runs.empty() && round < runs.back().round) throw py::value_error("runs are out of order");
    runs.push_back({index(rows(i, 1), assessor.features), round, rows(i, 3), rows(i, 4), rows(i, 5),
                    rows(i, 6)});
  }
  return history;
}

py::object plan_round(const Assessor& assessor, const Array& runs, int threads) {
  const History history = to_history(assessor, runs);
  const History next =
      run(threads, [&](const auto& e) { return assessor.procedure->plan(history, e); });
  std::vector<double> cells;
  for (std::size_t e = 0; e < next.size(); ++e) {
    for (const assessment::Run& r : next[e]) {
      cells.insert(cells.end(),
                   {static_cast<double>(e), static_cast<double>(r.feature),
                    static_cast<double>(r.round), r.inclusion, r.draw_variance, r.value, r.error});
    }
  }
  const std::size_t count = cells.size() / kRunColumns;
  return to_array(std::move(cells)).reshape({count, kRunColumns});
}

py::object assessed(const Assessor& assessor, const Array& runs, int threads) {
  const History history = to_history(assessor, runs);
  std::vector<double> cells;
  for (const assessment::Result& r :
       run(threads, [&](const auto& e) { return assessor.procedure->results(history, e); })) {
    cells.insert(cells.end(),
                 {r.score.value, r.score.lower, r.score.upper, r.p_best, r.is_outside ? 1.0 : 0.0,
                  r.gap.value, r.gap.lower, r.gap.upper, static_cast<double>(r.verdict)});
  }
  return to_array(std::move(cells)).reshape({assessor.entities, kResultColumns});
}

}  // namespace

void register_assessment(py::module_& module) {
  py::class_<Assessor>(module, "Assessor", py::module_local())
      .def(py::init(&make_assessor))
      .def("plan", plan_round)
      .def("results", assessed);
}

}  // namespace skillinfer::bindings
