// The format is described in docs/formats.md.
#include "skillinfer/model_file.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <map>
#include <stdexcept>

#include "gaussian/low_rank_fit.hpp"
#include "linalg/low_rank.hpp"

namespace skillinfer {
namespace {

static_assert(std::endian::native == std::endian::little, "model files are little-endian");

constexpr std::string_view kMagic = "SKILLINF";
constexpr std::uint32_t kVersion = 2;
constexpr std::size_t kNameBytes = 32;

std::uint32_t crc32(std::string_view bytes) {
  static const auto table = [] {
    std::array<std::uint32_t, 256> entries{};
    for (std::uint32_t byte = 0; byte < entries.size(); ++byte) {
      std::uint32_t crc = byte;
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ ((crc & 1U) * 0xedb88320U);
      entries[byte] = crc;
    }
    return entries;
  }();
  std::uint32_t crc = ~0U;
  for (const char byte : bytes)
    crc = table[(crc ^ static_cast<std::uint8_t>(byte)) & 0xffU] ^ (crc >> 8U);
  return ~crc;
}

class Reader {
 public:
  explicit Reader(const std::filesystem::path& path) : path_(path), file_(path, std::ios::binary) {
    std::error_code error;
    size_ = std::filesystem::file_size(path, error);
    if (error || !file_) fail("cannot be opened");
    if (size_ < kMagic.size() || bytes(kMagic.size()) != kMagic) fail("is not a skillinfer model");
    if (number<std::uint32_t>() > kVersion) fail("was written by a newer skillinfer");
    for (auto count = number<std::uint32_t>(); count > 0; --count) {
      const std::string padded = bytes(kNameBytes);
      Section& section = sections_[padded.substr(0, padded.find('\0'))];
      section.length = number<std::uint64_t>();
      section.checksum = number<std::uint32_t>();
      section.start = position_;
      need(section.length);
      position_ += section.length;
    }
  }

  [[noreturn]] void fail(const std::string& reason) const {
    throw std::runtime_error(path_.string() + " " + reason);
  }

  std::string section(const std::string& name) {
    const auto found = sections_.find(name);
    if (found == sections_.end()) fail("is damaged: it has no section " + name);
    position_ = found->second.start;
    std::string content = bytes(found->second.length);
    if (crc32(content) != found->second.checksum) fail("is damaged in section " + name);
    return content;
  }

  [[nodiscard]] bool has(const std::string& name) const { return sections_.contains(name); }

  /// Any number of rows of `width` values.
  std::vector<double> rows(const std::string& name, std::size_t width) {
    const std::string content = section(name);
    if (content.size() % (width * sizeof(double)) != 0) fail("is damaged in section " + name);
    std::vector<double> values(content.size() / sizeof(double));
    if (!values.empty()) std::memcpy(values.data(), content.data(), content.size());
    return values;
  }

  std::vector<double> doubles(const std::string& name, std::size_t count) {
    std::vector<double> values = rows(name, 1);
    if (values.size() != count) fail("is damaged in section " + name);
    return values;
  }

 private:
  struct Section {
    std::uint64_t start = 0;
    std::uint64_t length = 0;
    std::uint32_t checksum = 0;
  };

  void need(std::uint64_t count) const {
    if (count > size_ - position_) fail("is truncated");
  }

  std::string bytes(std::uint64_t count) {
    need(count);
    std::string content(count, '\0');
    file_.seekg(static_cast<std::streamoff>(position_));
    if (!file_.read(content.data(), static_cast<std::streamsize>(count))) fail("cannot be read");
    position_ += count;
    return content;
  }

  template <class T>
  T number() {
    T value{};
    std::memcpy(&value, bytes(sizeof(T)).data(), sizeof(T));
    return value;
  }

  std::filesystem::path path_;
  std::ifstream file_;
  std::uint64_t size_ = 0;
  std::uint64_t position_ = 0;
  std::map<std::string, Section> sections_;
};

LowRank read_low_rank(Reader& reader, std::span<const double> mean) {
  const std::size_t size = mean.size();
  LowRank covariance{reader.doubles("diagonal", size)};
  if (reader.has("factor")) {
    covariance.factor = reader.rows("factor", size);
    return covariance;
  }
  const std::vector<double> table = reader.rows("table", size);
  try {
    covariance.factor =
        rebuild_factor({table.data(), table.size() / size, size}, mean,
                       reader.doubles("row_weight", 1)[0], reader.rows("factor_rest", 1));
  } catch (const std::invalid_argument&) {
    reader.fail("is damaged in section factor_rest");
  }
  return covariance;
}

}  // namespace

std::size_t SavedModel::index_of(std::string_view feature) const {
  const auto found = std::find(features.begin(), features.end(), feature);
  if (found == features.end())
    throw std::invalid_argument("unknown feature " + std::string(feature));
  return static_cast<std::size_t>(found - features.begin());
}

SavedModel load_model(const std::filesystem::path& path) { return load_model(path, {}); }

SavedModel load_model(const std::filesystem::path& path, const LoadOptions& options) {
  Reader reader(path);
  SavedModel model;
  const std::string names = reader.section("features");
  if (names.empty() || names.back() != '\0') reader.fail("is damaged in section features");
  for (std::size_t start = 0; start < names.size(); start += model.features.back().size() + 1) {
    model.features.emplace_back(&names[start]);
  }
  const std::size_t size = model.features.size();
  model.gaussian.mean = reader.doubles("mean", size);
  if (reader.has("diagonal")) {
    model.gaussian.low_rank = read_low_rank(reader, model.gaussian.mean);
    if (options.dense && size <= kMostDenseFeatures)
      model.gaussian.covariance = to_dense(model.gaussian.low_rank, {});
  } else {
    model.gaussian.covariance = reader.doubles("covariance", size * size);
  }
  model.gaussian.inflation = reader.doubles("inflation", size);
  const std::vector<double> facts = reader.doubles("fit", 3);
  model.gaussian.shrinkage = facts[0];
  model.gaussian.iterations = static_cast<std::size_t>(facts[1]);
  model.gaussian.converged = facts[2] != 0.0;
  model.lower = reader.doubles("lower", size);
  model.upper = reader.doubles("upper", size);
  model.weights = reader.doubles("weights", size);
  return model;
}

}  // namespace skillinfer
