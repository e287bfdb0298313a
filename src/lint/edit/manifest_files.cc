#include "lint/edit/manifest_files.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <system_error>

#include <fmt/format.h>

#include "base/whole_file.h"
#include "ingest/declarations.h"
#include "ingest/manifests.h"
#include "lint/edit/yaml_rewrite.h"

namespace ebb::edit {
namespace {

/// A larger file is a dump, whose tree would take gigabytes; its objects' own lines will do.
constexpr std::uintmax_t kMaxLocatedBytes = std::uintmax_t{16} << 20U;

/// Takes the items at the front that are in one file.
template <typename Item>
std::span<Item> TakeFile(std::span<Item>& items) {
  const auto end = std::ranges::find_if(
      items, [&](const Item& item) { return item.origin.file != items.front().origin.file; });
  const std::span<Item> taken(items.begin(), end);
  items = items.subspan(taken.size());
  return taken;
}

bool IsPlainFile(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

}  // namespace

Result<Declarations> ManifestFiles::Read(const std::string& default_namespace) {
  ingest::Manifests all;
  for (const std::string& path : paths_) {
    if (path == "-" && !piped_) {
      EBB_LET(bytes, ReadStandardInput());
      piped_ = std::move(bytes);
    }
    std::error_code ignored;
    const auto bad = std::filesystem::is_directory(path, ignored) ? ingest::BadDocuments::kWarn
                                                                  : ingest::BadDocuments::kRefuse;
    EBB_LET(read, path == "-" ? ingest::ReadManifestText(*piped_, path)
                              : ingest::ReadManifests(std::span(&path, 1), bad));
    std::ranges::move(read.objects, std::back_inserter(all.objects));
    std::ranges::move(read.warnings, std::back_inserter(all.warnings));
  }
  as_written_ = {};
  return ingest::Declare(
      all, paths_, default_namespace,
      [this](const Json& object, const Declared* declared) { as_written_.Add(object, declared); });
}

void ManifestFiles::Locate(std::span<Finding> findings) const {
  while (!findings.empty()) {
    const std::span<Finding> in_file = TakeFile(findings);
    const std::string& file = in_file.front().origin.file;
    std::error_code ignored;
    if (file == "-") {
      if (piped_ && piped_->size() <= kMaxLocatedBytes) edit::Locate(*piped_, in_file);
    } else if (IsPlainFile(file) && std::filesystem::file_size(file, ignored) <= kMaxLocatedBytes) {
      edit::Locate(ReadWholeFile(file, kMaxLocatedBytes).value_or(""), in_file);
    }
  }
}

Result<std::vector<Origin>> ManifestFiles::Write(std::span<const ManifestEdit> edits,
                                                 std::vector<std::string>& refusals) {
  std::vector<Origin> edited;
  while (!edits.empty()) {
    const std::span<const ManifestEdit> in_file = TakeFile(edits);
    const std::string& file = in_file.front().origin.file;
    if (!IsPlainFile(file)) {
      refusals.push_back(fmt::format("{} was not edited: it is not a plain file", file));
      continue;
    }
    EBB_LET(text, ReadWholeFile(file, SIZE_MAX));
    Rewritten rewritten = Rewrite(text, in_file);
    std::ranges::move(rewritten.refusals, std::back_inserter(refusals));
    if (rewritten.edited.empty()) continue;
    EBB_TRY(WriteFileAtomically(file, rewritten.text));
    std::ranges::move(rewritten.edited, std::back_inserter(edited));
  }
  return edited;
}

}  // namespace ebb::edit
