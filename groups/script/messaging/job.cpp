#include "groups/script/messaging/job.hpp"

#include <cstring>
#include <ostream>

#include <fmt/core.h>
#include <caf/actor_system.hpp>
#include <caf/send.hpp>

#include "groups/script/messaging/protocol.hpp"
#include "grp/groups/group.hpp"

namespace grp::script {
namespace {

/// How long the workers of a failed job get to reach a checkpoint and unwind.
constexpr std::chrono::seconds stop_patience{1};

/// Up to this size, a message to each worker costs less than a multicast.
constexpr std::size_t max_unicast_broadcast = 4096;

void refuse(const caf::error& error) { throw script_error{explain(error)}; }

std::vector<std::string> nodes_for(const task& work, const std::vector<member>& hosts) {
  std::vector<std::string> names;
  for (const auto& x : hosts) {
    if (work.domain.empty() || std::count(x.labels.begin(), x.labels.end(), work.domain) > 0)
      names.push_back(x.name);
  }
  if (names.empty()) work.steps.refuse("no running node is in the domain " + work.domain);
  return names;
}

/// Takes each parcel to the worker that it names, or to all but its sender.
rule deliver_parcels(const std::vector<member>& workers) {
  std::vector<std::string> names;
  names.reserve(workers.size());
  for (const auto& x : workers) names.push_back(x.name);
  auto addressees = [names](const mapping_context& call) {
    const auto& x = call.request.get_as<parcel>(0);
    selection result;
    for (std::size_t i = 0; i < call.candidates.size(); ++i) {
      const auto& name = call.candidates[i].info->name;
      if (x.to == all_others ? name != names.at(x.from) : name == names.at(x.to)) result.chosen.push_back(i);
    }
    return result;
  };
  return on<parcel>().to(addressees).over([](const caf::message& request) {
    const auto& x = request.get_as<parcel>(0);
    bool is_bulk = x.to == all_others && x.content.size_in_bytes() > max_unicast_broadcast;
    return is_bulk ? reliable_multicast : reliable_unicast;
  });
}

}  // namespace

/// The workers of one task, which end with this object.
class job::team {
 public:
  explicit team(job& owner) : owner_(owner) {}
  team(const team&) = delete;

  ~team() {
    for (const auto& x : workers_) end(x.handle);
    end(control);
    end(traffic_);
  }

  /// Starts the workers, and has them check the task.
  void prepare(const task& work) {
    spawn(work);
    auto& self = owner_.self_;
    auto& system = self->system();
    // A group would go on without a worker that it lost between two calls.
    for (const auto& x : workers_) self->monitor(x.handle);
    control = make_group(system, workers_, on<prepare_atom>(), on<run_atom>(), on<pause_atom>(),
                         on<stop_atom>().outcomes<bool>().within(stop_patience));
    // A parcel stays unanswered until its round comes, and must not hold back one of an earlier round.
    // The workers limit their number.
    constexpr auto unlimited = std::numeric_limits<std::size_t>::max();
    traffic_ = make_group(system, workers_, {deliver_parcels(workers_)}, {unlimited, unlimited});

    self->request(control, caf::infinite, prepare_atom_v, work.steps, traffic_, caf::actor{self})
        .receive([] {}, refuse);
  }

  void stop() const {
    owner_.self_->request(control, caf::infinite, stop_atom_v)
        .receive([](const std::vector<outcome<bool>>&) {}, [](const caf::error&) {});
  }

  /// Why the task cannot go on without that actor; nothing if it is not one of these workers.
  std::optional<std::string> mourn(const caf::actor_addr& lost) const {
    for (const auto& x : workers_) {
      if (x.handle == lost) return x.name + " was lost";
    }
    return {};
  }

  caf::actor control;

 private:
  void spawn(const task& work) {
    auto nodes = nodes_for(work, owner_.hosts_);
    auto count = static_cast<rank_type>(work.workers.value_or(nodes.size()));
    auto ask = [&](rank_type rank) {
      const auto& where = nodes[rank % nodes.size()];
      auto name = fmt::format("worker {} on {}", rank, where);
      workers_.push_back({{}, name});
      return owner_.self_->request(owner_.host_group_, caf::infinite, caf::spawn_atom_v, where, name, rank,
                                   count);
    };
    std::vector<decltype(ask(0))> answers;
    answers.reserve(count);
    for (rank_type rank = 0; rank < count; ++rank) answers.push_back(ask(rank));
    for (rank_type rank = 0; rank < count; ++rank)
      answers[rank].receive([&](const caf::actor& x) { workers_[rank].handle = x; }, refuse);
  }

  static void end(const caf::actor& whom) {
    if (whom) caf::anon_send_exit(whom, caf::exit_reason::user_shutdown);
  }

  job& owner_;
  std::vector<member> workers_;
  caf::actor traffic_;
};

void job::pause(bool paused) { caf::anon_send(caf::actor{self_}, pause_atom_v, paused); }

void job::cancel() { caf::anon_send(caf::actor{self_}, stop_atom_v); }

void job::run(const script& source, std::vector<member> hosts, job_files& files, std::ostream& out) {
  hosts_ = std::move(hosts);
  auto named_node = [](const mapping_context& call) {
    return named({call.request.get_as<std::string>(1)})(call);
  };
  host_group_ = make_group(self_->system(), hosts_, on<caf::spawn_atom>().to(named_node));
  // The first task is checked as it starts.
  for (std::size_t i = 1; i < source.tasks.size(); ++i) team{*this}.prepare(source.tasks[i]);
  bool begun = false;
  try {
    for (const auto& next : source.tasks) {
      team workers{*this};
      workers.prepare(next);
      begun = true;
      supervise(workers, files, out);
      files.end_task();
    }
    files.commit();
  } catch (const std::exception& failure) {
    if (!begun) throw;
    throw job_failure{failure.what()};
  }
}

void job::supervise(const team& workers, job_files& files, std::ostream& out) {
  auto serve = [](const std::function<value()>& action) -> caf::result<value> {
    try {
      return action();
    } catch (const std::exception& failure) {
      return make_failure(failure.what());
    }
  };
  bool done = false;
  std::optional<std::string> failure;
  if (paused_) caf::anon_send(workers.control, pause_atom_v, true);
  self_->send(workers.control, run_atom_v);
  self_->receive_while([&] { return !done && !failure; })(
      [&](caf::ok_atom) { done = true; },  //
      [&](const caf::error& error) { failure = explain(error); },
      [&](const caf::down_msg& x) { failure = workers.mourn(x.source); },
      [&](stop_atom) { failure = "the job was cancelled"; },
      [&](pause_atom, bool paused) { caf::anon_send(workers.control, pause_atom_v, paused_ = paused); },
      [&](print_atom, const std::string& text) -> caf::result<value> {
        if (out << text << std::flush) return value{};
        return make_failure(fmt::format("cannot print: {}", std::strerror(errno)));
      },
      [&](write_atom, const std::string& file, rank_type rank, const std::string& text) {
        return serve([&] {
          files.append(file, rank, text);
          return value{};
        });
      },
      [&](read_atom, const std::string& file) {
        return serve([&] {
          auto result = files.read(file);
          check_movable(result.size_in_bytes());
          return result;
        });
      });
  if (!failure) return;
  workers.stop();
  throw job_failure{*failure};
}

}  // namespace grp::script
