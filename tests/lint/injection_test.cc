#include "lint/linting.h"

namespace ebb::lint {
namespace {

constexpr const char* kIstioVolumes = "workload-socket,credential-socket,workload-certs,istio-data";

std::string Home(std::string_view metadata = "labels: {istio-injection: enabled}") {
  return fmt::format("---\napiVersion: v1\nkind: Namespace\nmetadata: {{name: shop, {}}}\n",
                     metadata);
}

TEST(LintInjection, IstioAddsVolumesThatNoTemplateShows) {
  for (const std::string& text :
       {Home() + Yaml({}), Home("labels: {istio.io/rev: stable}") + Yaml({}),
        Yaml({.labels = "sidecar.istio.io/inject: 'true'"})}) {
    EXPECT_EQ(Written(OnlyFinding(text)), kIstioVolumes) << text;
  }
}

TEST(LintInjection, LinkerdAddsItsLock) {
  for (const std::string& text : {Home("annotations: {linkerd.io/inject: enabled}") + Yaml({}),
                                  Yaml({.annotations = "linkerd.io/inject: enabled"})}) {
    EXPECT_EQ(Written(OnlyFinding(text)), "linkerd-proxy-init-xtables-lock") << text;
  }
}

TEST(LintInjection, OptingOutIsHonoured) {
  for (const std::string& text :
       {Home() + Yaml({.annotations = "sidecar.istio.io/inject: 'false'"}),
        Home() + Yaml({.pod = "hostNetwork: true"}),
        Home("labels: {istio-injection: disabled}") +
            Yaml({.labels = "sidecar.istio.io/inject: 'true'"}),
        Home("annotations: {linkerd.io/inject: enabled}") +
            Yaml({.annotations = "linkerd.io/inject: disabled"})}) {
    EXPECT_THAT(Broken(text), IsEmpty()) << text;
  }
}

TEST(LintInjection, AMeshIsAssumedOnlyWhereNoNamespaceTells) {
  const Options istio{.assumed_mesh = Mesh::kIstio};
  EXPECT_EQ(LintFiles({{"a.yaml", Yaml({})}}, "ebb", istio).findings.size(), 1U);
  EXPECT_THAT(RulesIn(LintFiles({{"a.yaml", Home("labels: {}") + Yaml({})}}, "ebb", istio)),
              IsEmpty());
}

TEST(LintInjection, ListingTheSidecarsVolumesIsCleanWithOrWithoutTheNamespace) {
  const std::string listed = Yaml({.annotations = SafeVolumes(kIstioVolumes)});
  EXPECT_THAT(Broken(listed), IsEmpty());
  EXPECT_THAT(Broken(Home() + listed), IsEmpty());
}

std::string Notebook(std::string_view annotations) {
  return Home() + fmt::format(
                      "---\napiVersion: kubeflow.org/v1\nkind: Notebook\nmetadata: {{name: lab, "
                      "namespace: shop, annotations: {{{}}}}}\n"
                      "spec: {{template: {{spec: {{containers: [{{name: c, image: i}}]}}}}}}\n",
                      annotations);
}

TEST(LintInjection, ANotebookThatOnlyASidecarProtectsIsMarked) {
  const Finding finding = OnlyFinding(Notebook(""));
  EXPECT_EQ(finding.rule, LintRule::kProtectedOnlyBySidecar);
  EXPECT_EQ(finding.workload.ToString(), "Notebook/shop/lab");
  EXPECT_EQ(Written(finding), "false");
  EXPECT_THAT(Broken(Notebook(Safe("false"))), IsEmpty());
  EXPECT_THAT(Broken(Notebook(Safe("true"))), ElementsAre("StatefulPodEvicted"));
}

}  // namespace
}  // namespace ebb::lint
