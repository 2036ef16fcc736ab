#include "adaptive/nearest_rows.hpp"

#include <algorithm>
#include <limits>

namespace skillinfer::adaptive {
namespace {

constexpr std::int32_t kPlaces = 2048;
// The first trim waits for this many rows, since until then they are taken a register at a time.
constexpr std::size_t kFirstLimit = 1024;
constexpr std::size_t kLimitPerRow = 3;
// A trim may keep this many rows too many, which spares it the last steps of its bisection.
constexpr std::size_t kSlack = 12;
// Distances within this share of each other differ only by rounding.
constexpr double kTiedShare = 4e-6;
// Keys are counted in whole groups, so that the loop needs no tail.
constexpr std::size_t kKeyGroup = 16;
constexpr std::int32_t kNoKey = std::numeric_limits<std::int32_t>::max();

static_assert(kFirstLimit + single::kLanes <= std::size_t{kPlaces} &&
                  kLimitPerRow * NearestRows::kMostRows + kSlack <= kFirstLimit,
              "every place must fit in a key's low bits");

/// How many of the first `count` keys are below this one. They are padded with kNoKey.
std::size_t count_below(const std::int32_t* keys, std::size_t count, std::int32_t key) {
  using Keys = Eigen::internal::packet_traits<std::int32_t>::type;
  constexpr std::size_t kWidth = sizeof(Keys) / sizeof(std::int32_t);
  static_assert(kKeyGroup % kWidth == 0);
  namespace packets = Eigen::internal;
  const Keys limit = packets::pset1<Keys>(key);
  Keys sum = packets::pset1<Keys>(0);
  for (std::size_t i = 0; i < count; i += kWidth) {
    // Keys are not negative, so the sign of the difference says which is smaller.
    const Keys gap = packets::psub(packets::ploadu<Keys>(keys + i), limit);
    sum = packets::padd(sum, packets::plogical_shift_right<31>(gap));
  }
  return static_cast<std::size_t>(packets::predux(sum));
}

/// A key rounded down to a multiple of kPlaces.
constexpr std::int32_t without_place(std::int32_t key) {
  return static_cast<std::int32_t>(static_cast<std::uint32_t>(key) & ~std::uint32_t{kPlaces - 1});
}

}  // namespace

void NearestRows::reset(std::size_t size, std::size_t candidates) {
  size_ = size;
  count_ = 0;
  limit_ = kFirstLimit;
  bound_ = std::numeric_limits<float>::infinity();
  const std::size_t room = std::min(candidates, kFirstLimit) + single::kLanes + kKeyGroup;
  if (rows_.size() < room) {
    distances_.resize(room);
    rows_.resize(room);
    keys_.resize(room);
  }
  list_.clear();
  list_.reserve(size + kSlack);
}

// The bits of a float that is not negative are ordered as it is.
void NearestRows::make_keys() {
  const float* distances = distances_.data();
  std::int32_t* keys = keys_.data();
  for (std::int32_t i = 0, count = static_cast<std::int32_t>(count_); i < count; ++i)
    keys[i] = without_place(std::bit_cast<std::int32_t>(distances[i]) + kPlaces / 2) + i;
  std::fill_n(keys + count_, kKeyGroup, kNoKey);
}

void NearestRows::trim() {
  make_keys();
  const std::int32_t* keys = keys_.data();
  std::int32_t low = kNoKey;
  std::int32_t high = 0;
  for (std::size_t i = 0; i < count_; ++i) {
    low = std::min(low, keys[i]);
    high = std::max(high, keys[i] + 1);
  }
  for (std::size_t below = count_; below > size_ + kSlack;) {
    const std::int32_t middle = low + (high - low) / 2;
    const std::size_t found = count_below(keys, count_, middle);
    if (found < size_) {
      low = middle;
    } else {
      high = middle;
      below = found;
    }
  }
  float* distances = distances_.data();
  std::int32_t* rows = rows_.data();
  std::size_t kept = 0;
  for (std::size_t i = 0, count = count_; i < count; ++i) {
    distances[kept] = distances[i];
    rows[kept] = rows[i];
    kept += keys[i] < high ? 1 : 0;
  }
  count_ = kept;
  limit_ = kLimitPerRow * size_ + kSlack;
  // A later row has to round to less than the farthest that was kept.
  bound_ = std::bit_cast<float>(std::max(without_place(high - 1) - kPlaces / 2, 0));
}

void NearestRows::finish(double added) {
  if (count_ > size_ + kSlack) trim();
  make_keys();
  list_.resize(count_);
  for (std::size_t i = 0; i < count_; ++i) {
    list_[count_below(keys_.data(), count_, keys_[i])] = {distances_[i],
                                                          static_cast<std::size_t>(rows_[i])};
  }
  list_.resize(std::min(count_, size_));
  // The few that were equal at 13 bits alone are put in order.
  for (std::size_t i = 1; i < list_.size(); ++i) {
    for (std::size_t place = i; place > 0; --place) {
      double& distance = list_[place].squared_distance;
      const double before = list_[place - 1].squared_distance;
      if (distance > before * (1.0 + kTiedShare)) break;
      if (distance >= before * (1.0 - kTiedShare)) {
        distance = before;
        break;
      }
      std::swap(list_[place], list_[place - 1]);
    }
  }
  for (Neighbour& neighbour : list_) neighbour.squared_distance += added;
}

}  // namespace skillinfer::adaptive
