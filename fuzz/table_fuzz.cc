#include "ingest/paste.h"
#include "target.h"

void ebb::fuzz::Try(std::string_view input) {
  static_cast<void>(ingest::LooksPasted(input));
  Paste paste;
  ingest::ReadPaste(input, paste);
  for (const PastedPod& pod : paste.pods) Require(!pod.name.empty(), "every pod has a name");
  for (const PastedNode& node : paste.nodes) Require(!node.name.empty(), "every node has a name");
}
