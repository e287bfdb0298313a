#pragma once

#include <functional>
#include <mutex>
#include <stop_token>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "kube/client.h"

namespace ebb::test {

/// One request, and the connection that it came on. Returning from the script closes that.
struct Caller {
  /// From 0, over all connections.
  int number = 0;
  /// The request line, headers and body.
  std::string text;
  int socket = -1;
  std::stop_token stop;

  [[nodiscard]] bool Has(std::string_view part) const { return text.find(part) != text.npos; }
  void Write(std::string_view bytes) const;
  void Answer(int status, std::string_view body, std::string_view headers = "") const;
  /// A watch: the head, pieces, and the proper end, without which the connection counts as cut.
  void BeginStream() const;
  void Send(std::string_view piece) const;
  void EndStream() const;
  /// Says nothing more until the server is destroyed.
  void Hang() const;
};

/// A plain HTTP server on loopback that can misbehave as a real one cannot be made to.
class ScriptedServer {
 public:
  explicit ScriptedServer(std::function<void(const Caller&)> script);
  ~ScriptedServer();

  [[nodiscard]] std::string url() const;
  [[nodiscard]] kube::Client Connect(kube::ConnectionOptions options = {}) const;
  [[nodiscard]] std::vector<std::string> requests() const;

 private:
  void Accept(const std::stop_token& stop);
  void Serve(int socket, const std::stop_token& stop);

  const std::function<void(const Caller&)> script_;
  int listener_;
  int port_ = 0;
  mutable std::mutex mutex_;
  std::vector<std::string> requests_;
  std::jthread acceptor_;
};

}  // namespace ebb::test
