#pragma once

#include <memory>

#include "control/controller.h"

namespace ebb::control {

/// Ports that read the real cluster and provider and write to neither. Each write succeeds, and
/// later reads show it, so the controller takes its usual path; the observer hears each thing once.
class DryRun {
 public:
  DryRun(const Ports& real, const Policy& policy);

  [[nodiscard]] Ports ports() const { return {clock_, *api_, *provider_, *observer_, fence_}; }

 private:
  const ports::Clock& clock_;
  ports::WriteFence& fence_;
  std::unique_ptr<ports::ClusterApi> api_;
  std::unique_ptr<ports::Provider> provider_;
  std::unique_ptr<ports::Observer> observer_;
};

}  // namespace ebb::control
