#pragma once

#include <string_view>
#include <vector>

#include "config/autoscaler_flags.h"
#include "config/flag.h"
#include "model/policy/policy.h"
#include "model/policy/run_options.h"

/// The parts of `DecisionFlags`, one topic a file.
namespace ebb::config {

struct FlagTopic {
  /// Its heading in `help flags`.
  std::string_view title;
  FlagTable flags;
};

std::vector<FlagTopic> DecisionTopics(Settings& settings);

FlagTable NodeGroupFlags(GroupFlags& groups);
FlagTable ScaleDownFlags(Policy& policy);
FlagTable DrainFlags(DrainPolicy& drain);
FlagTable DisruptionFlags(DisruptionPolicy& policy);
FlagTable ScaleUpFlags(ScaleUpPolicy& up);
FlagTable LimitFlags(TotalLimits& totals);
FlagTable HealthFlags(HealthPolicy& health);
FlagTable KarpenterFlags(KarpenterPolicy& policy);

}  // namespace ebb::config
