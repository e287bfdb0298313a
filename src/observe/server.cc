#include "observe/server.h"

#include <fcntl.h>
#include <netdb.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <exception>
#include <system_error>

#include <fmt/format.h>
#include <httplib.h>

#include "base/text.h"

namespace ebb::observe {
namespace {

constexpr std::size_t kScrapeThreads = 8;
/// For the probes, and to refuse what finds its own threads busy.
constexpr std::size_t kSpareThreads = 4;
constexpr std::size_t kChunkSize = 64 << 10;

/// The numeric address of this end of a socket.
std::optional<ListenAddress> LocalAddressOf(int socket) {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  auto* const address = reinterpret_cast<sockaddr*>(&storage);
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (getsockname(socket, address, &size) != 0 ||
      (storage.ss_family != AF_INET && storage.ss_family != AF_INET6) ||
      getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
                  NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return std::nullopt;
  }
  return ListenAddress{host.data(), static_cast<int>(ParseInteger(port.data()).value_or(0))};
}

/// The library waits for its connections and does not show them, so they are found by their
/// address. A duplicate stays the same socket, whatever another thread closes meanwhile.
void HangUpOn(const ListenAddress& listener) {
  const bool any = IsAnyOf(listener.host, {"0.0.0.0", "::"});
  for (int descriptor = 0; descriptor < FD_SETSIZE; ++descriptor) {
    const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (copy < 0) continue;
    const std::optional<ListenAddress> local = LocalAddressOf(copy);
    if (local && local->port == listener.port && (any || local->host == listener.host)) {
      shutdown(copy, SHUT_RDWR);
    }
    close(copy);
  }
}

/// The library would choose Brotli at its slowest, which takes seconds for a megabyte, and would
/// cut ranges out of answers that differ each time.
void SimplifyRequest(httplib::Request& request) {
  const bool gzip = Contains(request.get_header_value("Accept-Encoding"), "gzip");
  request.headers.erase("Accept-Encoding");
  if (gzip) request.set_header("Accept-Encoding", "gzip");
  request.ranges.clear();
}

/// Keeps `seat` until the client has it all, or has gone.
void SendResponse(Server::Response given, httplib::Response& response,
                  const std::shared_ptr<void>& seat = {}) {
  response.status = given.status;
  if (given.stream) {
    response.set_chunked_content_provider(
        given.type, [next = std::move(given.stream), seat](std::size_t, httplib::DataSink& sink) {
          const std::optional<std::string> piece = next();
          if (!piece) sink.done();
          return !piece || sink.write(piece->data(), piece->size());
        });
  } else if (!seat || given.body.empty()) {
    response.set_content(given.body, given.type);
  } else {
    const auto body = std::make_shared<const std::string>(std::move(given.body));
    response.set_chunked_content_provider(
        given.type, [body, seat](std::size_t sent, httplib::DataSink& sink) {
          const std::string_view piece = std::string_view(*body).substr(sent, kChunkSize);
          if (piece.empty()) sink.done();
          return piece.empty() || sink.write(piece.data(), piece.size());
        });
  }
}

}  // namespace

Result<ListenAddress> ParseListenAddress(std::string_view address, std::string_view flag) {
  const std::size_t colon = address.rfind(':');
  const std::optional<std::int64_t> port =
      colon == std::string_view::npos ? std::nullopt : ParseInteger(address.substr(colon + 1));
  if (!port || *port < 0 || *port > UINT16_MAX) {
    return BadInput(fmt::format("--{}={}: expected HOST:PORT or :PORT", flag, address));
  }
  std::string_view host = address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return ListenAddress{std::string(host), static_cast<int>(*port)};
}

std::string Server::Request::Header(const std::string& name) const {
  return request_.get_header_value(name);
}

std::string Server::Request::Parameter(const std::string& name) const {
  return request_.get_param_value(name);
}

Server::Server() : server_(std::make_unique<httplib::Server>()) {
  server_->new_task_queue = [this] { return new httplib::ThreadPool(threads_ + kSpareThreads); };
  // A connection keeps its thread.
  server_->set_keep_alive_max_count(1);
  server_->set_keep_alive_timeout(1);
  server_->set_tcp_nodelay(true);
  // The default, SO_REUSEPORT, would let two processes share a port and each answer half the
  // probes.
  server_->set_socket_options([this](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    socket_ = socket;
  });
  server_->set_pre_routing_handler(
      [this](const httplib::Request& request, httplib::Response& response) {
        SimplifyRequest(const_cast<httplib::Request&>(request));
        try {
          Answer(request, response);
        } catch (const std::exception& error) {
          SendResponse({500, fmt::format("ebb failed: {}\n", error.what())}, response);
        }
        return httplib::Server::HandlerResponse::Handled;
      });
}

Server::~Server() {
  if (!thread_.joinable()) return;
  server_->stop();
  // Again and again, since one more may just have been accepted.
  while (!ended_) {
    HangUpOn(bound_);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  thread_.join();
}

void Server::Add(std::size_t threads, std::vector<Route> routes) {
  threads_ += threads;
  const Room room = std::make_shared<Room::element_type>(threads);
  for (Route& route : routes) {
    const std::string path = route.path;
    routes_[path] = {std::move(route), room};
  }
}

void Server::Add(const Monitoring& monitoring) {
  const auto scrape = [metrics = monitoring.metrics](const Request&) {
    return Response{200, metrics(), "text/plain; version=0.0.4; charset=utf-8"};
  };
  Add(kScrapeThreads, {{"GET", "/metrics", scrape}});
  const auto add_probe = [this](const char* path, const std::function<HealthAnswer()>& check,
                                int failure) {
    routes_[path].first = {"GET", path, [check, failure](const Request&) {
                             const HealthAnswer health = check();
                             return Response{health.ok ? 200 : failure, health.text};
                           }};
  };
  add_probe("/health-check", monitoring.liveness, 500);
  add_probe("/healthz", monitoring.liveness, 500);
  add_probe("/readyz", monitoring.readiness, 503);
}

void Server::Protect(Guard guard, const std::map<std::string, std::string>& headers) {
  guard_ = std::move(guard);
  server_->set_default_headers({headers.begin(), headers.end()});
}

void Server::Answer(const httplib::Request& request, httplib::Response& response) const {
  if (auto refusal = guard_ ? guard_(Request(request)) : std::nullopt) {
    return SendResponse(std::move(*refusal), response);
  }
  const auto found = routes_.find(request.path);
  if (found == routes_.end()) return SendResponse({404, "There is no such page.\n"}, response);
  const Route& route = found->second.first;
  if (route.method != (request.method == "HEAD" ? "GET" : request.method)) {
    response.set_header("Allow", route.method);
    return SendResponse({405, fmt::format("This takes only {}.\n", route.method)}, response);
  }
  std::shared_ptr<void> seat;
  if (const Room& room = found->second.second) {
    seat = {room.get(), [room](void*) { ++*room; }};
    if (--*room < 0) {
      response.set_header("Retry-After", "1");
      return SendResponse({503, "ebb is busy with other requests. Try again.\n"}, response);
    }
  }
  SendResponse(route.answer(Request(request)), response, seat);
}

int Server::Bind(const std::string& host, int port) {
  // After a failure, newer versions of the library bind nothing until they are stopped.
  server_->stop();
  if (port == 0) return server_->bind_to_any_port(host);
  return server_->bind_to_port(host, port) ? port : -1;
}

Result<int> Server::Listen(std::string_view address, std::string_view flag) {
  EBB_LET(where, ParseListenAddress(address, flag));
  errno = 0;
  // As in Go, no host means both IP versions, where the machine has both.
  int port = Bind(where.host.empty() ? "::" : where.host, where.port);
  if (port < 0 && where.host.empty()) port = Bind("0.0.0.0", where.port);
  if (port < 0) {
    const std::string cause = errno != 0 ? std::generic_category().message(errno) : "no such host";
    return BadInput(fmt::format("cannot listen on --{}={}: {}", flag, address, cause));
  }
  // The library's backlog of 5 would make some of a burst of clients wait a second.
  listen(socket_, SOMAXCONN);
  bound_ = LocalAddressOf(socket_).value_or(where);
  thread_ = std::thread([this] {
    server_->listen_after_bind();
    ended_ = true;
  });
  // `stop` does nothing to a server that has not started yet.
  while (!server_->is_running() && !ended_) std::this_thread::yield();
  return port;
}

bool Server::on_loopback() const {
  return bound_.host == "::1" || StartsWithAny(bound_.host, {"127.", "::ffff:127."});
}

}  // namespace ebb::observe
