#include "observe/server.h"

#include <chrono>
#include <future>
#include <stdexcept>
#include <string>
#include <thread>

#include <gmock/gmock.h>
#include <httplib.h>

namespace ebb::observe {
namespace {

httplib::Client PatientClient(int port) {
  httplib::Client client("127.0.0.1", port);
  client.set_read_timeout(std::chrono::minutes(3));
  return client;
}

Server::Route Saying(const char* path, const std::string& text) {
  return {"GET", path, [text](const Server::Request&) { return Server::Response{200, text}; }};
}

Server::Route Endless(const char* path) {
  const auto trickle = [] {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    return std::string("x");
  };
  return {"GET", path, [trickle](const Server::Request&) {
            return Server::Response{.type = "text/event-stream", .stream = trickle};
          }};
}

/// Reads the start of an answer, and no more until it is destroyed.
class StalledClient {
 public:
  StalledClient(int port, const std::string& path)
      : thread_([this, port, path] {
          PatientClient(port).Get(path, [this](const char*, std::size_t) {
            started_.set_value();
            leave_.get_future().wait();
            return false;
          });
        }) {
    first_piece_.wait();
  }
  ~StalledClient() {
    leave_.set_value();
    thread_.join();
  }

 private:
  std::promise<void> started_;
  std::future<void> first_piece_ = started_.get_future();
  std::promise<void> leave_;
  std::thread thread_;
};

TEST(Server, KeepsThreadsForOtherRoutesAndFreesThoseOfClientsThatLeave) {
  Server server;
  server.Add(1, {Endless("/stream"), Saying("/beside", "beside")});
  server.Add(1, {Saying("/other", "other")});
  const int port = server.Listen("127.0.0.1:0").value();
  httplib::Client client = PatientClient(port);
  {
    const StalledClient stalled(port, "/stream");
    EXPECT_EQ(client.Get("/other")->body, "other");
    EXPECT_EQ(client.Get("/beside")->status, 503);
  }
  while (client.Get("/beside")->status != 200) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

TEST(Server, CompressesWithGzipOnlyAndSendsNoRanges) {
  const std::string text(200'000, 'a');
  Server server;
  server.Add(4, {Saying("/", text)});
  httplib::Client client = PatientClient(server.Listen("127.0.0.1:0").value());
  const auto packed = client.Get("/", {{"Accept-Encoding", "gzip, br"}, {"Range", "bytes=5-9"}});
  EXPECT_EQ(packed->get_header_value("Content-Encoding"), "gzip");
  EXPECT_EQ(packed->body, text);
  EXPECT_FALSE(client.Get("/", {{"Accept-Encoding", "br"}})->has_header("Content-Encoding"));
}

TEST(Server, CanListenAfterAnAttemptHasFailed) {
  Server first;
  const int taken = first.Listen("127.0.0.1:0").value();
  Server second;
  EXPECT_FALSE(second.Listen("127.0.0.1:" + std::to_string(taken)));
  EXPECT_TRUE(second.Listen("127.0.0.1:0"));
}

TEST(Server, SaysWhatIsWrongWithARequestOrARoute) {
  Server server;
  server.Add(4, {{"GET", "/", [](const Server::Request&) -> Server::Response {
                    throw std::runtime_error("no luck");
                  }}});
  httplib::Client client = PatientClient(server.Listen("127.0.0.1:0").value());
  EXPECT_EQ(client.Post("/")->status, 405);
  EXPECT_EQ(client.Get("/")->body, "ebb failed: no luck\n");
  EXPECT_THAT(Server().Listen("80", "page-address").error().message,
              ::testing::StartsWith("--page-address=80: expected"));
}

}  // namespace
}  // namespace ebb::observe
