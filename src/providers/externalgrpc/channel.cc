#include "providers/externalgrpc/channel.h"

#include <utility>
#include <vector>

#include <fmt/format.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/security/credentials.h>

#include "base/host.h"
#include "base/text.h"
#include "base/whole_file.h"
#include "http/url.h"
#include "providers/externalgrpc/library_log.h"

namespace ebb::providers::externalgrpc {
namespace {

constexpr std::string_view kService =
    "/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/";
/// The default of 4 MiB is too little for the instances of a large group.
constexpr int kMaxAnswerBytes = 256 << 20;

std::shared_ptr<grpc::Channel> Dial(const Endpoint& endpoint) {
  TakeLastGrpcError();
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxAnswerBytes);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // A repeated call could scale up twice.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  const auto url = http::Url::Parse("https://" + endpoint.address);
  if (!url || http::ProxyFromEnvironment(*url).empty()) {
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  }
  const auto credentials =
      endpoint.authority.empty()
          ? grpc::InsecureChannelCredentials()
          : grpc::SslCredentials({endpoint.authority, endpoint.key, endpoint.certificate});
  return grpc::CreateCustomChannel("dns:///" + endpoint.address, credentials, arguments);
}

/// How Claudie turns down a write while any change to the cluster is under way. A cloud's stock-out
/// may have the same words, but comes through a wrapper as `UNKNOWN`.
bool SaysBusy(const grpc::Status& status) {
  return status.error_code() == grpc::StatusCode::INTERNAL &&
         Contains(Lower(status.error_message()), "try again later");
}

ErrorCode CodeOf(const grpc::Status& status) {
  if (SaysBusy(status)) return ErrorCode::kBusy;
  switch (status.error_code()) {
    case grpc::StatusCode::UNAVAILABLE:
    case grpc::StatusCode::DEADLINE_EXCEEDED:
    case grpc::StatusCode::CANCELLED:
      return ErrorCode::kUnreachable;
    case grpc::StatusCode::UNIMPLEMENTED:
      return ErrorCode::kUnsupported;
    case grpc::StatusCode::UNAUTHENTICATED:
    case grpc::StatusCode::PERMISSION_DENIED:
      return ErrorCode::kRefused;
    case grpc::StatusCode::RESOURCE_EXHAUSTED:
      return ErrorCode::kOutOfCapacity;
    default:
      // Servers from before cluster-autoscaler 1.29 say it only in words.
      return Lower(status.error_message()).ends_with("not implemented") ? ErrorCode::kUnsupported
                                                                        : ErrorCode::kFailed;
  }
}

Error ErrorOf(const grpc::Status& status, std::string_view method, const Endpoint& endpoint) {
  const ErrorCode code = CodeOf(status);
  if (status.error_code() == grpc::StatusCode::DEADLINE_EXCEEDED) {
    return {code, fmt::format("the provider at {} did not answer {} within {} (grpc_timeout)",
                              endpoint.address, method, FormatDuration(endpoint.timeout))};
  }
  if (code == ErrorCode::kUnreachable) {
    const std::string detail = TakeLastGrpcError();
    return {code, fmt::format("cannot reach the provider at {}{}: {}{}", endpoint.address,
                              endpoint.authority.empty() ? "" : " over TLS", status.error_message(),
                              detail.empty() ? "" : " (" + detail + ")")};
  }
  return {code,
          fmt::format("the provider {} {}: {}", code == ErrorCode::kBusy ? "put off" : "failed",
                      method, status.error_message())};
}

}  // namespace

Channel::Channel(std::string config_path, Endpoint endpoint, std::stop_token stop)
    : config_path_(std::move(config_path)),
      endpoint_(std::move(endpoint)),
      stop_(std::move(stop)) {}

Result<std::string> Channel::Exchange(std::string_view method, const std::string& question) {
  if (!channel_) {
    endpoint_ = LoadEndpoint(config_path_).value_or(endpoint_);
    channel_ = Dial(endpoint_);
  }
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + endpoint_.timeout);
  const std::stop_callback cancel(stop_, [&context] { context.TryCancel(); });

  const grpc::Slice slice(question);
  grpc::CompletionQueue queue;
  grpc::ByteBuffer answer;
  grpc::Status status;
  const auto call = grpc::GenericStub(channel_).PrepareUnaryCall(
      &context, fmt::format("{}{}", kService, method), grpc::ByteBuffer(&slice, 1), &queue);
  call->StartCall();
  call->Finish(&answer, &status, &status);
  void* tag = nullptr;
  bool finished = false;
  queue.Next(&tag, &finished);

  if (!status.ok()) {
    if (CodeOf(status) == ErrorCode::kUnreachable) channel_.reset();
    return Fail(ErrorOf(status, method, endpoint_));
  }
  grpc::Slice whole;
  if (!answer.DumpToSingleSlice(&whole).ok()) return std::string();
  return std::string(whole.begin(), whole.end());
}

Result<Endpoint> LoadEndpoint(const std::string& config_path) {
  if (config_path.empty()) {
    return BadInput("externalgrpc needs --cloud-config: a file with the line `address: HOST:PORT`");
  }
  const auto text = ReadWholeFile(config_path);
  if (!text) return BadInput(text.error().In("--cloud-config").message);
  return ParseEndpoint(*text).map_error(
      [&](const Error& error) { return error.In("--cloud-config " + config_path); });
}

}  // namespace ebb::providers::externalgrpc
