#include "providers/aws/client/endpoints.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "base/host.h"
#include "base/text.h"

namespace ebb::providers::aws {
namespace {

constexpr std::array<ServiceInfo, 5> kServices = {{
    {"autoscaling", "Auto Scaling", "auto_scaling", "AWS_ENDPOINT_URL_AUTO_SCALING", "2011-01-01"},
    {"ec2", "EC2", "ec2", "AWS_ENDPOINT_URL_EC2", "2016-11-15"},
    {"eks", "EKS", "eks", "AWS_ENDPOINT_URL_EKS", ""},
    {"iam", "IAM", "iam", "AWS_ENDPOINT_URL_IAM", "2010-05-08"},
    {"sts", "STS", "sts", "AWS_ENDPOINT_URL_STS", "2011-06-15"},
}};

struct Partition {
  std::string_view region_prefix;
  std::string_view domain;
  std::string_view dual_stack_domain;
  /// Where IAM is, which serves the whole partition.
  std::string_view home_region;
};

constexpr std::array<Partition, 8> kPartitions = {{
    {"cn-", "amazonaws.com.cn", "api.amazonwebservices.com.cn", "cn-north-1"},
    {"eusc-", "amazonaws.eu", "api.amazonwebservices.eu", "eusc-de-east-1"},
    {"us-iso-", "c2s.ic.gov", "api.aws.ic.gov", "us-iso-east-1"},
    {"us-isob-", "sc2s.sgov.gov", "api.aws.scloud", "us-isob-east-1"},
    {"eu-isoe-", "cloud.adc-e.uk", "api.cloud-aws.adc-e.uk", "eu-isoe-west-1"},
    {"us-isof-", "csp.hci.ic.gov", "api.aws.hci.ic.gov", "us-isof-south-1"},
    {"us-gov-", "amazonaws.com", "api.aws", "us-gov-west-1"},
    {"", "amazonaws.com", "api.aws", "us-east-1"},
}};

const Partition& PartitionOf(const std::string& region) {
  return *std::ranges::find_if(
      kPartitions, [&region](const Partition& it) { return region.starts_with(it.region_prefix); });
}

std::string UsualUrl(Service service, const std::string& region, const Settings& settings) {
  const Partition& partition = PartitionOf(region);
  const bool commercial = partition.region_prefix.empty();
  const bool government = partition.region_prefix == "us-gov-";
  const bool dual_stack = settings.IsOn("AWS_USE_DUALSTACK_ENDPOINT", "use_dualstack_endpoint");
  std::string host(InfoOf(service).name);
  // GovCloud's usual endpoints are its FIPS ones.
  if (settings.IsOn("AWS_USE_FIPS_ENDPOINT", "use_fips_endpoint") &&
      (!government || (dual_stack && service != Service::kIam))) {
    host = service == Service::kEks && commercial && !dual_stack ? "fips." + host : host + "-fips";
  }
  if (service != Service::kIam) {
    host += "." + region;
  } else if (!commercial && !(dual_stack && partition.region_prefix == "cn-")) {
    host += fmt::format(".{}", government ? "us-gov" : partition.home_region);
  } else if (dual_stack) {
    host += ".global";
  }
  return fmt::format("https://{}.{}", host,
                     dual_stack ? partition.dual_stack_domain : partition.domain);
}

Result<http::Url> ConfiguredUrl(Service service, const std::string& region,
                                const Settings& settings) {
  if (!settings.IsOn("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "ignore_configured_endpoint_urls")) {
    const ServiceInfo& info = InfoOf(service);
    for (const char* variable : {info.variable, "AWS_ENDPOINT_URL"}) {
      if (!Environment(variable).empty()) return ParseEndpointUrl(Environment(variable), variable);
    }
    std::string text = settings.services.Get(fmt::format("{}.endpoint_url", info.setting));
    if (text.empty()) text = settings.Get("AWS_ENDPOINT_URL", "endpoint_url");
    if (!text.empty()) {
      return ParseEndpointUrl(text, "endpoint_url of the profile " + settings.profile);
    }
  }
  return ParseEndpointUrl(UsualUrl(service, region, settings), "the region's endpoint");
}

}  // namespace

const ServiceInfo& InfoOf(Service service) {
  return kServices.at(static_cast<std::size_t>(service));
}

bool IsAgentAddress(const http::Url& url) {
  return url.IsAmong("169.254.170.2,169.254.170.23,fd00:ec2::23");
}

Result<http::Url> ParseEndpointUrl(const std::string& text, std::string_view origin) {
  auto url = http::Url::Parse(std::string(Trim(text)));
  if (url && IsAnyOf(url->scheme, {"http", "https"})) return std::move(*url);
  return BadInput(fmt::format("{} is not a URL that starts with https:// or http://", origin));
}

Result<ServiceEndpoint> EndpointOf(Service service, const std::string& region,
                                   const Settings& settings) {
  if (region.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos) {
    return BadInput(fmt::format("\"{}\" is not an AWS region, such as us-east-1", region));
  }
  const ServiceInfo& info = InfoOf(service);
  const auto found = std::ranges::find_if(settings.overrides, [&](const cloud::IniSection& it) {
    return Trim(it.Get("Service")) == info.name && Trim(it.Get("Region")) == region;
  });
  const bool overridden = found != settings.overrides.end();
  EBB_LET(url, overridden
                   ? ParseEndpointUrl(found->Get("URL"),
                                      fmt::format("--cloud-config: line {}: the URL", found->line))
                   : ConfiguredUrl(service, region, settings));
  const auto setting = [&](std::string_view key, std::string_view usual) {
    const std::string value(Trim(overridden ? found->Get(key) : ""));
    return value.empty() ? std::string(usual) : value;
  };
  const std::string_view signing_region =
      service == Service::kIam ? PartitionOf(region).home_region : region;
  return ServiceEndpoint{url, setting("SigningRegion", signing_region),
                         setting("SigningName", info.name)};
}

Result<http::Url> MetadataEndpoint(const Settings& settings) {
  if (Lower(Environment("AWS_EC2_METADATA_DISABLED")) == "true") {
    return BadInput("AWS_EC2_METADATA_DISABLED is true");
  }
  constexpr const char* kVariable = "AWS_EC2_METADATA_SERVICE_ENDPOINT";
  std::string text = settings.Get(kVariable, "ec2_metadata_service_endpoint");
  if (text.empty()) {
    const std::string mode = settings.Get("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE",
                                          "ec2_metadata_service_endpoint_mode");
    text = Lower(mode) == "ipv6" ? "http://[fd00:ec2::254]" : "http://169.254.169.254";
  }
  return ParseEndpointUrl(text, kVariable);
}

}  // namespace ebb::providers::aws
