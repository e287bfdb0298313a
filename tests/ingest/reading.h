#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "ingest/load.h"
#include "ingest/write/object_writer.h"

/// What the tests of reading share.
namespace ebb::ingest::reading {

inline Loaded MustLoad(std::string_view text, const LoadOptions& options = {}) {
  Result<Loaded> loaded = LoadText(text, "dump", options);
  if (!loaded) ADD_FAILURE() << loaded.error().message;
  return loaded.value_or(Loaded());
}

inline std::string Refusal(std::string_view text) {
  const Result<Loaded> loaded = LoadText(text, "dump");
  return loaded ? "accepted" : loaded.error().message;
}

inline Loaded EveryField() {
  const std::vector<std::string> paths = {EBB_INGEST_TESTDATA "/every_field.yaml"};
  return Load(paths).value();
}

/// Every object, one a line.
inline std::string Contents(const Cluster& cluster) {
  std::string text;
  for (const KindInfo& info : AllKinds()) {
    for (const Object& object : cluster.Objects(info.kind)) text += ToJsonText(object) + "\n";
  }
  return text;
}

/// `rest` is more members of the spec.
inline std::string PodText(std::string_view name, std::string_view node,
                           std::string_view rest = "") {
  return fmt::format(
      R"({{"apiVersion":"v1","kind":"Pod","metadata":{{"name":"{}","namespace":"shop"}},)"
      R"("spec":{{"nodeName":"{}","containers":[{{"name":"main"}}]{}}}}})",
      name, node, rest);
}

inline std::string Repeated(std::string_view text, std::size_t times) {
  std::string result;
  while (times-- > 0) result += text;
  return result;
}

class ScratchFolder {
 public:
  ScratchFolder() : path_(::testing::TempDir() + "ebb-ingest-XXXXXX") {
    EXPECT_NE(mkdtemp(path_.data()), nullptr);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { std::filesystem::remove_all(path_); }

  void Write(const std::string& name, std::string_view bytes) const {
    const std::filesystem::path file = path_ + "/" + name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << bytes;
  }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::span<const std::string> paths() const { return {&path_, 1}; }

 private:
  std::string path_;
};

}  // namespace ebb::ingest::reading
