#pragma once

#include <grp/actors/coordinator.hpp>
#include <grp/groups/crew.hpp>

#include <caf/scoped_actor.hpp>

#include "actors/protocol.hpp"

namespace grp::actors {

/// Gets work done by a job's validators. It keeps the work on this node for as long as sending the models
/// to a cluster would cost more than it saves, and repeats here whatever fails elsewhere.
class foreman {
 public:
  /// Told the position of a task and its result, exactly once for each.
  using receiver = std::function<void(std::size_t, file_result&)>;

  foreman(node& here, const coordinator_options& options);

  /// The nodes that may take part, this one included.
  std::size_t hosts() const { return hosts_; }

  /// Returns when this node holds the request.
  std::vector<survey> load(load_request request);
  /// Explains the findings of each loaded model, on this node.
  std::vector<review> reviewed(std::vector<review> models);

  void check(std::vector<file_task> tasks, const receiver& take);
  void check(std::vector<model_text> files, const receiver& take);

  /// This node's are the first.
  std::vector<node_stats> stats();
  std::vector<std::string> warnings() const;
  void write_trace(std::ostream& out) const { crew_->write_trace(out); }
  void stop_nodes() { crew_.reset(); }

 private:
  using clock = std::chrono::steady_clock;

  /// Begins alone if the others lack the models, farms out the rest, and repeats here what failed.
  template <class Task>
  void run(std::vector<Task> tasks, const receiver& take);
  bool is_worth_sharing(clock::duration elapsed, std::size_t taken, std::size_t all) const;

  clock::time_point began_ = clock::now();
  caf::scoped_actor self_;
  std::optional<crew> crew_;
  std::size_t hosts_ = 1;
  /// Whether the other nodes get the models at once.
  bool is_eager_;
  caf::actor own_;
  caf::actor group_;
  std::uint64_t serial_ = 0;
  /// The request that this node holds, until the others are sent it.
  caf::message unshared_;
  clock::duration loading_time_{};
  std::uint64_t tasks_outside_group_ = 0;
};

}  // namespace grp::actors
