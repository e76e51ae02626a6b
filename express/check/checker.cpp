#include <grp/express/checker.hpp>

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include "express/check/jobs.hpp"
#include "express/explain/review.hpp"
#include "express/part21/sections.hpp"
#include "express/support/parallel.hpp"
#include "express/support/pool.hpp"
#include "express/support/text.hpp"

namespace grp::express {
namespace {

/// Most models below this many instances are done before other threads would have started. So one
/// thread begins alone, and the others join only if it takes long.
constexpr std::size_t smallest_parallel_model = 4000;
constexpr std::chrono::milliseconds time_alone{4};

/// All the jobs on one linked model.
class job_list {
 public:
  job_list(schema::state& rules, std::unique_ptr<model> population, check_options options)
      : rules_(rules),
        population_(std::move(population)),
        options_(std::move(options)),
        tables_(rules.compiled_with(options_.passes).capacity(), population_->size()) {
    const std::vector<local_clause> clauses =
        add_global_jobs(jobs_, rules.compiled_with(options_.passes), *population_, options_.selection);
    add_unique_jobs(jobs_, *population_, options_.selection);
    with_inspector(
        [&](inspector& planner) { add_instance_jobs(jobs_, planner, clauses, options_.selection); });
  }

  std::uint32_t size() const { return static_cast<std::uint32_t>(jobs_.size()); }
  const model& population() const { return *population_; }
  const check_options& options() const { return options_; }

  std::string running_rule() const {
    const std::lock_guard lock(busy_mutex_);
    for (const inspector* worker : busy_)
      if (const code* rule = worker->at_hand) return name_of_rule(*rule);
    return {};
  }

  task_result run(task work, const std::stop_token& stop = {}) {
    if (work.first > size() || work.count > size() - work.first)
      throw std::out_of_range("the task is not of this model");
    struct collector {
      finding_sink sink;
      rule_costs costs;
    };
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
              watched(worker, stop, next);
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

 private:
  void with_inspector(absl::FunctionRef<void(inspector&)> work) {
    inspectors_.borrow([&] { return std::make_unique<inspector>(rules_, *population_, tables_, options_); },
                       work);
  }

  void watched(inspector& worker, const std::stop_token& stop, const job& next) {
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

  mutable std::mutex busy_mutex_;
  std::vector<const inspector*> busy_;
  schema::state& rules_;
  std::unique_ptr<model> population_;
  check_options options_;
  shared_tables tables_;
  std::vector<job> jobs_;
  /// They last as long as the tables, which point into their memory.
  pool<inspector> inspectors_;
};

schema::state& header_schema() {
  static const schema compiled(
      {{source::from_text("header section", std::string(header_schema_text()))}, {}, {}, {}});
  return compiled.internals();
}

void require_usable(const dictionary& declared) {
  if (declared.root() == nullptr)
    throw input_error(declared.all().faults.empty()
                          ? "no schema was given"
                          : "not an EXPRESS schema: " + declared.describe(declared.all().faults.front()));
  if (const identifier* missing = declared.missing_schema())
    throw input_error(declared.describe(
        {missing->text.data(), fmt::format("schema {} was not found; give its file with --schema, or "
                                           "its folder with --schema-dir",
                                           missing->text)}));
}

/// What is known to go unchecked before any rule has run.
findings known_gaps(const dictionary& declared, const header& start, finding_limit limit) {
  finding_sink sink(limit);
  const auto add = [&](std::string message) {
    if (finding* added = sink.add(plain_topic(finding_kind::not_evaluated), {}))
      added->message = std::move(message);
  };
  for (const text_fault* fault : declared.loose_faults())
    add("a part of the schema could not be read: " + declared.describe(*fault));
  for (std::size_t i = 1; i < start.schema_names.size(); ++i) {
    const std::string name = schema_name_in(start.schema_names[i]);
    if (name != schema_name_in(start.schema_names[0]) && declared.find_schema(name) != declared.root())
      add(fmt::format("FILE_SCHEMA also names {}, which the model was not checked against",
                      printable(name, 200)));
  }
  return sink.take();
}

findings findings_of(const checker& loaded, const source& model_text, finding_limit limit) {
  findings all = check_header(model_text, limit).found;
  merge(all, loaded.reading_findings(), limit);
  for (const task work : loaded.plan(1)) merge(all, loaded.run(work).found, limit);
  return all;
}

}  // namespace

std::string schema_name_in(std::string_view identifier) {
  const auto* first = std::find_if_not(identifier.begin(), identifier.end(), is_space);
  return upper_case({first, std::find_if_not(first, identifier.end(), is_word)});
}

header_summary check_header(const source& model_text, finding_limit limit) {
  header start = read_header(model_text, header_schema().declared, limit);
  job_list jobs(header_schema(), std::move(start.records), {pass_set::all(), limit, false});
  merge(start.found, jobs.run({0, jobs.size()}).found, limit);
  for (finding_group& group : start.found)
    if (group.about.kind != finding_kind::syntax && group.about.kind != finding_kind::not_evaluated)
      group.about.kind = finding_kind::header;
  header_summary result{std::move(start.schema_names), {}};
  merge(result.found, std::move(start.found), limit);
  trim(result.found, limit);
  return result;
}

struct checker::state {
  schema rules;
  findings reading;
  std::optional<job_list> jobs;
};

checker::checker(const schema& rules, const source& model_text, check_options options)
    : state_(new state{rules, {}, {}}) {
  const dictionary& declared = rules.internals().declared;
  require_usable(declared);
  const header start = read_header(model_text, header_schema().declared, finding_limit{1});
  state_->reading = known_gaps(declared, start, options.limit);
  auto population = read_sections(model_text, start, declared, state_->reading, options.limit);
  trim(state_->reading, options.limit);
  state_->jobs.emplace(rules.internals(), std::move(population), std::move(options));
  if (model_text.changed()) throw input_error("the file changed while it was being read");
}

checker::checker(checker&&) noexcept = default;
checker::~checker() = default;

std::uint64_t checker::instances() const { return state_->jobs->population().size(); }

const findings& checker::reading_findings() const { return state_->reading; }

std::vector<task> checker::plan(std::size_t most) const {
  const std::uint64_t jobs = state_->jobs->size();
  const std::uint64_t count = std::min<std::uint64_t>(std::max<std::size_t>(most, 1), jobs);
  std::vector<task> tasks;
  for (std::uint64_t i = 0; i < count; ++i) {
    const auto first = static_cast<std::uint32_t>(jobs * i / count);
    tasks.push_back({first, static_cast<std::uint32_t>(jobs * (i + 1) / count) - first});
  }
  return tasks;
}

task_result checker::run(task work, const std::stop_token& stop) const {
  return state_->jobs->run(work, stop);
}

std::string checker::running_rule() const { return state_->jobs->running_rule(); }

void checker::review(findings& all, const source& model_text) const {
  express::review({state_->rules.internals(), state_->jobs->population(), model_text},
                  state_->jobs->options(), all);
}

findings checker::check_all(const source& model_text) const {
  findings all = findings_of(*this, model_text, state_->jobs->options().limit);
  review(all, model_text);
  return all;
}

std::string checker::describe(std::uint64_t instance, const source& model_text) const {
  return describe_instance({state_->rules.internals(), state_->jobs->population(), model_text}, instance,
                           [&] { return findings_of(*this, model_text, state_->jobs->options().limit); });
}

findings check(const schema& rules, const source& model_text, check_options options) {
  return checker(rules, model_text, std::move(options)).check_all(model_text);
}

}  // namespace grp::express
