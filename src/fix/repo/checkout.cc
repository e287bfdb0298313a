#include "fix/repo/checkout.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "base/whole_file.h"
#include "rewrite/yaml_documents.h"

namespace ebb::repo {
namespace {

/// A larger file is data or a dump, whose tree would take gigabytes.
constexpr std::size_t kMaxManifestBytes = std::size_t{16} << 20U;

SourceFile SourceFileOf(std::string text) {
  SourceFile file{std::move(text), {}, {}};
  Result<std::vector<Json>> documents = edit::DocumentsOf(file.text);
  if (documents) {
    file.documents = *std::move(documents);
  } else {
    file.fault = documents.error().message;
  }
  return file;
}

Result<> CheckEditable(const SourceFile& file) {
  const std::string_view text = file.text;
  if (Contains(text.substr(0, text.find("apiVersion")), "DO NOT EDIT"))
    return BadInput("it is generated, and says DO NOT EDIT");
  if (std::ranges::any_of(file.documents, [](const Json& it) { return it.contains("sops"); }))
    return BadInput("SOPS signs it");
  return {};
}

/// Takes back what has been written. Returns the files that it could not restore.
std::string Restore(std::span<const FileEdit> written) {
  std::string left;
  for (const FileEdit& file : written) {
    std::error_code error;
    const bool restored = file.before ? WriteFileAtomically(file.path, *file.before).has_value()
                                      : std::filesystem::remove(file.path, error);
    if (!restored) left += " " + file.name;
  }
  return left;
}

}  // namespace

Path Resolved(const Path& folder, const Path& name) {
  std::error_code error;
  Path path = std::filesystem::weakly_canonical(folder / name, error);
  if (error) path = (folder / name).lexically_normal();
  return path.has_filename() ? path : path.parent_path();
}

bool IsWithin(const Path& path, const Path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
         folder.end();
}

std::string Checkout::NameOf(const Path& path) const {
  return path.lexically_relative(folder_).generic_string();
}

bool Checkout::Has(const Path& path) const {
  std::error_code ignored;
  return drafts_.contains(path) || std::filesystem::is_regular_file(path, ignored);
}

const SourceFile& Checkout::Read(const Path& path) {
  if (const auto draft = drafts_.find(path); draft != drafts_.end()) return *draft->second;
  const auto [entry, fresh] = stored_.try_emplace(path);
  if (!fresh) return entry->second;
  Result<std::string> text = BadInput("there is no such file");
  if (Has(path)) text = ReadWholeFile(path, kMaxManifestBytes);
  entry->second = text ? SourceFileOf(*std::move(text)) : SourceFile{{}, {}, text.error().message};
  return entry->second;
}

Json Checkout::ValueAt(const Place& place) {
  const std::vector<Json>& documents = Read(place.file).documents;
  if (place.document >= documents.size() || !documents[place.document].contains(place.pointer))
    return {};
  const Json& value = documents[place.document][place.pointer];
  if (!place.embedded) return value;
  const auto inner = edit::DocumentsOf(TextOf(value)).value_or(std::vector<Json>());
  return *place.embedded < inner.size() ? inner[*place.embedded] : Json();
}

Result<> Checkout::Set(const Place& place, const Json& value) {
  if (ValueAt(place) == value) return {};
  const auto edited = [&]() -> Result<std::string> {
    if (!IsWithin(place.file, folder_)) return BadInput("it is outside the folder");
    const SourceFile& file = Read(place.file);
    EBB_TRY(CheckEditable(file));
    std::vector<Json> documents = file.documents;
    Json& slot = documents.at(place.document)[place.pointer];
    if (place.embedded) {
      EBB_LET(inner, edit::DocumentsOf(TextOf(slot)));
      inner.at(*place.embedded) = value;
      EBB_LET(text, edit::WithDocuments(TextOf(slot), inner));
      slot = text;
    } else {
      slot = value;
    }
    return edit::WithDocuments(file.text, documents);
  }();
  if (!edited) return Fail(edited.error().In(NameOf(place.file) + " cannot be edited"));
  drafts_[place.file] = std::make_shared<const SourceFile>(SourceFileOf(*edited));
  return {};
}

Result<> Checkout::Create(const Path& path, std::string text) {
  if (!IsWithin(path, folder_))
    return BadInput(fmt::format("{} is outside the folder", NameOf(path.parent_path())));
  drafts_[path] = std::make_shared<const SourceFile>(SourceFileOf(std::move(text)));
  return {};
}

std::vector<FileEdit> Checkout::Edits() const {
  std::vector<FileEdit> edits;
  for (const auto& [path, draft] : drafts_) {
    FileEdit file{path, NameOf(path), std::nullopt, draft->text};
    const auto old = stored_.find(path);
    if (old != stored_.end() && old->second.fault.empty()) file.before = old->second.text;
    if (file.before != file.after) edits.push_back(std::move(file));
  }
  return edits;
}

Result<> WriteEdits(const std::vector<FileEdit>& edits) {
  for (const FileEdit& file : edits) {
    const Result<std::string> now = ReadWholeFile(file.path, SIZE_MAX);
    if (file.before ? now != *file.before : now.has_value())
      return BadInput(file.name + " has changed meanwhile, so no file was written; run this again");
  }
  for (std::size_t at = 0; at < edits.size(); ++at) {
    const Result<> written = WriteFileAtomically(edits[at].path, edits[at].after);
    if (written) continue;
    const std::string left = Restore(std::span(edits).first(at));
    return BadInput(written.error().message +
                    (left.empty() ? "; no file was changed" : "; these stay edited:" + left));
  }
  return {};
}

}  // namespace ebb::repo
