#include "express/check/job_list.hpp"

#include <absl/cleanup/cleanup.h>

#include "express/support/parallel.hpp"

namespace grp::express {
namespace {

/// Most models below this many instances are done before other threads would have started. So one
/// thread begins alone, and the others join only if it takes long.
constexpr std::size_t smallest_parallel_model = 4000;
constexpr std::chrono::milliseconds time_alone{4};

/// What one thread has found in one task.
struct collector {
  finding_sink sink;
  rule_costs costs;
};

}  // namespace

job_list::job_list(schema::state& rules, std::unique_ptr<model> population, check_options options)
    : rules_(rules),
      population_(std::move(population)),
      options_(std::move(options)),
      tables_(rules.compiled_with(options_.passes).capacity(), population_->size()) {
  const std::vector<local_clause> clauses =
      add_global_jobs(jobs_, rules.compiled_with(options_.passes), *population_, options_.selection);
  add_unique_jobs(jobs_, *population_, options_.selection);
  with_inspector([&](inspector& planner) { add_instance_jobs(jobs_, planner, clauses, options_.selection); });
}

task_result job_list::run(task work, const std::stop_token& stop) {
  if (work.first > size() || work.count > size() - work.first)
    throw std::out_of_range("the task is not of this model");
  pool<collector> collectors;
  const auto run_job = [&](std::size_t i) {
    if (stop.stop_requested()) return;
    const job& next = jobs_[work.first + i];
    collectors.borrow(
        [&] {
          return std::make_unique<collector>(collector{finding_sink(options_.limit), {}});
        },
        [&](collector& into) {
          with_inspector([&](inspector& worker) {
            worker.begin_job(into.sink, next.siblings);
            run_in_view(worker, next, stop);
            worker.take_costs(into.costs);
          });
        });
  };
  std::size_t done = 0;
  const auto deadline = std::chrono::steady_clock::now() + time_alone;
  while (population_->size() < smallest_parallel_model && done < work.count &&
         std::chrono::steady_clock::now() < deadline)
    run_job(done++);
  parallel_for_each(work.count - done, [&](std::size_t i) { run_job(done + i); });
  if (stop.stop_requested()) throw std::runtime_error("the check was stopped");

  task_result result;
  for (const auto& each : collectors.idle()) {
    merge(result.found, each->sink.take(), options_.limit);
    for (const auto& [rule, time] : each->costs) result.costs[rule] += time;
  }
  trim(result.found, options_.limit);
  return result;
}

std::string job_list::running_rule() const {
  const std::lock_guard lock(busy_mutex_);
  for (const inspector* worker : busy_)
    if (const code* rule = worker->at_hand) return name_of_rule(*rule);
  return {};
}

void job_list::with_inspector(absl::FunctionRef<void(inspector&)> work) {
  inspectors_.borrow([&] { return std::make_unique<inspector>(rules_, *population_, tables_, options_); },
                     work);
}

void job_list::run_in_view(inspector& worker, const job& next, const std::stop_token& stop) {
  worker.at_hand = nullptr;
  worker.stop = stop;
  {
    const std::lock_guard lock(busy_mutex_);
    busy_.push_back(&worker);
  }
  const absl::Cleanup leave = [&] {
    const std::lock_guard lock(busy_mutex_);
    std::erase(busy_, &worker);
  };
  next.run(worker);
}

}  // namespace grp::express
