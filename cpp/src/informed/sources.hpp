// All of a table's sources, and the one similarity that their weights make of them.
#pragma once

#include "adaptive/training_set.hpp"
#include "informed/informed.hpp"
#include "informed/source.hpp"

namespace skillinfer::informed {

inline std::size_t length_of(const Column& column) {
  return std::visit([](const auto& values) { return values.size(); }, column);
}

/// A description for each source.
using Entity = std::vector<Description>;

/// The columns' sources, in their order, and then that of the cells present.
class Sources {
 public:
  /// Those with a weight of 0 are left out, and so are names that are ids. `is_real(row, feature)`
  /// is read only if the last has a weight.
  Sources(std::span<const Column> columns, std::span<const double> weights, Index n_features,
          const std::function<bool(Index, Index)>& is_real, const Execution& execution);

  [[nodiscard]] std::size_t size() const { return sources_.size(); }
  [[nodiscard]] std::size_t cells_present() const { return size() - 1; }
  [[nodiscard]] bool has(std::size_t source) const { return sources_[source] != nullptr; }

  /// Throws unless these columns are of the same kinds as the known ones, and have so many rows.
  void check(std::span<const Column> columns, std::size_t n_rows) const;
  [[nodiscard]] Entity describe(std::span<const Column> columns, std::size_t row,
                                Indices observed) const;
  [[nodiscard]] Entity of_row(Index row, Indices observed) const;

  /// The weighted mean of the sources' similarities, to each known entity.
  void similarities(const Entity& entity, std::span<const double> weights, Eigen::ArrayXf& result,
                    SourceScratch& scratch) const;
  /// The same among some rows, with 1 on the diagonal.
  void pairs(std::span<const Index> rows, std::span<const double> weights, FloatMatrix& result,
             SourceScratch& scratch) const;

 private:
  [[nodiscard]] Description of_cells(Indices observed) const;
  [[nodiscard]] float share(std::span<const double> weights, std::size_t source) const;

  std::vector<std::unique_ptr<const Source>> sources_;
  std::vector<bool> is_text_;
  std::size_t n_rows_;
};

/// The similarity of each two of the scale's features by their labels; empty if those are ids.
FloatMatrix compare_features(const Texts& labels, const adaptive::Scale& scale);

}  // namespace skillinfer::informed
