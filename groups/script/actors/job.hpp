#pragma once

#include <iosfwd>

#include <caf/scoped_actor.hpp>

#include "groups/script/reading/files.hpp"
#include "grp/groups/node.hpp"

namespace grp::script {

/// A job that began and did not finish.
class job_failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Names the node of each worker of a task, by rank. Throws if the task cannot be placed.
using placement = std::function<std::vector<std::string>(const task&)>;

/// The client of one job: it starts the workers, and serves their output and their files.
class job {
 public:
  /// The nodes that `place` names must be `client` or its peers, and offer `job_services`.
  job(node& client, placement place);

  /// Has every task checked on its workers, then runs them in turn and commits the files. Throws
  /// `job_failure` once a task has begun, and any other exception before.
  void run(const script& source, job_files& files, std::ostream& out);

  // From any thread.
  void pause(bool paused);
  void cancel();

 private:
  class crew;

  void supervise(const crew& workers, job_files& files, std::ostream& out);

  node& client_;
  placement place_;
  caf::scoped_actor self_;
  bool paused_ = false;
};

}  // namespace grp::script
