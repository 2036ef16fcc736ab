// The public adaptive API. test_consumer.py holds its figures against Python's.
#include <algorithm>
#include <array>
#include <skillinfer/adaptive.hpp>
#include <sstream>
#include <stdexcept>
#include <thread>

#include "adaptive/adaptive.hpp"
#include "adaptive/revision.hpp"
#include "allocations.hpp"
#include "model_writer.hpp"

using namespace skillinfer;
using namespace test;

namespace {

constexpr double kOpen = std::numeric_limits<double>::infinity();
constexpr const char* kPath = "embedding.skillinfer";

AdaptiveModel load(const Sections& sections) {
  write_model(kPath, sections);
  return AdaptiveModel(kPath);
}

template <class Error, class Call>
bool says(const char* words, Call call) {
  try {
    call();
  } catch (const Error& error) {
    return std::string_view(error.what()).find(words) != std::string_view::npos;
  }
  return false;
}

/// The table's rows with ever more values given: none at first, and in the end all. Every third
/// entity lies far above the table, unless a bound stops it.
Table entities_of(Table table, double upper) {
  Table entities(12, table.cols);
  for (std::size_t i = 0; i < entities.rows; ++i) {
    const std::size_t count = i < 4 ? i : (table.cols * (i - 3) + 7) / 8;
    for (std::size_t j = 0; j < table.cols; ++j) {
      const double value = std::fmax(table.view()(i, j), 0.0) + (i % 3 == 2 ? 40.0 : 0.0);
      entities.view()(i, j) = (j + i) % table.cols < count ? std::min(value, upper) : kHole;
    }
  }
  return entities;
}

/// Writes all of a prediction as one row of 4 K + 1 values.
void flatten(const AdaptivePrediction& prediction, std::span<double> row) {
  auto next = row.begin();
  for (const auto part :
       {prediction.mean, prediction.std, prediction.ci_lower, prediction.ci_upper})
    next = std::copy(part.begin(), part.end(), next);
  *next = prediction.novelty;
}

/// The largest values and the least and the largest noise, each as a predictor's first call.
void check_extremes(const AdaptiveModel& model, double lower, double upper) {
  const std::size_t size = model.features().size();
  std::vector row(size, kHole);
  for (std::size_t j = 0; j < size; j += 2)
    row[j] = j % 4 == 0 ? std::min(upper, 1e150) : std::max(lower, -1e150);
  for (const double noise : {0.0, 1e150}) {
    AdaptivePredictor predictor(model, {.noise = std::vector(size, noise)});
    const std::size_t before = allocations();
    const AdaptivePrediction found = predictor.predict(row);
    CHECK(allocations() == before);
    for (std::size_t j = 0; j < size; ++j)
      CHECK(std::isfinite(found.mean[j]) && found.ci_lower[j] <= found.ci_upper[j]);
    CHECK(found.outside || noise > 0.0 || upper < kOpen);
  }
}

void check_serving(const Table& table, double lower, double upper) {
  const std::size_t size = table.cols;
  const AdaptiveModel model = load(sections_of(table, lower, upper));
  Table entities = entities_of(table, upper);
  Table expected(entities.rows, 4 * size + 1);

  const std::size_t news = calls_of_new;
  [[maybe_unused]] const std::size_t mallocs = calls_of_malloc;
  AdaptivePredictor predictor(model);
  CHECK(calls_of_new > news);  // the counters work
#ifdef WRAPS_MALLOC
  CHECK(calls_of_malloc - mallocs > calls_of_new - news);
#endif
  const std::size_t before = allocations();
  for (std::size_t i = 0; i < entities.rows; ++i) {
    const AdaptivePrediction found = predictor.predict(entities.view().row(i));
    flatten(found, expected.view().row(i));
    for (std::size_t j = 0; j < size; ++j) {
      CHECK(lower <= found.ci_lower[j] && found.ci_lower[j] <= found.ci_upper[j]);
      CHECK(found.ci_upper[j] <= upper && lower <= found.mean[j] && found.mean[j] <= upper);
    }
    CHECK(found.outside == (found.novelty > 1.0) && found.outside != found.outside_reason.empty());
    if (i == 0) CHECK(found.novelty == 0.0);
    if (i % 3 == 2 && upper > 20.0) CHECK(found.outside_reason == "too strong");
  }
  CHECK(allocations() == before);
  check_extremes(model, lower, upper);

  // Each thread starts elsewhere, so no result may depend on the one before it.
  std::array<std::thread, 5> threads;
  for (std::size_t t = 0; t < threads.size(); ++t) {
    threads[t] = std::thread([&, t] {
      AdaptivePredictor own(model);
      Table found(entities.rows, expected.cols);
      for (std::size_t step = 0; step < entities.rows; ++step) {
        const std::size_t i = (t + 7 * step) % entities.rows;
        flatten(own.predict(entities.view().row(i)), found.view().row(i));
      }
      CHECK(found.cells == expected.cells);
    });
  }
  for (auto& thread : threads) thread.join();
}

Table rounded_to_five_levels(Table table) {
  for (double& cell : table.cells) cell = std::clamp(std::round(cell / 2.0), 0.0, 4.0);
  return table;
}

/// Every row twice, which gives the fit a second calibration.
Table doubled(Table table) {
  const std::vector<double> once = table.cells;
  table.cells.insert(table.cells.end(), once.begin(), once.end());
  table.rows *= 2;
  return table;
}

void check_arguments() {
  Sections sections = sections_of(rounded_to_five_levels(random_table(40, 3)), 0.0, 1e200);
  sections["description"] = description_of(3, R"(, "levels": [[], [0.0, 1, 2, 3, 4e0], []])");
  const AdaptiveModel model = load(sections);
  CHECK(model.features().size() == 3 && model.index_of("2") == 2);
  CHECK(says<std::invalid_argument>("unknown feature 3", [&] { return model.index_of("3"); }));

  AdaptivePredictor predictor(load(sections), {.level = 0.5});  // which outlives that model
  const AdaptivePrediction first = predictor.predict(std::vector{2.5, kHole, kHole});
  const std::vector mean(first.mean.begin(), first.mean.end());
  const auto refuses = [&](const char* words, const std::vector<double>& row) {
    return says<std::invalid_argument>(words, [&] { return predictor.predict(row); });
  };
  CHECK(refuses("each of the 3 features, not 2", {1.0, 1.0}) && refuses("not 0", {}));
  CHECK(refuses("'2' is inf; an unknown value is NaN", {1.0, 1.0, kOpen}));
  CHECK(refuses("'0' is -0.5, outside its bounds 0 to", {-0.5, 1.0, 1.0}));
  CHECK(refuses("; the limit is", {1e151, 1.0, 1.0}));
  CHECK(refuses("'1' is 1.5, none of its levels", {1.0, 1.5, 1.0}));
  CHECK(std::ranges::equal(first.mean, mean));
  CHECK(predictor.predict(std::vector{1e150, kHole, kHole}).outside);

  for (const double level : {0.0, 1.0, 95.0, kHole})
    CHECK(says<std::invalid_argument>("level", [&] { AdaptivePredictor(model, {level}); }));
  for (const auto& noise : {std::vector{0.1}, {0.1, -0.1, 0.1}, {kHole, 0, 0}, {0, 0, 1e151}})
    CHECK(says<std::invalid_argument>("noise", [&] { AdaptivePredictor(model, {0.9, noise}); }));
  const std::vector exact(3, 0.0);
  predictor = AdaptivePredictor(model, {.noise = exact});
  const AdaptivePrediction given = predictor.predict(std::vector{2.5, kHole, kHole});
  CHECK(given.mean[0] == 2.5 && given.std[0] == 0.0 && given.std[1] > 0.0);
}

/// The noise is copied, and any array of a prediction may be the next one's argument.
void check_aliasing() {
  const AdaptiveModel model = load(sections_of(random_table(40, 5), -kOpen, kOpen));
  std::vector noise(5, 0.3);
  AdaptivePredictor predictor(model, {.noise = noise});
  AdaptivePredictor separate(model, {.noise = std::vector(5, 0.3)});
  std::ranges::fill(noise, 0.0);
  for (const auto array : {&AdaptivePrediction::mean, &AdaptivePrediction::std,
                           &AdaptivePrediction::ci_lower, &AdaptivePrediction::ci_upper}) {
    const auto last = predictor.predict(std::vector{4.0, kHole, kHole, 6.0, kHole}).*array;
    Table results(2, 4 * 5 + 1);
    flatten(separate.predict(last), results.view().row(0));
    flatten(predictor.predict(last), results.view().row(1));
    CHECK(std::ranges::equal(results.view().row(0), results.view().row(1)));
  }
}

void check_stored_fits() {
  Table table = random_table(30, 4, 0.1);
  const ColumnSummary summary = summarize_columns(table.view(), {});
  const std::vector lower(4, -50.0);
  const std::vector upper(4, 50.0);
  const adaptive::State state = adaptive::learn({table.view(), summary, lower, upper}, {}, 7, {});
  Sections whole = sections_of(table, lower[0], upper[0]);
  whole.insert({{"adaptive.plain", bytes_of(state.plain)},
                {"adaptive.warped", bytes_of(state.warped)},
                {"adaptive.calibration", bytes_of(state.calibration)},
                {"adaptive.shape", bytes_of(state.shape)},
                {"adaptive.twin_calibration", bytes_of(state.twin_calibration)}});
  const auto describe = [&](int revision, const std::string& rest) {
    std::string members = R"(, "methods": {"adaptive": {"state": ["plain"], "revision": )";
    return description_of(4, members.append(std::to_string(revision)).append(rest).append("}}"));
  };
  const auto with = [&](const std::string& name, const std::string& content) {
    Sections changed = whole;
    changed[name] = content;
    return changed;
  };
  const auto spread = [](const AdaptiveModel& model) {
    return AdaptivePredictor(model).predict(std::vector{4.0, kHole, kHole, 6.0}).std[1];
  };
  const int revision = adaptive::revision(false);
  whole["description"] = describe(revision, R"(, "seed": 7)");
  const AdaptiveModel stored = load(whole);
  const AdaptiveModel older = load(with("description", describe(1, R"(, "seed": 7)")));
  const AdaptiveModel reseeded = load(with("description", describe(1, R"(, "seed": 8)")));
  CHECK(!stored.was_fitted_on_load() && older.was_fitted_on_load());
  CHECK(spread(stored) == spread(older) && spread(stored) != spread(reseeded));

  // Damage that the checksums pass.
  const auto is_damaged = [](const Sections& sections) {
    return says<std::runtime_error>("embedding.skillinfer is damaged", [&] { load(sections); });
  };
  for (const auto& [name, content] : whole) {
    Sections without = whole;
    without.erase(name);
    CHECK(is_damaged(without));
    CHECK(is_damaged(with(name, content + bytes_of({1.0}))));
    if (name == "inflation" || name == "weights") continue;  // their values are not used
    const std::vector unknown(std::max<std::size_t>(content.size() / 8, 1), kHole);
    CHECK(is_damaged(with(name, bytes_of(unknown))));
  }
  const std::string description = whole["description"];
  for (std::size_t cut = 0; cut < description.size(); cut += 3)
    CHECK(is_damaged(with("description", description.substr(0, cut))));
  for (const std::string& text :
       {describe(1, R"(, "seed": -1)"), describe(1, R"(, "seed": 0, "groups": [1, 2])"),
        description_of(3), description_of(4, R"(, "levels": [[1, 2]])"),
        description_of(4, R"(, "levels": [["a"], [], [], []])"), std::string(100'000, '{')})
    CHECK(is_damaged(with("description", text)));
  CHECK(is_damaged(with("upper", bytes_of(std::vector(4, 1.0)))));
  CHECK(says<std::runtime_error>("needs a table", [&] { load(with("table", "")); }));
}

void check_files() {
  const std::string path = FIXTURES "/0.1.0/holed.skillinfer";
  CHECK(AdaptiveModel(path).was_fitted_on_load());
  CHECK(says<std::runtime_error>("cannot be opened", [] { AdaptiveModel("no such file"); }));
  const Execution impatient{.threads = 2, .poll = [] { throw std::invalid_argument("stop"); }};
  CHECK(says<std::invalid_argument>("stop", [&] { return AdaptiveModel(path, impatient); }));

  std::ostringstream stream;
  stream << std::ifstream(path, std::ios::binary).rdbuf();
  const std::string whole = stream.str();
  const auto is_refused = [](const std::string& bytes) {
    std::ofstream(kPath, std::ios::binary) << bytes;
    return throws<std::runtime_error>([] { return AdaptiveModel(kPath); });
  };
  std::string changed = whole;
  ++changed.back();  // in a section that is not needed
  CHECK(!is_refused(whole) && is_refused(changed) && is_refused(whole + '\0'));
  for (std::size_t cut = 0; cut < whole.size(); cut += 61) CHECK(is_refused(whole.substr(0, cut)));
}

}  // namespace

int main() {
  check_arguments();
  check_aliasing();
  check_stored_fits();
  check_files();
  check_serving(random_table(20, 1), -kOpen, kOpen);
  check_serving(random_table(1100, 7), -kOpen, kOpen);
  check_serving(random_table(40, 70, 0.2), -50.0, 50.0);
  check_serving(rounded_to_five_levels(random_table(80, 9, 0.1)), 0.0, 4.0);
  check_serving(doubled(random_table(30, 8)), -kOpen, kOpen);
  check_serving(random_table(14, 1003), -kOpen, kOpen);
  check_serving(rounded_to_five_levels(random_table(12, 1010, 0.2)), 0.0, 4.0);
}
