#include "groups/daemon/survey.hpp"

#include <future>

#include "groups/cluster/topology.hpp"
#include "groups/daemon/process.hpp"

namespace grp {
namespace detail {
namespace {

constexpr std::chrono::seconds exit_patience{3};

std::vector<node_status> ask(link& node, const request& question) {
  auto result = greet(node, question);
  if (question.kind == request::purpose::stop) {
    // The node exits when it hears that its answer has arrived, and that closes the link.
    node.write({'.'});
    node.take(1, exit_patience);
  }
  return result;
}

std::vector<node_status> survey_branch(link_hub& hub, const cluster& grid, const branch& way,
                                       request question) {
  question.as_gateway = !way.site.empty();
  // All at once, so that dead hosts cost one timeout between them.
  std::stop_source chosen;
  std::vector<std::future<std::shared_ptr<link>>> links;
  links.reserve(way.entries.size());
  for (const auto& name : way.entries) {
    links.push_back(
        std::async(std::launch::async, dial, std::ref(hub), std::cref(grid.node(name)), chosen.get_token()));
  }
  std::map<std::string, node_status> found;
  for (std::size_t i = 0; i < links.size(); ++i) {
    const auto& name = way.entries[i];
    try {
      auto node = links[i].get();
      if (!chosen.stop_requested()) {
        for (auto& x : ask(*node, question)) found.insert_or_assign(x.name, x);
        chosen.request_stop();
      }
      node->close();
    } catch (const std::runtime_error& error) {
      if (!chosen.stop_requested()) found[name] = {name, error.what()};
    }
  }
  auto otherwise = chosen.stop_requested() ? "its gateway's cluster file does not list it"
                                           : no_gateway + way.site + " answers";
  std::vector<node_status> result;
  result.reserve(way.nodes.size());
  for (const auto& name : way.nodes)
    result.push_back(found.try_emplace(name, node_status{name, otherwise}).first->second);
  return result;
}

}  // namespace

std::vector<node_status> survey_below(link_hub& hub, const cluster& grid, const std::string& gateway,
                                      const request& question) {
  std::vector<std::future<std::vector<node_status>>> parts;
  for (const auto& way : branches_below(grid, question.home, gateway)) {
    parts.push_back(
        std::async(std::launch::async, survey_branch, std::ref(hub), std::cref(grid), way, question));
  }
  std::vector<node_status> result;
  for (auto& part : parts) {
    for (auto& x : part.get()) result.push_back(std::move(x));
  }
  return result;
}

std::vector<node_status> survey(const cluster& grid, request::purpose kind) {
  raise_descriptor_limit();
  link_hub hub{grid.client_credentials(), cluster_links};
  auto result = survey_below(hub, grid, {}, {kind, home_site(grid)});
  std::sort(result.begin(), result.end(),
            [&](const auto& x, const auto& y) { return &grid.node(x.name) < &grid.node(y.name); });
  return result;
}

}  // namespace detail

std::vector<node_status> cluster_status(const cluster& grid) {
  return detail::survey(grid, detail::request::purpose::status);
}

}  // namespace grp
