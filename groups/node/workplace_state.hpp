#pragma once

#include <chrono>
#include <list>
#include <mutex>

#include <caf/actor.hpp>

#include "groups/node/content_cache.hpp"
#include "grp/groups/operations.hpp"
#include "grp/groups/workplace.hpp"

namespace grp {

struct workplace::state {
  using clock = std::chrono::steady_clock;

  struct running {
    std::string kind;
    std::string text;
    std::function<std::string()> detail;
    clock::time_point began;
  };

  // -- set before any service starts --

  std::string node_name;
  unsigned threads = 1;
  std::uint64_t memory_limit = 0;
  /// Null unless the node is a cluster's.
  detail::content_cache* cache = nullptr;
  std::string client;
  std::stop_source stop;

  /// Sends `tracer` a span for each activity that ends from now on.
  void trace_to(caf::actor tracer, std::chrono::nanoseconds job_time);

  std::chrono::nanoseconds job_time() const;
  caf::actor tracer() const;
  std::vector<node_activity> activities() const;

  /// The recruiter that this node works for, or null, and the last words for it if the node must give up.
  void report_to(caf::actor boss);
  void say_farewell(const std::string& reason) const;

  /// Why data last went over a link although the site's transport should have carried it.
  void note_detour(std::string reason);
  std::string detour() const;

 private:
  friend class workplace;

  mutable std::mutex mutex_;
  std::list<running> running_;
  caf::actor tracer_;
  caf::actor boss_;
  std::string detour_;
  clock::time_point job_began_ = clock::now();
};

namespace detail {

/// The cores that this process may use.
unsigned available_cores();

/// Makes the one that `workplace::of` finds until it is closed. Closing it stops its job.
std::shared_ptr<workplace> open_workplace(caf::actor_system& system, const std::string& node_name);
void close_workplace(caf::actor_system& system);

}  // namespace detail
}  // namespace grp
