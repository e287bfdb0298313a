#include "cli/controller/process_identity.h"

#include <unistd.h>

#include <array>
#include <fstream>
#include <random>

#include <fmt/format.h>

#include "base/host.h"
#include "kube/auth/connection_options.h"

namespace ebb::cli {
namespace {

std::string HostName() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "ebb";
}

}  // namespace

std::string UniqueIdentity() {
  std::random_device random;
  return fmt::format("{}_{:08x}{:08x}", HostName(), random(), random());
}

std::optional<ObjectKey> OwnPod() {
  std::string name = Environment("POD_NAME");
  if (name.empty() && !Environment("KUBERNETES_SERVICE_HOST").empty()) name = HostName();
  std::string ns = Environment("POD_NAMESPACE");
  if (ns.empty()) {
    std::ifstream(kube::ConnectionOptions().service_account_directory + "/namespace") >> ns;
  }
  if (name.empty() || ns.empty()) return std::nullopt;
  return ObjectKey{ns, name};
}

}  // namespace ebb::cli
