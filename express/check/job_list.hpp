#pragma once

#include "express/check/jobs.hpp"
#include "express/support/pool.hpp"

namespace grp::express {

/// All the jobs on one linked model, and the threads' means to run them.
class job_list {
 public:
  job_list(schema::state& rules, std::unique_ptr<model> population, check_options options);

  std::uint32_t size() const { return static_cast<std::uint32_t>(jobs_.size()); }
  const model& population() const { return *population_; }
  const check_options& options() const { return options_; }

  /// See checker::run and checker::running_rule.
  task_result run(task work, const std::stop_token& stop = {});
  std::string running_rule() const;

 private:
  void with_inspector(absl::FunctionRef<void(inspector&)> work);
  /// Runs a job where `running_rule` can see it.
  void run_in_view(inspector& worker, const job& next, const std::stop_token& stop);

  schema::state& rules_;
  std::unique_ptr<model> population_;
  check_options options_;
  shared_tables tables_;
  std::vector<job> jobs_;
  /// They last as long as the tables, which point into their memory.
  pool<inspector> inspectors_;
  mutable std::mutex busy_mutex_;
  std::vector<const inspector*> busy_;
};

}  // namespace grp::express
