#pragma once

// A job's tree of links. After the greeting, on each link:
//
//   down  (hello_atom, agent, relay, arguments, tracer, job time)
//   up    (hello_atom, agent, relay)
//   up    node_news, for that node and for each behind it, whenever one comes or goes

#include <list>
#include <thread>

#include <caf/message.hpp>

#include "groups/cluster/topology.hpp"
#include "groups/daemon/greeting.hpp"
#include "groups/wire/protocol.hpp"

namespace grp::detail {

/// Keeps a link to each branch below a client or a gateway, on a thread each, for as long as it lives.
class recruiter {
 public:
  /// Called from those threads. News of an absence withdraws the members that came with that node.
  using listener = std::function<void(node_news)>;

  /// `gateway` is empty for the client.
  recruiter(node& here, const cluster& grid, const std::string& gateway, request job, caf::message arguments,
            listener tell);
  ~recruiter();

  /// The nodes below that are to work for a job.
  static std::vector<std::string> workers_below(const cluster& grid, const std::string& gateway,
                                                const request& job);

 private:
  void keep_linked(const std::stop_token& stop, const branch& way);
  /// Blocks while the link lasts, and returns why it ended. Throws if it does not begin.
  std::string work_through(const std::stop_token& stop, const branch& way, const std::string& entry);

  node& here_;
  const cluster& grid_;
  std::string site_;
  request job_;
  caf::message arguments_;
  listener tell_;
  std::list<std::jthread> threads_;
};

/// Whether that node is to work for the job, rather than only forward.
inline bool is_wanted(const node_entry& x, const request& job) {
  return job.domain.empty() || x.domain == job.domain;
}

}  // namespace grp::detail
