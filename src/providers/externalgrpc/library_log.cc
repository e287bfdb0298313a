#include "providers/externalgrpc/library_log.h"

#include <mutex>
#include <string>
#include <utility>

#include <grpcpp/version_info.h>

// gRPC logs through Abseil since 1.65.
#if GRPC_CPP_VERSION_MAJOR == 1 && GRPC_CPP_VERSION_MINOR < 65
#define EBB_GRPC_HAS_OWN_LOG
#include <grpc/support/log.h>
#else
#include <absl/log/globals.h>
#include <absl/log/initialize.h>
#include <absl/log/log_sink.h>
#include <absl/log/log_sink_registry.h>
#endif

namespace ebb::providers::externalgrpc {
namespace {

/// Returns the error that was kept until now.
std::string KeepError(std::string error) {
  // Never destroyed, since gRPC's threads may log at exit.
  static auto* const mutex = new std::mutex();
  static auto* const kept = new std::string();
  const std::scoped_lock lock(*mutex);
  return std::exchange(*kept, std::move(error));
}

#ifdef EBB_GRPC_HAS_OWN_LOG
void DivertLog() {
  gpr_set_log_function([](gpr_log_func_args* line) {
    if (line->severity == GPR_LOG_SEVERITY_ERROR) KeepError(line->message);
  });
}
#else
void DivertLog() {
  struct Sink : absl::LogSink {
    void Send(const absl::LogEntry& line) override {
      if (line.log_severity() >= absl::LogSeverity::kError) {
        KeepError(std::string(line.text_message()));
      }
    }
  };
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  absl::AddLogSink(new Sink());
}
#endif

}  // namespace

std::string TakeLastGrpcError() {
  static std::once_flag diverted;
  std::call_once(diverted, DivertLog);
  return KeepError({});
}

}  // namespace ebb::providers::externalgrpc
