// A checkpoint that broke on one topic, or was trained on it, misses no single question by much.
// It shows in a stretch of neighbouring questions that nearly all go the same way.
#pragma once

#include "assessment/posterior.hpp"

namespace skillinfer::assessment {

/// The largest log likelihood ratio (Page's CUSUM) that a stretch of the measured questions gives
/// for having lost most of its right answers, or its wrong ones. Stretches run in the table's order
/// and in the clusters'. Features with more than two values take no part.
double breakage(const Posterior& posterior);

}  // namespace skillinfer::assessment
