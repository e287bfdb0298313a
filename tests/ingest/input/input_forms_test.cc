#include <nlohmann/json.hpp>

#include "base/system/utf8_locale.h"
#include "ingest/manifests.h"
#include "ingest/packing.h"
#include "ingest/reading.h"

namespace ebb::ingest::reading {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

const std::string kNodeJson =
    R"({"apiVersion":"v1","kind":"Node","metadata":{"name":"n","annotations":{"note":"é😀"}}})";
const std::string kPodJson = PodText("a", "n");
const std::string kNodeYaml =
    "apiVersion: v1\nkind: Node\nmetadata:\n  name: 'n'\n  annotations:\n    note: é😀\n";
const std::string kPodYaml =
    "apiVersion: v1\nkind: Pod\nmetadata: {name: a, namespace: shop}\n"
    "spec:\n  nodeName: 'n'\n  containers:\n  - name: main\n";

std::string Replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string JsonList(const std::string& items, std::string_view kind = "List") {
  return nlohmann::json::parse(
             fmt::format(R"({{"apiVersion":"v1","items":[{}],"kind":"{}"}})", items, kind))
             .dump(2) +
         "\n";
}

std::string YamlList(const std::vector<std::string>& items) {
  std::string text = "apiVersion: v1\nitems:\n";
  for (const std::string& item : items) {
    text += "- " + Replaced(item.substr(0, item.size() - 1), "\n", "\n  ") + "\n";
  }
  return text + "kind: List\nmetadata:\n  resourceVersion: \"\"\n";
}

std::string Kindless(const std::string& object) {
  nlohmann::json value = nlohmann::json::parse(object);
  value.erase("kind");
  value.erase("apiVersion");
  return value.dump();
}

std::string Utf16(const std::string& text, bool big, bool marked) {
  std::u16string units = std::filesystem::path(std::u8string(text.begin(), text.end())).u16string();
  if (marked) units.insert(0, u"\uFEFF");
  std::string bytes;
  for (const char16_t unit : units) {
    bytes +=
        {static_cast<char>(unit >> (big ? 8U : 0U)), static_cast<char>(unit >> (big ? 0U : 8U))};
  }
  return bytes;
}

const std::string kCleanJson = JsonList(kNodeJson + "," + kPodJson);
const std::string kCleanYaml = YamlList({kNodeYaml, kPodYaml});

void ExpectClean(const PackedFiles& forms) {
  const std::string want = Contents(MustLoad(kCleanJson).cluster);
  ASSERT_EQ(std::ranges::count(want, '\n'), 2);
  for (const auto& [name, text] : forms) {
    SCOPED_TRACE(name);
    const Loaded loaded = MustLoad(text);
    EXPECT_EQ(Contents(loaded.cluster), want);
    EXPECT_THAT(loaded.warnings, IsEmpty());
  }
}

TEST(InputForms, EveryArrangementOfObjectsGivesTheSameCluster) {
  const std::string logs = "==== START logs for container a of pod b ====\n{\"kind\": broken\n" +
                           PodText("z", "n") +
                           "\nno line end==== END logs for container a of pod b ====\n";
  ExpectClean({
      {"JSON Lines", kNodeJson + "\n" + kPodJson + "\n"},
      {"concatenated", kNodeJson + kPodJson},
      {"bare array", "[" + kNodeJson + ",\n" + kPodJson + "]"},
      {"array of lists", "[" + JsonList(kNodeJson) + "," + JsonList(kPodJson) + "]"},
      {"list of lists",
       JsonList(JsonList(kNodeJson) + "," + JsonList(Kindless(kPodJson), "PodList"))},
      {"kind after the items",
       JsonList(Kindless(kNodeJson), "NodeList") + JsonList(Kindless(kPodJson), "PodList")},
      {"no kind anywhere", kNodeJson + R"({"items":[)" + Kindless(kPodJson) + "]}"},
      {"a guess that the list refutes",
       kCleanJson + JsonList(Kindless(PodText("z", "n")), "OtherList")},
      {"cluster-info dump", JsonList(kNodeJson) + logs + JsonList(kPodJson)},
      {"cluster-info dump as YAML", YamlList({kNodeYaml}) + logs + "---\n" + YamlList({kPodYaml})},
      {"the same object twice", PodText("a", "old") + kCleanJson},
      {"watch events", kNodeJson + R"({"type":"ADDED","object":)" + kPodJson + "}" +
                           PodText("z", "n") + R"({"type":"DELETED","object":)" +
                           PodText("z", "n") + "}"},
      {"YAML list", kCleanYaml},
      {"YAML documents", "%YAML 1.1\n---\n" + kNodeYaml + "...\n--- # pod\n" + kPodYaml + "---\n"},
      {"YAML lists appended", YamlList({kNodeYaml}) + YamlList({kPodYaml})},
      {"YAML objects appended", kNodeYaml + kPodYaml},
      {"YAML then JSON", kNodeYaml + kPodJson},
      {"JSON then YAML", kNodeJson + "\n" + kPodYaml},
      {"YAML sequence", "- " + kNodeJson + "\n- " + kPodJson},
      {"flow YAML", kNodeYaml + "---\n{\n  kind: Pod, metadata: {name: a, namespace: shop},\n"
                                "  spec: {nodeName: \"n\", containers: [{name: main}],},\n}\n"},
      {"anchors across items",
       YamlList({Replaced(kNodeYaml, "'n'", "&node 'n'"), Replaced(kPodYaml, "'n'", "*node")})},
  });
}

TEST(InputForms, WhatTerminalsAndEditorsAddChangesNothing) {
  for (const std::string& clean : {kCleanJson, kCleanYaml}) {
    const std::string crlf = Replaced(clean, "\n", "\r\n");
    ExpectClean({
        {"byte-order mark", "\xEF\xBB\xBF" + clean},
        {"two marked files", "\xEF\xBB\xBF" + clean + "\xEF\xBB\xBF" + clean},
        {"CRLF", crlf},
        {"PowerShell", Utf16(crlf, false, true)},
        {"big-endian", Utf16(clean, true, true)},
        {"warning", "Warning: v1 Endpoints is deprecated: use EndpointSlice\n" + clean},
        {"klog", "W0105 09:30:00.000000 1 gcp.go:119] WARNING: the plugin is deprecated\n" + clean},
        {"prompts", "[me@host ~]$ kubectl get nodes,pods -A\n" + clean + "me@host:~$ \n"},
        {"PowerShell prompt", "PS C:\\> kubectl get pods\n" + clean + "PS C:\\> "},
        {"table above", "NAME   STATUS   AGE\nn      Ready    1d\n$ kubectl get\n" + clean},
        {"Markdown",
         "It is stuck:\n\n- since Monday\nnote: \"x\n```yaml\n" + clean + "```\nThanks!\n"},
        {"indented", "    " + Replaced(clean, "\n", "\n    ")},
        {"gzip", Compress(clean)},
        {"gzip members", Compress(clean.substr(0, 40)) + Compress(clean.substr(40))},
        {"gzip of UTF-16", Compress(Utf16(crlf, false, true))},
        {"xz", Compress(clean, ARCHIVE_FILTER_XZ)},
        {"zstd", Compress(clean, ARCHIVE_FILTER_ZSTD)},
        {"bzip2", Compress(clean, ARCHIVE_FILTER_BZIP2)},
    });
  }
}

TEST(InputForms, Latin1IsRepaired) {
  for (const std::string& clean : {kCleanJson, kCleanYaml}) {
    const Cluster cluster = MustLoad(Replaced(clean, "é😀", "\xE9")).cluster;
    EXPECT_EQ(cluster.FindNode("n")->annotations.Get("note"), "é");
  }
}

TEST(InputForms, ALongLineKeepsItsCharacters) {
  const std::string note = Repeated("😀é", 9000);
  const std::string yaml = Replaced(kNodeYaml, "é😀", note);
  for (const std::string& text :
       {yaml, Utf16(Replaced(yaml, note, note + note + note), false, true)}) {
    EXPECT_THAT(
        Replaced(MustLoad(text).cluster.FindNode("n")->annotations.Get("note").str(), note, ""),
        IsEmpty());
  }
}

const PackedFiles kBundle = {
    {"bundle/cluster-resources/nodes.json",
     R"([{"metadata":{"name":"n","annotations":{"note":"é😀"},"uid":""}}])"},
    {"bundle/cluster-resources/pods/shop.json.gz", Compress(JsonList(kPodJson))},
    {"bundle/cluster-resources/pods/._shop.json", "resource fork metadata"},
    {"bundle/cluster-resources/pod-disruption-budgets/shop.yaml",
     "apiVersion: policy/v1\nitems: null\nkind: PodDisruptionBudgetList\n"},
    {"bundle/cluster-info/cluster_version.json", R"({"info":{"gitVersion":"v1.29.3"}})"},
    {"bundle/logs/a.log", PodText("z", "n")},
    {"bundle/shop/a/logs.txt", PodText("z", "n")},
    {"bundle/analysis.json", R"([{"name":"not kubernetes"}])"},
    {"bundle/README.md", "```\n" + PodText("z", "n")},
    {"bundle/core", std::string("\x7f\0\0\0", 4)}};

TEST(InputForms, ABundleReadsAlikeAsAFolderAndAsAnArchive) {
  ExpectClean({{"tar", Pack(ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_NONE, kBundle)},
               {"tar.gz", Pack(ARCHIVE_FORMAT_TAR_GNUTAR, ARCHIVE_FILTER_GZIP, kBundle)},
               {"zip", Pack(ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE, kBundle)}});
  const ScratchFolder folder;
  for (const auto& [name, bytes] : kBundle) folder.Write(name, bytes);
  std::filesystem::create_directory_symlink(folder.path(), folder.path() + "/circle");
  const Loaded loaded = Load(folder.paths()).value();
  EXPECT_EQ(Contents(loaded.cluster), Contents(MustLoad(kCleanJson).cluster));
  EXPECT_EQ(loaded.server_version, "v1.29.3");
  EXPECT_TRUE(loaded.cluster.Lists(Kind::kPdb));
  EXPECT_FALSE(loaded.cluster.Lists(Kind::kDaemonSet));
}

TEST(InputForms, AMembersNameNeedNotBeAscii) {
  const PackedFiles files = {{"größe/all.json", kCleanJson}, {"größe/é.log", PodText("z", "n")}};
  // Only in such a locale does the writer mark the names as UTF-8, as other programs always do.
  const auto pack = [&](int format) {
    const Utf8Locale locale;
    return Pack(format, ARCHIVE_FILTER_NONE, files);
  };
  const std::string zip = pack(ARCHIVE_FORMAT_ZIP);
  ExpectClean({{"zip", zip}, {"pax", pack(ARCHIVE_FORMAT_TAR_PAX_INTERCHANGE)}});
  EXPECT_THAT(Refusal(Replaced(zip, "ö", "\xFF\xFF")), HasSubstr("a member's name cannot be read"));
}

TEST(InputForms, AFolderMayHoldTemplatesButNoBrokenPartOfADump) {
  const ScratchFolder folder;
  folder.Write("all.json", kCleanJson);
  folder.Write("chart.yaml", "kind: Pod\nmetadata: {{ .Values.x }}\n");
  EXPECT_THAT(Load(folder.paths())->warnings, ElementsAre(HasSubstr("chart.yaml: line 2: ")));
  folder.Write("more.json", kCleanJson.substr(0, 100));
  EXPECT_THAT(Load(folder.paths()).error().message, HasSubstr("more.json: line 7: the JSON ends"));
}

TEST(InputForms, AFileInAnUnknownEncodingIsNotLeftOutOfADump) {
  const ScratchFolder folder;
  folder.Write("all.json", kCleanJson);
  folder.Write("more.json", Utf16(PodText("z", "n"), false, false));
  const Result<Loaded> loaded = Load(folder.paths());
  ASSERT_FALSE(loaded);
  EXPECT_THAT(loaded.error().message, HasSubstr("more.json: line 1: this is binary data, UTF-32"));
}

TEST(InputForms, AStatusWithoutItsConfigMapIsTheStatus) {
  for (const char* status :
       {"time: 2026-01-05 10:30:00.25 +0100 CET\nautoscalerStatus: Running\nclusterWide: {}\n",
        "Cluster-autoscaler status at 2026-01-05 09:30:00.25 +0000 UTC:\nCluster-wide:\n"}) {
    const Loaded loaded = MustLoad(status);
    EXPECT_THAT(loaded.cluster.config_maps()
                    .at({"kube-system", "cluster-autoscaler-status"})
                    ->data.at("status"),
                HasSubstr("2026-01-05"));
    EXPECT_EQ(loaded.newest, ParseTime("2026-01-05T09:30:00Z"));
  }
}

TEST(InputForms, AMistypedKindDoesNotHideAPod) {
  for (const std::string_view kind : {"pod", "POD", "Pod.", " Pod ", "Ｐｏｄ"}) {
    const std::string pod = Replaced(kPodJson, R"("Pod")", fmt::format("\"{}\"", kind));
    EXPECT_EQ(MustLoad(kNodeJson + pod).cluster.pods().size(), 1U) << kind;
    EXPECT_EQ(MustLoad(JsonList(kNodeJson + "," + pod)).cluster.pods().size(), 1U) << kind;
  }
}

TEST(InputForms, AMistypedReadyConditionDoesNotMakeANodeDead) {
  for (const std::string_view type : {"ready", " Ready ", "Ready.", "NotReady"}) {
    const Loaded loaded = MustLoad(fmt::format(
        "{}status:\n  conditions: [{{type: '{}', status: 'True'}}]\n", kNodeYaml, type));
    EXPECT_EQ(loaded.cluster.FindNode("n")->IsReady(), type != "NotReady") << type;
  }
}

TEST(InputForms, WarnsOfWhatItSkips) {
  EXPECT_THAT(
      MustLoad("Error from server (Forbidden): no \x1b[2J\n" + kCleanJson).warnings,
      ElementsAre("dump: line 1: kubectl reported: Error from server (Forbidden): no ?[2J"));
  EXPECT_THAT(MustLoad(kNodeYaml + "---\nspec: {}\n").warnings,
              ElementsAre("dump: line 8: skipped a value that has no `kind`"));
  EXPECT_THAT(MustLoad(R"({"kind":"PodList","metadata":{"continue":"x"},"items":[]})").warnings,
              ElementsAre(HasSubstr("one page of a longer one")));
}

TEST(InputErrors, NameTheFileTheLineAndTheCause) {
  const std::string gzip = Compress(kCleanJson);
  const std::string tar =
      Pack(ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_NONE, {{"a.json", kCleanJson}});
  const PackedFiles cases = {
      {"", "dump: it is empty"},
      {"hello\n", "dump: it holds no JSON or YAML"},
      {R"({"a":1})", "dump: it holds no Kubernetes object"},
      {std::string("\x7f"
                   "ELF\x02\0\0\0",
                   8),
       "dump: line 1: this is binary data"},
      {"NAME   READY   STATUS\nweb    1/1     Running\n", "dump: line 1: this is a table"},
      {"Name:   n\nRoles:  <none>\nLabels: a=b\n", "dump: line 1: this is what `kubectl describe`"},
      {"error: You must be logged in\n", "dump: line 1: kubectl reported: error: You must be"},
      {R"({"kind":"Status","metadata":{},"status":"Failure","message":"forbidden"})",
       "dump: line 1: the API server answered with an error instead of objects: forbidden"},
      {Replaced(kCleanJson, R"("Node",)", R"("Node")"),
       "dump: line 7: invalid JSON: unexpected string"},
      {Replaced(kCleanJson, R"("Node",)", R"("Node,)"),
       "dump: line 6: invalid JSON: a string has no"},
      {Replaced(kCleanJson, "\n    },", "\n    }"), "dump: line 14: invalid JSON: expected ','"},
      {Replaced(kCleanJson, R"("List")", "List"), "dump: line 31: invalid JSON"},
      {kCleanJson.substr(kCleanJson.find("    {")),
       "dump: line 10: this is part of a JSON document"},
      {kCleanJson.substr(60), "dump: line 1: this is part of a JSON document"},
      {Replaced(kCleanYaml, "nodeName: 'n'", "priority: high"),
       "dump: line 9: Pod shop/a: spec.priority is \"high\", but must be a whole number"},
      {kCleanYaml.substr(0, kCleanYaml.find("- apiVersion: v1\n  kind: Pod")),
       "dump: line 9: the list ends without its `kind`"},
      {Utf16(kCleanJson, false, false),
       "dump: line 1: this is binary data, UTF-32, or UTF-16 without"},
      {Utf16(kCleanYaml, true, false),
       "dump: line 1: this is binary data, UTF-32, or UTF-16 without"},
      {std::string("\xFF\xFE\0\0{\0\0\0", 8), "dump: line 1: this is binary data, UTF-32"},
      {Utf16(kNodeYaml, false, true) + "\x01\xDC", "dump: line 7: the UTF-16 text is damaged"},
      {Utf16(kNodeYaml, true, true) + "\xD8\x01\x20\x20",
       "dump: line 7: the UTF-16 text is damaged"},
      {gzip.substr(0, gzip.size() - 4), "dump: the gzip data is cut short"},
      {gzip.substr(0, gzip.size() - 8) + "12345678", "dump: the gzip data is damaged"},
      {tar.substr(0, 600), "dump: the archive cannot be read"},
      {Compress(Compress(Compress(Compress(gzip)))), "dump: archives and compression nest deeper"},
  };
  for (const auto& [text, want] : cases) EXPECT_THAT(Refusal(text), StartsWith(want));
  const std::vector<std::string> missing = {"/no/such.json"};
  EXPECT_EQ(Load(missing).error().message, "/no/such.json: No such file or directory");
}

TEST(InputErrors, AListCutAnywhereIsRefused) {
  for (std::size_t size = 1; size < kCleanJson.rfind('}'); ++size) {
    EXPECT_THAT(Refusal(kCleanJson.substr(0, size)), HasSubstr("cut short")) << size;
  }
  for (std::size_t size = 1; size < kCleanYaml.find("kind: List") + 5; ++size) {
    EXPECT_NE(Refusal(kCleanYaml.substr(0, size)), "accepted") << size;
  }
}

TEST(Manifests, GiveEachObjectWithItsLineAndKind) {
  const Manifests read =
      ReadManifestText("# c\n" + kCleanYaml + JsonList(Kindless(kPodJson), "PodList"), "m").value();
  std::vector<std::string> seen;
  for (const Manifest& manifest : read.objects) {
    seen.push_back(fmt::format("{}:{} {}", manifest.file, manifest.line,
                               nlohmann::json::parse(manifest.json).value("kind", "")));
  }
  EXPECT_THAT(seen, ElementsAre("m:4 Node", "m:10 Pod", "m:23 Pod"));
}

TEST(Manifests, CanGoOnAfterABadDocument) {
  const std::string text = "kind: {{ .kind }}\nmore: 1\n---\n" + kPodYaml;
  EXPECT_THAT(ReadManifestText(text, "m").error().message, StartsWith("m: line 1: "));
  const Manifests read = ReadManifestText(text, "m", BadDocuments::kWarn).value();
  EXPECT_THAT(read.warnings, ElementsAre(StartsWith("m: line 1: ")));
  EXPECT_EQ(read.objects.at(0).line, 4);
}

}  // namespace
}  // namespace ebb::ingest::reading
