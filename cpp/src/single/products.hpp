// Matrix products in single precision. A result is reshaped, and may alias no input. Each of its
// cells is summed in the order of the inner index, whatever the register width.
#pragma once

#include "single/block.hpp"

namespace skillinfer::single {

/// product = left right
void multiply(const Block& left, const Block& right, Block& product);

/// product = leftᵀ right, which is known to be symmetric. Only its upper triangle is defined.
void multiply_symmetric(const Block& left, const Block& right, Block& product);

/// sum = ∑ weights[i] × block[rows[i], :], with room for the block's stride.
void combine_rows(const Block& block, Indices rows, const float* weights, float* sum);

/// sum = ∑ weights[i] × (block[rows[i], :] − centre)², likewise.
void combine_squares(const Block& block, Indices rows, const float* weights, const float* centre,
                     float* sum);

/// The same two over all of the block's rows, the latter about 0.
void combine_rows(const Block& block, const float* weights, float* sum);
void combine_squares(const Block& block, const float* weights, float* sum);

/// a · b over `size` entries, a multiple of kLanes.
inline float dot(const float* a, const float* b, std::size_t size) {
  Pack sum = Pack::all(0.0F);
  for (std::size_t j = 0; j < size; j += kLanes) sum = madd(Pack::at(a + j), Pack::at(b + j), sum);
  return total(sum);
}

}  // namespace skillinfer::single
