#pragma once

// A link to a cluster's node begins with a request and its answer, each a length of four bytes and that
// much data. For a job, CAF's protocol follows.

#include <stop_token>

#include "groups/link/link_hub.hpp"
#include "grp/groups/operations.hpp"

namespace grp::detail {

/// How long a cluster waits for a host that does not answer at all.
inline constexpr link_options cluster_links{.connect_timeout = std::chrono::seconds{4}};

struct request {
  enum class purpose : std::uint8_t { job, status, stop };

  purpose kind = purpose::status;
  /// The site at the root of the tree.
  std::string home = {};
  /// Whether the node is to pass the request on to the branches below it.
  bool as_gateway = false;
  /// Whose request it is. Believed only of a node; a client is who its certificate says.
  std::string client = {};

  // -- for a job --

  std::string program = {};
  std::string domain = {};
  std::string service = {};
  std::uint32_t members_per_node = 1;
};

struct answer {
  /// Empty if the node agrees.
  std::string refusal = {};
  std::vector<node_status> nodes = {};
};

/// Throws `std::runtime_error` with the reason if the node cannot be reached.
std::shared_ptr<link> dial(link_hub& hub, const node_entry& whom, const std::stop_token& stop = {});

/// Throws `std::runtime_error` if the node refuses or the link closes.
std::vector<node_status> greet(link& node, request question);

/// Nothing if no well-formed request comes soon.
std::optional<request> read_request(link& client);

void write_answer(link& client, answer reply);

}  // namespace grp::detail
