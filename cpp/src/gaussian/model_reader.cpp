#include "gaussian/model_reader.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <stdexcept>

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

}  // namespace

template <class T>
T ModelReader::number() {
  T value{};
  std::memcpy(&value, bytes(sizeof(T)).data(), sizeof(T));
  return value;
}

ModelReader::ModelReader(const std::filesystem::path& path)
    : path_(path), file_(path, std::ios::binary) {
  std::error_code error;
  size_ = std::filesystem::file_size(path, error);
  if (error) fail("cannot be opened: " + error.message());
  if (!file_) fail("cannot be opened");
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
  end_of_sections_ = position_;
}

void ModelReader::fail(const std::string& reason) const {
  // On Windows, string() throws for a name that the code page cannot spell.
  const std::u8string name = path_.u8string();
  throw std::runtime_error(std::string(name.begin(), name.end()) + " " + reason);
}

std::string ModelReader::section(const std::string& name) {
  const auto found = sections_.find(name);
  if (found == sections_.end()) fail("is damaged: it has no section " + name);
  position_ = found->second.start;
  std::string content = bytes(found->second.length);
  if (crc32(content) != found->second.checksum) fail("is damaged in section " + name);
  found->second.is_checked = true;
  return content;
}

std::vector<double> ModelReader::rows(const std::string& name, std::size_t width) {
  const std::string content = section(name);
  if (content.size() % (width * sizeof(double)) != 0) fail("is damaged in section " + name);
  std::vector<double> values(content.size() / sizeof(double));
  if (!values.empty()) std::memcpy(values.data(), content.data(), content.size());
  return values;
}

std::vector<double> ModelReader::doubles(const std::string& name, std::size_t count) {
  std::vector<double> values = rows(name, 1);
  if (values.size() != count) fail("is damaged in section " + name);
  return values;
}

void ModelReader::check_the_rest() {
  for (const auto& [name, place] : sections_) {
    if (!place.is_checked) section(name);
  }
  if (end_of_sections_ != size_) fail("is damaged: bytes follow its last section");
}

void ModelReader::need(std::uint64_t count) const {
  if (count > size_ - position_) fail("is truncated");
}

std::string ModelReader::bytes(std::uint64_t count) {
  need(count);
  std::string content(count, '\0');
  file_.seekg(static_cast<std::streamoff>(position_));
  if (!file_.read(content.data(), static_cast<std::streamsize>(count))) fail("cannot be read");
  position_ += count;
  return content;
}

}  // namespace skillinfer
