// Model files for the C++ tests, written from docs/reference/formats.md.
#pragma once

#include <cstdint>
#include <fstream>
#include <map>
#include <string>

#include "check.hpp"

namespace test {

using Sections = std::map<std::string, std::string>;

inline std::string bytes_of(const std::vector<double>& values) {
  if (values.empty()) return {};
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)};
}

/// A description for features that are named by their positions, with any further `members`.
inline std::string description_of(std::size_t features, const std::string& members = "") {
  std::string text = R"({"notes": ["a \"quoted\", {note}: \\"], "features": {"values": [0)";
  for (std::size_t j = 1; j < features; ++j) text.append(", ").append(std::to_string(j));
  return text.append("]}").append(members).append("}");
}

/// A population that has fitted nothing but its Gaussian.
inline Sections sections_of(Table table, double lower, double upper) {
  const skillinfer::Gaussian gaussian = skillinfer::fit(table.view(), {.dense = false});
  Sections sections{{"description", description_of(table.cols)},
                    {"table", bytes_of(table.cells)},
                    {"mean", bytes_of(gaussian.mean)},
                    {"inflation", bytes_of(gaussian.inflation)},
                    {"fit", bytes_of({gaussian.shrinkage, 0.0, 1.0})},
                    {"lower", bytes_of(std::vector(table.cols, lower))},
                    {"upper", bytes_of(std::vector(table.cols, upper))},
                    {"weights", bytes_of(std::vector(table.cols, 1.0))}};
  for (std::size_t j = 0; j < table.cols; ++j)
    sections["features"].append(std::to_string(j)).push_back('\0');
  if (gaussian.covariance.empty()) {
    sections["diagonal"] = bytes_of(gaussian.low_rank.diagonal);
    sections["factor"] = bytes_of(gaussian.low_rank.factor);
  } else {
    sections["covariance"] = bytes_of(gaussian.covariance);
  }
  return sections;
}

inline void write_model(const std::string& path, const Sections& sections) {
  std::ofstream file(path, std::ios::binary);
  const auto write = [&](auto number) {
    file.write(reinterpret_cast<const char*>(&number), sizeof(number));
  };
  file << "SKILLINF";
  write(std::uint32_t{2});
  write(static_cast<std::uint32_t>(sections.size()));
  for (const auto& [name, content] : sections) {
    std::uint32_t crc = ~0U;
    for (const char byte : content) {
      crc ^= static_cast<std::uint8_t>(byte);
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ ((crc & 1U) * 0xedb88320U);
    }
    file << name << std::string(32 - name.size(), '\0');
    write(std::uint64_t{content.size()});
    write(~crc);
    file << content;
  }
}

}  // namespace test
