#pragma once

#include <iosfwd>

#include <caf/scoped_actor.hpp>

#include "groups/script/files/job_files.hpp"
#include "grp/groups/member.hpp"

namespace grp::script {

/// A job that began and did not finish.
class job_failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The client of one job: it starts the workers, and serves their output and their files.
class job {
 public:
  explicit job(caf::actor_system& system) : self_(system) {}

  /// Has every task checked on its workers, then runs them in turn and commits the files. Throws
  /// `job_failure` once a task has begun, and any other exception before.
  ///
  /// `hosts` has one `host_service` for each node, labelled with its domain. A task's workers are dealt to
  /// those of its domain in turn.
  void run(const script& source, std::vector<member> hosts, job_files& files, std::ostream& out);

  // From any thread.
  void pause(bool paused);
  void cancel();

 private:
  class team;

  void supervise(const team& workers, job_files& files, std::ostream& out);

  std::vector<member> hosts_;
  caf::actor host_group_;
  caf::scoped_actor self_;
  bool paused_ = false;
};

}  // namespace grp::script
