#include "groups/script/actors/job.hpp"

#include <cstring>
#include <ostream>

#include <fmt/core.h>
#include <caf/actor_system.hpp>
#include <caf/send.hpp>

#include "groups/script/actors/protocol.hpp"
#include "grp/groups/group.hpp"

namespace grp::script {
namespace {

/// How long the workers of a failed job get to reach a checkpoint and unwind.
constexpr std::chrono::seconds stop_patience{1};

/// Up to this size, a message to each worker costs less than a multicast.
constexpr std::size_t max_unicast_broadcast = 4096;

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
class job::crew {
 public:
  explicit crew(job& owner) : owner_(owner) {}
  crew(const crew&) = delete;

  ~crew() {
    for (const auto& x : workers_) end(x.handle);
    end(control);
    end(traffic_);
  }

  /// Starts the workers, and has them check the task.
  void prepare(const task& work) {
    auto nodes = owner_.place_(work);
    auto count = static_cast<rank_type>(nodes.size());
    for (rank_type rank = 0; rank < count; ++rank) {
      const auto& where = nodes[rank];
      auto name = fmt::format("worker {}{}", rank, where == owner_.client_.name() ? "" : " on " + where);
      auto added = owner_.client_.spawn(where, worker_service, caf::make_message(name, rank, count));
      if (!added) throw script_error{describe(added.error())};
      workers_.emplace_back(std::move(*added)).name = name;
    }
    auto& system = owner_.client_.system();
    control = make_group(system, workers_, on<prepare_atom>(), on<run_atom>(), on<pause_atom>(),
                         on<stop_atom>().outcomes<bool>().within(stop_patience));
    // A parcel stays unanswered until its round comes, and must not hold back one of an earlier round.
    // The workers limit their number.
    constexpr auto unlimited = std::numeric_limits<std::size_t>::max();
    traffic_ = make_group(system, workers_, {deliver_parcels(workers_)}, {unlimited, unlimited});

    auto& self = owner_.self_;
    self->request(control, caf::infinite, prepare_atom_v, work.steps, traffic_, caf::actor{self})
        .receive([] {}, [](const caf::error& error) { throw script_error{explain(error)}; });
  }

  void stop() const {
    owner_.self_->request(control, caf::infinite, stop_atom_v)
        .receive([](const std::vector<outcome<bool>>&) {}, [](const caf::error&) {});
  }

  caf::actor control;

 private:
  static void end(const caf::actor& whom) {
    if (whom) caf::anon_send_exit(whom, caf::exit_reason::user_shutdown);
  }

  job& owner_;
  std::vector<member> workers_;
  caf::actor traffic_;
};

job::job(node& client, placement place) : client_(client), place_(std::move(place)), self_(client.system()) {}

void job::pause(bool paused) { caf::anon_send(caf::actor{self_}, pause_atom_v, paused); }

void job::cancel() { caf::anon_send(caf::actor{self_}, stop_atom_v); }

void job::run(const script& source, job_files& files, std::ostream& out) {
  // The first task is checked as it starts.
  for (std::size_t i = 1; i < source.tasks.size(); ++i) crew{*this}.prepare(source.tasks[i]);
  bool begun = false;
  try {
    for (const auto& next : source.tasks) {
      crew workers{*this};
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

void job::supervise(const crew& workers, job_files& files, std::ostream& out) {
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
