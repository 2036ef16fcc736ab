// Predicts three of an occupation's features from two others, with a model of O*NET.
#include <cmath>
#include <cstdio>
#include <exception>
#include <skillinfer/adaptive.hpp>
#include <vector>

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::fputs("usage: consumer MODEL\n", stderr);
    return 2;
  }
  const skillinfer::AdaptiveModel model(argv[1]);                  // one for all threads
  skillinfer::AdaptivePredictor predictor(model, {.level = 0.9});  // one for each thread

  std::vector<double> observed(model.features().size(), NAN);  // NaN means not measured
  observed[model.index_of("Skill:Programming")] = 0.8;
  observed[model.index_of("Skill:Mathematics")] = 0.6;
  const skillinfer::AdaptivePrediction found = predictor.predict(observed);

  std::printf("novelty %.2f, %s the table\n", found.novelty, found.outside ? "outside" : "inside");
  std::printf("%-23s  mean   std  90%% interval\n", "feature");
  for (const char* name : {"Skill:Systems Analysis", "Skill:Writing", "Knowledge:Biology"}) {
    const std::size_t j = model.index_of(name);
    std::printf("%-23s  %.2f  %.2f  %.2f to %.2f\n", name, found.mean[j], found.std[j],
                found.ci_lower[j], found.ci_upper[j]);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
