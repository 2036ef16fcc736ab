// The named, checksummed sections of a model file. The format is described in
// docs/reference/formats.md.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "skillinfer/model_file.hpp"

namespace skillinfer {

/// Every fault of the file is thrown as a std::runtime_error that names it.
class ModelReader {
 public:
  explicit ModelReader(const std::filesystem::path& path);

  [[noreturn]] void fail(const std::string& reason) const;
  [[nodiscard]] bool has(const std::string& name) const { return sections_.contains(name); }
  std::string section(const std::string& name);
  /// Any number of rows of `width` values.
  std::vector<double> rows(const std::string& name, std::size_t width);
  std::vector<double> doubles(const std::string& name, std::size_t count);
  /// Checks the sections that have not been read, and that nothing follows the last one.
  void check_the_rest();

 private:
  struct Section {
    std::uint64_t start = 0;
    std::uint64_t length = 0;
    std::uint32_t checksum = 0;
    bool is_checked = false;
  };

  void need(std::uint64_t count) const;
  std::string bytes(std::uint64_t count);
  template <class T>
  T number();

  std::filesystem::path path_;
  std::ifstream file_;
  std::uint64_t size_ = 0;
  std::uint64_t position_ = 0;
  std::uint64_t end_of_sections_ = 0;
  std::map<std::string, Section> sections_;
};

/// Throws std::invalid_argument for an unknown name.
std::size_t index_among(std::span<const std::string> features, std::string_view feature);

/// What load_model returns, from a file that is already open.
SavedModel read_model(ModelReader& reader, const LoadOptions& options);

}  // namespace skillinfer
