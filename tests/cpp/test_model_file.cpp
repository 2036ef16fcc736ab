#include <fstream>
#include <skillinfer/model_file.hpp>
#include <sstream>
#include <stdexcept>

#include "check.hpp"

using namespace skillinfer;
using namespace test;

namespace {

bool is_refused(const std::string& bytes) {
  std::ofstream("damaged.skillinfer", std::ios::binary) << bytes;
  return throws<std::runtime_error>([] { load_model("damaged.skillinfer"); });
}

}  // namespace

int main() {
  const std::string path = FIXTURES "/0.1.0/holed.skillinfer";
  const SavedModel model = load_model(path);
  CHECK(model.features.size() == 7 && model.index_of("f3") == 3);
  CHECK(model.lower[0] == -9.0 && std::isinf(model.upper[0]) && model.gaussian.inflation[0] > 1.0);
  CHECK(throws<std::invalid_argument>([&] { return model.index_of("f9"); }));

  std::ostringstream stream;
  stream << std::ifstream(path, std::ios::binary).rdbuf();
  const std::string whole = stream.str();
  CHECK(!is_refused(whole));
  for (std::size_t cut = 0; cut < whole.size(); cut += 61) CHECK(is_refused(whole.substr(0, cut)));
  for (const std::size_t place :
       {std::size_t{0}, std::size_t{9}, std::size_t{55}, std::size_t{61}}) {
    std::string changed = whole;  // the magic, the version, a length, the first section's content
    changed[place] = '@';
    CHECK(is_refused(changed));
  }
  CHECK(throws<std::runtime_error>([] { load_model("no such file"); }));
}
