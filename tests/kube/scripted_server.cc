#include "kube/scripted_server.h"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "http/pause.h"

namespace ebb::test {
namespace {

bool AwaitReadable(int socket, const std::stop_token& stop) {
  pollfd wanted{.fd = socket, .events = POLLIN};
  while (!stop.stop_requested()) {
    if (poll(&wanted, 1, 10) > 0) return true;
  }
  return false;
}

bool IsWholeRequest(const std::string& text) {
  const std::size_t head = text.find("\r\n\r\n");
  if (head == std::string::npos) return false;
  const std::size_t length = text.find("Content-Length: ");
  return length > head || text.size() >= head + 4 + std::stoul(text.substr(length + 16));
}

}  // namespace

void Caller::Write(std::string_view bytes) const {
  send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

void Caller::Answer(int status, std::string_view body, std::string_view headers) const {
  Write(fmt::format("HTTP/1.1 {} X\r\nConnection: close\r\nContent-Length: {}\r\n{}\r\n{}", status,
                    body.size(), headers, body));
}

void Caller::BeginStream() const {
  Write("HTTP/1.1 200 OK\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n");
}

void Caller::Send(std::string_view piece) const {
  Write(fmt::format("{:x}\r\n{}\r\n", piece.size(), piece));
}

void Caller::EndStream() const { Send(""); }

void Caller::Hang() const { http::Pause(std::chrono::hours(1), stop); }

ScriptedServer::ScriptedServer(std::function<void(const Caller&)> script)
    : script_(std::move(script)), listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (bind(listener_, generic, size) != 0 || listen(listener_, 64) != 0 ||
      getsockname(listener_, generic, &size) != 0) {
    throw std::runtime_error("cannot listen on loopback");
  }
  port_ = ntohs(address.sin_port);
  acceptor_ = std::jthread([this](const std::stop_token& stop) { Accept(stop); });
}

ScriptedServer::~ScriptedServer() {
  acceptor_ = {};
  close(listener_);
}

std::string ScriptedServer::url() const { return fmt::format("http://127.0.0.1:{}", port_); }

kube::Client ScriptedServer::Connect(kube::ConnectionOptions options) const {
  if (options.kubeconfig.empty()) options.kubeconfig = "/dev/null";
  options.server = url() + options.server;
  return kube::Client::Connect(options).value();
}

std::vector<std::string> ScriptedServer::requests() const {
  const std::scoped_lock lock(mutex_);
  return requests_;
}

void ScriptedServer::Accept(const std::stop_token& stop) {
  std::vector<std::jthread> callers;
  while (AwaitReadable(listener_, stop)) {
    callers.emplace_back([this, stop, socket = accept(listener_, nullptr, nullptr)] {
      Serve(socket, stop);
      close(socket);
    });
  }
}

void ScriptedServer::Serve(int socket, const std::stop_token& stop) {
  Caller caller{.socket = socket, .stop = stop};
  while (!IsWholeRequest(caller.text)) {
    std::array<char, 4096> block{};
    const ssize_t count = AwaitReadable(socket, stop) ? read(socket, block.data(), 4096) : 0;
    if (count <= 0) return;
    caller.text.append(block.data(), static_cast<std::size_t>(count));
  }
  {
    const std::scoped_lock lock(mutex_);
    caller.number = static_cast<int>(requests_.size());
    requests_.push_back(caller.text);
  }
  script_(caller);
}

}  // namespace ebb::test
