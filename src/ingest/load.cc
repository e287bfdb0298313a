#include "ingest/load.h"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <system_error>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ingest/collector.h"
#include "ingest/decode_pool.h"
#include "ingest/input/input_limits.h"
#include "ingest/paste.h"
#include "ingest/pasted_report.h"
#include "ingest/syntax/text_reader.h"
#include "ingest/text.h"

namespace ebb::ingest {
namespace {

unsigned LoadThreads(const LoadOptions& options) {
  // One thread reads and splits, and cannot keep more than a few others busy.
  constexpr unsigned kMostUseful = 6;
  return options.threads != 0 ? options.threads
                              : std::clamp(std::thread::hardware_concurrency(), 1U, kMostUseful);
}

/// Of those that are plain files.
std::uint64_t SizeOfFiles(std::span<const std::string> paths) {
  std::uint64_t total = 0;
  for (const std::string& path : paths) {
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(path, error);
    if (!error) total += size;
  }
  return total;
}

/// Packs documents into batches for the pool, and passes what comes back to the collector.
class Loader final : public FileSink {
 public:
  explicit Loader(const LoadOptions& options)
      : decoder_(options.read), collector_(decoder_), pool_(decoder_, LoadThreads(options)) {}

  Result<> BeginFile(const InputFile& file) override {
    return Push(file.named ? Step::kNamedFile : Step::kFoundFile, file.name);
  }
  Result<> EndFile() override { return Push(Step::kEndFile, ""); }
  Result<> Warn(std::string message) override { return Push(Step::kWarning, message); }
  Result<> Unreadable(Error error) override {
    list_.reset();
    EBB_TRY(Push(Step::kUnreadable, error.message));
    return Flush(/*drain=*/true);
  }

  Result<> Value(std::string_view json, std::size_t line) override {
    if (json.size() > kMaxObjectBytes) return Fail(TooLarge(line));
    return Push(Step::kValue, json, line);
  }
  Result<> BeginList(std::string_view json, std::size_t line) override {
    EBB_LET(head, decoder_.parser().Parse(json, line));
    list_ = std::make_shared<const ItemType>(ItemType::OfList(head));
    return Push(Step::kBeginList, json, line);
  }
  Result<> EndList(std::string_view json, std::size_t line) override {
    list_.reset();
    return Push(Step::kEndList, json, line);
  }

  void Expect(std::uint64_t bytes) { collector_.Expect(bytes); }

  /// `walked` is how the walk over the files ended.
  Result<Loaded> Finish(const Result<>& walked, const std::string& input) && {
    // A fault in what was read before comes first.
    EBB_TRY(Flush(/*drain=*/true));
    if (!walked) return Fail(walked.error());
    pool_.Stop();
    return std::move(collector_).Finish(input);
  }

 private:
  using Step = Batch::Step;
  static constexpr std::size_t kBatchBytes = std::size_t{192} << 10U;
  static constexpr std::size_t kBatchEntries = 1024;

  Result<> Push(Step step, std::string_view text, std::size_t line = 0) {
    if (failure_) return Fail(*failure_);
    batch_.entries.push_back({step, batch_.text.size(), text.size(), line, list_});
    batch_.text += text;
    if (batch_.text.size() < kBatchBytes && batch_.entries.size() < kBatchEntries) return {};
    // Several huge objects in flight at once would multiply the memory that one takes.
    return Flush(/*drain=*/batch_.text.size() > 16 * kBatchBytes);
  }

  Result<> Flush(bool drain) {
    if (failure_) return Fail(*failure_);
    batch_.text.append(JsonParser::kPadding, ' ');
    pool_.Submit(std::exchange(batch_, {}));
    while (std::optional<Batch> batch = pool_.Take(drain)) {
      if (Result<> collected = collector_.Collect(*batch); !collected) {
        failure_ = collected.error();
        return collected;
      }
      batch->text.clear();
      batch->entries.clear();
      if (batch->text.capacity() <= 4 * kBatchBytes) spare_.push_back(std::move(*batch));
    }
    if (!spare_.empty()) {
      batch_ = std::move(spare_.back());
      spare_.pop_back();
    }
    batch_.text.reserve(kBatchBytes + kBatchBytes / 4);
    return {};
  }

  Decoder decoder_;
  Collector collector_;
  DecodePool pool_;
  Batch batch_;
  std::vector<Batch> spare_;
  std::shared_ptr<const ItemType> list_;
  std::optional<Error> failure_;
};

}  // namespace

Result<Loaded> Load(std::span<const std::string> paths, const LoadOptions& options) {
  Loader loader(options);
  loader.Expect(SizeOfFiles(paths));
  FileVisitor visitor = DocumentVisitor(loader);
  Paste reports;
  Paste& paste = options.paste != nullptr ? *options.paste : reports;
  if (options.paste != nullptr || paths.size() > 1) {
    visitor = DivertPastes(std::move(visitor), paste,
                           options.paste != nullptr ? Pastes::kAll : Pastes::kReports);
  }
  if (options.on_progress) {
    visitor.on_progress = [&](std::string_view path, std::uint64_t bytes, std::uint64_t total) {
      options.on_progress({path, bytes, total});
    };
  }
  const Result<> walked = ForEachFile(paths, visitor);
  Result<Loaded> loaded = std::move(loader).Finish(walked, fmt::to_string(fmt::join(paths, ", ")));
  if (loaded) AddPastedReport(paste, loaded->newest.value_or(Time()), loaded->cluster);
  return loaded;
}

Result<Loaded> LoadText(std::string_view text, const std::string& name,
                        const LoadOptions& options) {
  Loader loader(options);
  MemorySource source(text);
  const Result<> walked = ForEachFile(name, source, DocumentVisitor(loader));
  return std::move(loader).Finish(walked, name);
}

}  // namespace ebb::ingest
