// Copies of some of a block's rows and columns. A result is reshaped, and may not alias its source.
#pragma once

#include "single/block.hpp"

namespace skillinfer::single {

/// result = source[rows, :]
void take_rows(const Block& source, Indices rows, Block& result);

/// result = source[rows, columns]. It is quickest if the columns ascend.
void take_cells(const Block& source, Indices rows, Indices columns, Block& result);

}  // namespace skillinfer::single
