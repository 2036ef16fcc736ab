// What a stored fit records of the method that made it. See docs/reference/formats.md.
#pragma once

namespace skillinfer::adaptive {

/// It rises whenever the results or the State change by more than rounding. The two never share a
/// number, since a wide table was once fitted as any other. Python reads it from here.
constexpr int revision(bool is_wide) { return is_wide ? 5 : 4; }

}  // namespace skillinfer::adaptive
