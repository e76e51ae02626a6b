#include <sched.h>

#include <stdexcept>
#include <thread>

#include "groups/node/workplace_state.hpp"
#include "groups/wire/protocol.hpp"
#include "groups/wire/sending.hpp"

namespace grp {
namespace {

std::mutex places_mutex;
std::map<const caf::actor_system*, std::shared_ptr<workplace>> places;

}  // namespace

unsigned detail::available_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(std::thread::hardware_concurrency(), 1U);
}

std::shared_ptr<workplace> detail::open_workplace(caf::actor_system& system, const std::string& node_name) {
  auto state = std::make_shared<workplace::state>();
  state->node_name = node_name;
  state->threads = available_cores();
  std::scoped_lock lock{places_mutex};
  return places[&system] = std::make_shared<workplace>(std::move(state));
}

void detail::close_workplace(caf::actor_system& system) {
  auto place = workplace::of(system);
  place->internals().stop.request_stop();
  place->internals().trace_to({}, {});
  place->internals().report_to({});
  std::scoped_lock lock{places_mutex};
  places.erase(&system);
}

void workplace::state::trace_to(caf::actor tracer, std::chrono::nanoseconds job_time) {
  std::scoped_lock lock{mutex_};
  tracer_ = std::move(tracer);
  job_began_ = clock::now() - job_time;
}

std::chrono::nanoseconds workplace::state::job_time() const {
  std::scoped_lock lock{mutex_};
  return clock::now() - job_began_;
}

caf::actor workplace::state::tracer() const {
  std::scoped_lock lock{mutex_};
  return tracer_;
}

std::vector<node_activity> workplace::state::activities() const {
  std::scoped_lock lock{mutex_};
  std::vector<node_activity> result;
  for (const auto& x : running_) result.push_back({x.text, x.detail ? x.detail() : ""});
  return result;
}

void workplace::state::report_to(caf::actor boss) {
  std::scoped_lock lock{mutex_};
  boss_ = std::move(boss);
}

void workplace::state::say_farewell(const std::string& reason) const {
  std::scoped_lock lock{mutex_};
  detail::post({}, boss_, detail::node_news{node_name, reason});
}

void workplace::state::note_detour(std::string reason) {
  std::scoped_lock lock{mutex_};
  detour_ = std::move(reason);
}

std::string workplace::state::detour() const {
  std::scoped_lock lock{mutex_};
  return detour_;
}

std::shared_ptr<workplace> workplace::of(caf::actor_system& system) {
  std::scoped_lock lock{places_mutex};
  auto found = places.find(&system);
  if (found == places.end()) throw std::logic_error{"the actor system has no node"};
  return found->second;
}

const std::string& workplace::node_name() const { return state_->node_name; }

unsigned workplace::threads() const { return state_->threads; }

std::uint64_t workplace::memory_limit() const { return state_->memory_limit; }

std::stop_token workplace::stop_token() const { return state_->stop.get_token(); }

workplace::activity workplace::begin(std::string kind, std::string text,
                                     std::function<std::string()> detail) {
  std::unique_lock lock{state_->mutex_};
  auto entry = state_->running_.insert(
      state_->running_.end(), {std::move(kind), std::move(text), std::move(detail), state::clock::now()});
  lock.unlock();
  auto finish = [place = state_, entry](const void*) {
    std::scoped_lock ending{place->mutex_};
    if (place->tracer_) {
      detail::post(
          {}, place->tracer_,
          detail::trace_span{place->node_name, entry->kind, entry->text, entry->began - place->job_began_,
                             state::clock::now() - place->job_began_});
    }
    place->running_.erase(entry);
  };
  return {&*entry, finish};
}

void workplace::keep(const digest& key, std::type_index type, std::shared_ptr<const void> value,
                     std::size_t size) {
  if (state_->cache != nullptr) state_->cache->keep({state_->client, key, type}, std::move(value), size);
}

std::shared_ptr<const void> workplace::recall(const digest& key, std::type_index type) {
  return state_->cache != nullptr ? state_->cache->recall({state_->client, key, type}) : nullptr;
}

}  // namespace grp
