// A direction for each row. The prediction is a unit vector, which its concentration may follow.
#pragma once

#include "edge_conv/tasks/criterion.h"

namespace edgestep {

std::unique_ptr<Criterion> make_direction(RegressionLoss::Kind kind, const Output& output);

/// It is 90 if one of the vectors is all zeros.
double degrees_between(View<const float> first, View<const float> second);

}  // namespace edgestep
