// Each field ends with a zero byte: the cluster file, each node's name and credentials, and an empty name.

#include "groups/launch/bundle.hpp"

#include <iostream>

#include "groups/cluster/files.hpp"

namespace grp::detail {

std::string bundle::to_text() const {
  auto text = cluster_text + '\0';
  for (const auto& [name, identity] : identities)
    text.append(name + '\0').append(detail::to_text(identity) + '\0');
  return text + '\0';
}

bundle bundle::from_standard_input() {
  auto next = [] {
    std::string field;
    if (!std::getline(std::cin, field, '\0') || std::cin.eof())
      throw cluster_error{"the launcher's input ended early"};
    return field;
  };
  bundle result{next(), {}};
  for (auto name = next(); !name.empty(); name = next())
    result.identities[name] = parse_credentials(next(), "the launcher's input");
  return result;
}

}  // namespace grp::detail
