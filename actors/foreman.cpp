#include "actors/foreman.hpp"

#include <grp/groups/group.hpp>
#include <grp/groups/workplace.hpp>

#include <numeric>

namespace grp::actors {
namespace {

using namespace std::chrono_literals;

/// Enough for unequal members and tasks to even out.
constexpr std::size_t fewest_tasks = 1024;
constexpr std::size_t tasks_per_host = 64;
constexpr auto decision_interval = 5ms;
/// Work is not shared before it has run this long, or if less than this is left.
constexpr auto shortest_trial = 25ms;
constexpr auto shortest_rest = 100ms;
/// Sharing waits this long for nodes that are still linking, since each late one needs a transfer of its own.
constexpr auto patience_for_links = 250ms;
/// A job shorter than these waits to hear from all nodes, and from any, so that a refusal is reported.
constexpr auto patience_for_all = 25ms;
constexpr auto patience_for_any = 500ms;

[[noreturn]] void fail(const caf::error& error) { throw std::runtime_error(describe(error)); }

/// The positions from `first` to `end`, in steps of the golden ratio. Neighbouring parts of a model cost
/// much the same, so in this order each chunk is a fair sample, and its time can be foreseen.
std::vector<std::size_t> spread(std::size_t first, std::size_t end) {
  const std::size_t count = end - first;
  auto step = static_cast<std::size_t>(static_cast<double>(count) * 0.618);
  while (count > 0 && std::gcd(step, count) != 1) ++step;
  std::vector<std::size_t> order(count);
  for (std::size_t i = 0; i < count; ++i) order[i] = first + i * step % count;
  return order;
}

}  // namespace

foreman::foreman(node& here, const coordinator_options& options)
    : self_(here.system()), is_eager_(options.where.is_alone() || options.where.local_nodes > 0) {
  const caf::message arguments = caf::make_message(std::uint32_t{options.threads});
  crew_.emplace(here, validator_program(), options.where,
                crew_options{.service = validator_service, .arguments = arguments, .trace = options.trace});
  hosts_ += crew_->nodes().size();
  auto own = here.spawn(local_name, validator_service, arguments);
  if (!own) fail(own.error());
  own_ = own->handle;
  if (hosts_ > 1)
    own->width = options.threads > 0 ? options.threads : workplace::of(here.system())->threads();
  group_ = make_group(here.system(), {*own}, coordinator_rules());
  crew_->supply(group_);
}

std::vector<survey> foreman::load(load_request request) {
  const clock::time_point start = clock::now();
  const bool has_models = !request.models.empty();
  request.serial = ++serial_;
  unshared_ = caf::make_message(load_atom_v, std::move(request));
  self_->request(is_eager_ ? group_ : own_, caf::infinite, unshared_).receive([] {}, fail);
  if (is_eager_) unshared_ = {};
  std::vector<survey> result;
  const std::uint64_t tasks = hosts_ == 1 ? 0 : std::max(fewest_tasks, hosts_ * tasks_per_host);
  if (has_models)
    self_->request(own_, caf::infinite, survey_atom_v, tasks)
        .receive([&](std::vector<survey>& all) { result.swap(all); }, fail);
  loading_time_ = clock::now() - start;
  return result;
}

std::vector<review> foreman::reviewed(std::vector<review> models) {
  std::vector<review> result;
  self_->request(own_, caf::infinite, review_atom_v, std::move(models))
      .receive([&](std::vector<review>& all) { result.swap(all); }, fail);
  return result;
}

/// Another node must be sent the models and read them before it can help.
bool foreman::is_worth_sharing(clock::duration elapsed, std::size_t taken, std::size_t all) const {
  if (taken == 0 || taken >= all || elapsed < shortest_trial + loading_time_ / 2) return false;
  if (clock::now() - began_ < patience_for_links && !crew_->wait(0ms)) return false;
  return elapsed * (all - taken) / taken > shortest_rest + 3 * loading_time_;
}

template <class Task>
void foreman::run(std::vector<Task> tasks, const receiver& take) {
  if (tasks.empty()) return;
  std::size_t open = tasks.size();
  const auto take_own = [&](std::vector<file_result>& results) {
    for (std::size_t i = 0; i < results.size(); ++i) take(i, results[i]);
    tasks_outside_group_ += results.size();
    open -= results.size();
  };

  // The own validator takes tasks from the front until the cursor is moved to the end.
  std::size_t kept = 0;
  if (!unshared_.empty()) {
    const auto next = std::make_shared<task_cursor::element_type>(0);
    const clock::time_point start = clock::now();
    self_->send(own_, check_atom_v, tasks, next);
    while (open > 0 && !is_worth_sharing(clock::now() - start, *next, tasks.size()))
      self_->receive(
          take_own, fail, caf::after(decision_interval) >> [] {});
    kept = std::min(next->exchange(tasks.size()), tasks.size());
    if (kept < tasks.size()) caf::anon_send(group_, std::exchange(unshared_, {}));
  }

  std::vector<std::size_t> order(tasks.size() - kept);
  std::iota(order.begin(), order.end(), kept);
  if (std::is_same_v<Task, file_task> && hosts_ > 1) order = spread(kept, tasks.size());
  const auto listed = [&](const std::vector<std::size_t>& positions) {
    std::vector<Task> result;
    result.reserve(positions.size());
    for (const std::size_t i : positions) result.push_back(tasks[i]);
    return result;
  };
  if (!order.empty()) self_->send(group_, check_atom_v, listed(order));
  std::vector<std::size_t> failed;
  const auto take_shared = [&](partial_atom, std::vector<outcome<file_result>>& outcomes) {
    for (outcome<file_result>& each : outcomes) {
      if (each.error || (!each.value.failure.empty() && each.member != local_name))
        failed.push_back(order.at(each.index));
      else
        take(order.at(each.index), each.value);
    }
    open -= outcomes.size();
  };
  while (open > 0) self_->receive(take_own, take_shared, fail);

  if (failed.empty()) return;
  self_->request(own_, caf::infinite, check_atom_v, listed(failed))
      .receive(
          [&](std::vector<file_result>& results) {
            for (std::size_t i = 0; i < failed.size(); ++i) take(failed[i], results.at(i));
          },
          fail);
  tasks_outside_group_ += failed.size();
}

void foreman::check(std::vector<file_task> tasks, const receiver& take) { run(std::move(tasks), take); }

void foreman::check(std::vector<model_text> files, const receiver& take) { run(std::move(files), take); }

std::vector<node_stats> foreman::stats() {
  std::vector<node_stats> result{{local_name, tasks_outside_group_, 0}};
  for (const crew_node& each : crew_->nodes()) result.push_back({each.name});
  for (const member_stats& each : crew_->stats(group_)) {
    if (each.tasks_done == 0 && each.tasks_reassigned == 0) continue;  // It may be only a gateway.
    auto sum =
        std::find_if(result.begin(), result.end(), [&](const node_stats& x) { return x.name == each.name; });
    if (sum == result.end()) sum = result.insert(sum, {each.name});
    sum->tasks_done += each.tasks_done;
    sum->tasks_reassigned += each.tasks_reassigned;
  }
  return result;
}

std::vector<std::string> foreman::warnings() const {
  if (hosts_ == 1) return {};
  const auto is_overdue = [&] {
    return clock::now() - began_ > (crew_->members().empty() ? patience_for_any : patience_for_all);
  };
  while (!is_overdue() && !crew_->wait(1ms)) {
  }
  std::vector<std::string> lines = crew_->warnings();
  if (crew_->members().empty())
    lines.emplace_back("no remote node is available, so this machine finished the check alone");
  return lines;
}

}  // namespace grp::actors
