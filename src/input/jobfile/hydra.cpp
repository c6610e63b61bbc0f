#include "gpucost/input/jobfile/hydra.hpp"

#include "gpucost/input/jobfile/harmless.hpp"

namespace gpucost::formats {
namespace {

void resolve_references(Node& node, const Node& root) {
  constexpr int longest_chain = 8;
  for (Node& child : node.children) resolve_references(child, root);
  for (int link = 0; link < longest_chain && node.text.starts_with("${") && node.text.ends_with('}');
       ++link) {
    const Node& named = root.find(std::string_view(node.text).substr(2, node.text.size() - 3));
    if (!named.is_scalar()) return;
    node.text = std::string(named.text);
  }
}

}  // namespace

Node with_references_resolved(Node document) {
  resolve_references(document, document);
  return document;
}

void account_paths(Fragment& fragment, const Node& map, std::string_view schema, const std::string& above) {
  if (const Node& enabled = map.find("enable enabled"); enabled && !enabled.is_set()) return;
  for (const Node& node : map.children) {
    const std::string path = above + node.key;
    if (node.is_read || !node || is_harmless(schema, path, node)) continue;
    if (node.is_map()) {
      account_paths(fragment, node, schema, path + ".");
    } else {
      fragment.add_unread(
          node, path,
          fmt::format("{:.120}{}{:.30} is not read", path, node.is_scalar() ? ": " : "", node.text));
    }
  }
}

// Two pools of a few GPUs each share one node.
void state_pools(Fragment& fragment, const Node& place, Pool training, Pool generating) {
  constexpr double usual_node = 8;
  const double all = training.gpus() + generating.gpus();
  const bool shares_a_node = training.nodes == 1 && generating.nodes == 1 && all <= usual_node;
  fragment.processes = {
      .nodes = place.with("nodes", number_text(shares_a_node ? 1 : training.nodes + generating.nodes)),
      .total = place.with("GPUs", number_text(all)),
      .join_nodes = true};
  fragment.state(Setting::rollout_gpus, number_text(generating.gpus()), place);
}

}  // namespace gpucost::formats
