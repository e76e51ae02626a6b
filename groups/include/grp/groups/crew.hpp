#pragma once

#include <chrono>
#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

#include <caf/message.hpp>

#include "grp/groups/program.hpp"

namespace grp {

struct crew_options {
  /// The service to start on each node, and its constructor arguments.
  std::string service;
  caf::message arguments = {};
  /// With 0, one for each of the node's threads. A node's only member is as wide as the node has threads.
  std::uint32_t members_per_node = 1;
  /// If not 0, each node has instead an equal share of this many, rounded up.
  std::uint32_t total_members = 0;
  /// Whether to record the activities of all nodes, for `write_trace`.
  bool trace = false;
};

struct crew_node {
  enum class presence { awaited, present, absent };

  std::string name;
  presence state = presence::awaited;
  /// Why it was last absent; empty if it never was.
  std::string absence = {};
};

/// The members that work for one job on other nodes, wherever those are. It links to a cluster's nodes in
/// the background, and keeps trying those that are absent or lost. A member is named after its node (`n1`,
/// `n1.2`) and labelled with the node's site and domain. All end with the crew, or with this process
/// however it dies. Have one for each node, and destroy it first. Its functions are thread-safe and block.
class crew {
 public:
  /// `here` must have been configured for `where`, and not have enabled its network. Throws
  /// `cluster_error` for a mistake in the cluster's files, or if local or Slurm nodes do not start.
  crew(node& here, const program& self, const placement& where, const crew_options& options);
  ~crew();

  crew(const crew&) = delete;
  crew& operator=(const crew&) = delete;

  /// Waits until no node is awaited, and says whether that happened in time.
  bool wait(std::chrono::milliseconds patience = std::chrono::seconds{30}) const;

  /// Those that are present now.
  std::vector<member> members() const;

  /// Makes the present members join the group in one view, and later ones as they come. Give the group none
  /// of them yourself. It can supply several groups.
  void supply(const caf::actor& group);

  /// The nodes that the job may use, in the order of the cluster file.
  std::vector<crew_node> nodes() const;

  /// For the user, a line each: the nodes that were absent or lost, a transport that failed, and why.
  std::vector<std::string> warnings() const;

  /// The group's statistics, summed by name, with those of a site's members in place of its subgroup's.
  /// What a site did behind a gateway that was lost counts for that gateway.
  std::vector<member_stats> stats(const caf::actor& group) const;

  /// One timeline of all nodes, this one included, in Chrome's trace format.
  void write_trace(std::ostream& out) const;

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace grp
