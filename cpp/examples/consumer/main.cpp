// consumer MODEL [FEATURE VALUE]...
// Prints the feature to measure next, then each feature's name, mean and standard deviation.
#include <algorithm>
#include <exception>
#include <iostream>
#include <skillinfer/model_file.hpp>
#include <skillinfer/profile.hpp>
#include <string>

int main(int argc, char** argv) try {
  if (argc % 2 != 0) {
    std::cerr << "usage: consumer MODEL [FEATURE VALUE]...\n";
    return 2;
  }
  const skillinfer::SavedModel model = skillinfer::load_model(argv[1]);
  skillinfer::Profile profile(model.gaussian, {.weights = model.weights});
  for (int i = 2; i < argc; i += 2)
    profile.observe(model.index_of(argv[i]), std::stod(argv[i + 1]));

  const auto next = profile.suggest();
  std::cout << (next ? model.features[*next] : "") << '\n';
  std::cout.precision(17);
  for (std::size_t j = 0; j < model.features.size(); ++j) {
    const double mean = std::clamp(profile.mean()[j], model.lower[j], model.upper[j]);
    std::cout << model.features[j] << '\t' << mean << '\t' << profile.std()[j] << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
