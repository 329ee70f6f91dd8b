// Some yes-or-no answers for each row, as 1, 0 or NaN for unknown. The head gives logits, and the
// predictions are the probabilities of yes.
#pragma once

#include "edge_conv/tasks/criterion.h"

namespace edgestep {

std::unique_ptr<Criterion> make_binary(const Output& output, const TaskSettings& settings);

}  // namespace edgestep
