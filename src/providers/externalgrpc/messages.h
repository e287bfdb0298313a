#pragma once

#include <vector>

#include "model/node_group.h"
#include "ports/provider.h"
#include "provider.pb.h"

/// The model to and from the wire. Both generations are sent, and either is read.
namespace ebb::providers::externalgrpc {

wire::NodeRef ToWire(const Node& node);
/// An instance without a node goes as the stand-in that servers know from cluster-autoscaler.
wire::NodeRef ToWire(const ports::Machine& machine, const Instance* instance);
wire::Options ToWire(const GroupOptions& defaults);
/// What `node` costs for the hour from `now`.
wire::PriceQuestion HourOf(const Node& node, Time now);

std::vector<Instance> FromWire(const wire::Instances& instances);
/// Null if it holds no node.
Result<NodePtr> FromWire(const wire::Template& answer, const Symbol& group);
/// Only what differs from `defaults`. A field that the server does not know is no override.
GroupOptions FromWire(const wire::Options& options, const GroupOptions& defaults);

}  // namespace ebb::providers::externalgrpc
