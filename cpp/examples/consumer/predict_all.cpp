// predict_all MODEL [FEATURE VALUE]...
//   Prints the feature to measure next, then each feature's name, mean and standard deviation.
// predict_all --adaptive MODEL [LEVEL [NOISE]] < ENTITIES
//   Reads a line for each entity, with a value or "nan" for each feature. Prints its novelty and
//   why it is outside, if it is; then each feature's name, mean, standard deviation and interval.
#include <algorithm>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <skillinfer/adaptive.hpp>
#include <skillinfer/model_file.hpp>
#include <skillinfer/profile.hpp>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

double number(const std::string& word) {
  char* end = nullptr;
  const double value = std::strtod(word.c_str(), &end);
  if (word.empty() || *end != '\0') throw std::invalid_argument("'" + word + "' is not a number");
  return value;
}

void run_profile(std::span<const std::string> arguments) {
  const skillinfer::SavedModel model = skillinfer::load_model(arguments[0]);
  skillinfer::Profile profile(model.gaussian, {.weights = model.weights});
  for (std::size_t i = 1; i < arguments.size(); i += 2)
    profile.observe(model.index_of(arguments[i]), number(arguments[i + 1]));

  const auto next = profile.suggest();
  std::cout << (next ? model.features[*next] : "") << '\n';
  for (std::size_t j = 0; j < model.features.size(); ++j) {
    const double mean = std::clamp(profile.mean()[j], model.lower[j], model.upper[j]);
    std::cout << model.features[j] << '\t' << mean << '\t' << profile.std()[j] << '\n';
  }
}

void run_adaptive(std::span<const std::string> arguments) {
  const skillinfer::AdaptiveModel model(arguments[0]);
  if (model.was_fitted_on_load()) std::cerr << "The file held no current fit, so one was made.\n";
  const double level = arguments.size() > 1 ? number(arguments[1]) : 0.95;
  std::vector<double> noise;
  if (arguments.size() > 2) noise.assign(model.features().size(), number(arguments[2]));
  skillinfer::AdaptivePredictor predictor(model, {.level = level, .noise = noise});

  for (std::string line; std::getline(std::cin, line);) {
    std::vector<double> observed;
    std::istringstream words(line);
    for (std::string word; words >> word;) observed.push_back(number(word));

    const skillinfer::AdaptivePrediction found = predictor.predict(observed);
    std::cout << found.novelty << '\t' << (found.outside ? found.outside_reason : "") << '\n';
    for (std::size_t j = 0; j < observed.size(); ++j) {
      std::cout << model.features()[j] << '\t' << found.mean[j] << '\t' << found.std[j] << '\t'
                << found.ci_lower[j] << '\t' << found.ci_upper[j] << '\n';
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const bool is_adaptive = argc > 1 && arguments[0] == "--adaptive";
  std::cout.precision(17);
  if (is_adaptive && argc >= 3 && argc <= 5) {
    run_adaptive(std::span(arguments).subspan(1));
  } else if (!is_adaptive && argc % 2 == 0) {
    run_profile(arguments);
  } else {
    std::cerr << "usage: predict_all MODEL [FEATURE VALUE]...\n"
                 "       predict_all --adaptive MODEL [LEVEL [NOISE]] < ENTITIES\n";
    return 2;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
