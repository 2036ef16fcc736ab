// Which features are reverse-keyed: those that fall as the table's first factor rises.
#pragma once

#include <vector>

#include "linalg/dense.hpp"

namespace skillinfer::adaptive {

/// `z` holds z-scores, and NaN for holes. Returns the leading eigenvector of the matrix whose entry
/// for two features is their sum of products about their means, over the rows that have both.
///
/// The power iteration starts from a draw for each row, so negating a column negates its loading
/// and changes nothing else.
RowArray first_factor_loadings(const RowMatrix& z);

/// True where the loading is negative, with one exception. A feature with holes and under 20 values
/// says little of its own direction. If nine in ten of the others, and at least five, are keyed
/// alike, it follows them, unless its n values oppose the factor with a correlation beyond 2.5 /
/// √n.
std::vector<bool> find_reverse_keyed(const RowMatrix& z);

}  // namespace skillinfer::adaptive
