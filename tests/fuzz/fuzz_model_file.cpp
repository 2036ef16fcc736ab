// A libFuzzer target for the readers of model files. See README.md.
#include <unistd.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <limits>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "embedding/population.hpp"
#include "skillinfer/adaptive.hpp"
#include "skillinfer/model_file.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace {

constexpr std::size_t kFileHead = 16;
constexpr std::size_t kName = 32;
constexpr std::size_t kSectionHead = kName + 12;
constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

std::uint32_t checksum(std::string_view bytes) {
  std::uint32_t crc = ~0U;
  for (const char byte : bytes) {
    crc ^= static_cast<std::uint8_t>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ ((crc & 1U) * 0xedb88320U);
  }
  return ~crc;
}

/// Each section's start and length.
std::vector<std::array<std::size_t, 2>> find_sections(std::string_view file) {
  std::vector<std::array<std::size_t, 2>> found;
  for (std::size_t at = kFileHead; at + kSectionHead <= file.size();) {
    std::uint64_t length = 0;
    std::memcpy(&length, &file[at + kName], sizeof length);
    at += kSectionHead;
    if (length > file.size() - at) break;
    found.push_back({at, length});
    at += length;
  }
  return found;
}

/// Counts and positions are stored as doubles too, which flipped bits seldom leave whole.
void change_a_number(std::string& content, std::mt19937& random) {
  char* place = &content[random() % (content.size() / 8) * 8];
  double old = 0.0;
  std::memcpy(&old, place, sizeof old);
  const std::array values{0.0,   1.0,    -1.0,   old + 1.0,  old - 1.0,   -old,     2.0 * old,
                          0.5,   1e-300, 0x1p31, 0x1p32,     0x1p63,      1e38,     1e149,
                          1e300, -1e300, 1000.0, old * 1e-9, kNotANumber, HUGE_VAL, -HUGE_VAL};
  std::memcpy(place, &values[random() % values.size()], sizeof old);
}

/// As AdaptiveModel, without the fit and the novelty's trials, which take most of its time.
void predict_from_the_stored_fit(const std::filesystem::path& path) {
  const skillinfer::Execution one_thread{1, {}};
  skillinfer::ModelReader reader(path);
  const skillinfer::embedding::Population population(reader, one_thread);
  if (!population.state) return;
  const skillinfer::adaptive::Model model(population.table(), *population.state, one_thread);
  skillinfer::adaptive::Predictor predictor(model);
  const std::vector<double> noise = population.robust_noise();
  std::vector<double> row(noise.size(), kNotANumber);
  std::vector<double> mean(row.size());
  std::vector<double> spread(row.size());
  for (std::size_t given = 0; given <= row.size(); given = 2 * given + 1) {
    std::copy_n(population.cells.begin(), given, row.begin());
    predictor.predict(row, noise, mean, spread);
  }
}

}  // namespace

/// Mostly changes one section and mends its checksum, so that the change is read.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  std::mt19937 random(seed);
  std::string file(data, data + size);
  const auto sections = find_sections(file);
  if (sections.empty() || random() % 16 == 0) return LLVMFuzzerMutate(data, size, most);
  const auto [start, length] = sections[random() % sections.size()];
  std::string content = file.substr(start, length);
  if (length >= 8 && length % 8 == 0 && random() % 4 != 0) {
    change_a_number(content, random);
  } else if (const std::size_t room = length + std::min<std::size_t>(most - size, 64); room > 0) {
    content.resize(room);
    content.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(content.data()), length, room));
  }
  const std::uint64_t new_length = content.size();
  const std::uint32_t crc = checksum(content);
  std::memcpy(&file[start - 12], &new_length, sizeof new_length);
  std::memcpy(&file[start - 4], &crc, sizeof crc);
  file.replace(start, length, content);
  std::copy(file.begin(), file.end(), data);
  return file.size();
}

/// The public readers may throw std::runtime_error, and nothing else.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto path =
      std::filesystem::temp_directory_path() / ("fuzz-" + std::to_string(getpid()) + ".skillinfer");
  const std::string file(data, data + size);
  std::ofstream(path, std::ios::binary) << file;
  try {
    static_cast<void>(skillinfer::load_model(path));
    try {
      predict_from_the_stored_fit(path);
    } catch (const std::invalid_argument&) {  // NOLINT(bugprone-empty-catch): judged below
    }
    if (std::hash<std::string>{}(file) % 32 == 0)
      static_cast<void>(skillinfer::AdaptiveModel(path, {1, {}}));
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): a refusal is right
  }
  std::filesystem::remove(path);
  return 0;
}
