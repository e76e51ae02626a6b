// A worker is a thread that runs the steps, and an actor that talks to the rest of the job meanwhile.

#include "groups/script/messaging/worker.hpp"

#include <thread>
#include <utility>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/scoped_actor.hpp>
#include <caf/send.hpp>

#include "groups/script/messaging/protocol.hpp"
#include "groups/script/running/steps.hpp"
#include "grp/groups/workplace.hpp"

namespace grp::script {
namespace {

class worker;

/// Something that a worker's thread wants its actor to do.
struct errand {
  std::function<void(worker&)> run;
};

}  // namespace
}  // namespace grp::script

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(grp::script::errand)

namespace grp::script {
namespace {

/// How many communicator steps a worker may be ahead of those that it talks to.
constexpr std::size_t max_open_rounds = 32;

/// Of lines that are written and not yet sent to the client.
constexpr std::size_t max_held_bytes = std::size_t{64} << 10;

constexpr std::chrono::milliseconds tick_interval{500};

/// What the thread and the actor share. The thread may outlive the actor.
class bridge final : public outside {
 public:
  gate control;

  // The thread calls these.
  void run(const step& task, seat self);
  pending_results start(const step_label& label, collective plan) override;
  void print(const std::string& text) override { ask_client(caf::make_message(print_atom_v, text)); }
  void write(const std::string& file, const std::string& text) override;
  value read(const std::string& file) override { return ask_client(caf::make_message(read_atom_v, file)); }

  // The actor calls these.
  void attach(caf::actor owner) {
    control.update([&] { owner_ = std::move(owner); });
  }
  void on_round_closed(std::size_t bytes) {
    control.update([&] {
      --open_rounds_;
      open_bytes_ -= bytes;
    });
  }

 private:
  void post(std::function<void(worker&)> action) {
    control.update([&] {
      if (owner_) caf::anon_send(owner_, errand{std::move(action)});
    });
  }

  value ask_client(const caf::message& question);
  void send_lines();

  rank_type rank_ = 0;
  /// Lines for one file, which nobody reads before the task ends, and so can travel together.
  std::string lines_;
  std::string file_of_lines_;
  // Under the gate.
  caf::actor owner_;
  std::size_t open_rounds_ = 0;
  std::size_t open_bytes_ = 0;
};

class worker final : public caf::event_based_actor {
 public:
  worker(caf::actor_config& config, std::filesystem::path plugins, std::string title, seat self,
         caf::actor_addr host)
      : event_based_actor(config),
        plugins_(std::move(plugins)),
        title_(std::move(title)),
        self_(self),
        host_(std::move(host)) {}

  const char* name() const override { return "grp.job.worker"; }

  caf::behavior make_behavior() override {
    monitor(host_);
    set_down_handler([this](caf::down_msg&) { quit(); });
    return {
        [this](prepare_atom, const element& steps, const caf::actor& traffic, const caf::actor& client) {
          traffic_ = traffic;
          client_ = client;
          return prepare(steps);
        },
        [this](run_atom) { return begin(); },
        [this](pause_atom, bool paused) { bridge_->control.pause(paused); },
        [this](stop_atom) {
          stopped_ = make_response_promise();
          bridge_->control.cancel();
          if (!running_) stopped_.deliver(caf::message{});
          return stopped_;
        },
        [this](parcel& x) {
          auto reached = make_response_promise();
          guard(
              [&] { rounds_->on_parcel(std::move(x), [reached]() mutable { reached.deliver(caf::unit); }); });
          return reached;
        },
        [this](const errand& x) { guard([&] { x.run(*this); }); },
        [this](caf::tick_atom) {
          if (!running_) return;
          rounds_->on_tick();
          delayed_anon_send(this, tick_interval, caf::tick_atom_v);
        },
    };
  }

  void on_exit() override {
    bridge_->control.cancel();
    bridge_->attach({});
    rounds_.reset();
    traffic_ = client_ = nullptr;
    done_ = stopped_ = {};
  }

  // -- errands --

  void start_round(const step_label& label, collective plan, const pending_results& results,
                   std::size_t bytes) {
    auto publish = [this, results](std::vector<value> values) {
      bridge_->control.update([&] { *results = std::move(values); });
    };
    rounds_->start(label, std::move(plan), publish, [this, bytes] { bridge_->on_round_closed(bytes); });
  }

  void ask_client(const caf::message& question,
                  const std::shared_ptr<std::optional<caf::expected<value>>>& answer) {
    auto publish = [this, answer](caf::expected<value> x) {
      bridge_->control.update([&] { answer->emplace(std::move(x)); });
    };
    request(client_, caf::infinite, question)
        .then([publish](const value& x) { publish(x); }, [publish](const caf::error& x) { publish(x); });
  }

  /// `failure` is empty unless a step failed.
  void on_thread_ended(const std::string& failure, bool completed) {
    running_ = false;
    if (!failure.empty()) fail(failure);
    if (completed && done_.pending()) done_.deliver(caf::ok_atom_v);
    if (stopped_.pending()) stopped_.deliver(caf::message{});
  }

 private:
  caf::result<void> prepare(const element& steps) {
    try {
      place_ = steps.place;
      catalogue strategies{plugins_};
      task_ = compile_task(steps, &strategies);
      return caf::unit;
    } catch (const std::exception& mistake) {
      return sign(mistake.what());
    }
  }

  caf::response_promise begin() {
    auto promise = done_ = make_response_promise();
    bridge_->attach(caf::actor_cast<caf::actor>(this));
    guard([&] {
      // A strategy without checkpoints cannot be waited for here. The token makes the actor system wait
      // instead, which is how a node sees that a job does not stop.
      auto token = std::make_unique<caf::scoped_actor>(system());
      auto shown = workplace::of(system())->begin("task", title_ + " of the task at " + place_);
      std::thread{[token = std::move(token), shown, shared = bridge_, task = std::move(task_), self = self_] {
        shared->run(task, self);
      }}.detach();
      running_ = true;
      delayed_anon_send(this, tick_interval, caf::tick_atom_v);
    });
    return promise;
  }

  void ship(parcel x, const matcher::callback& on_acknowledged) {
    auto on_error = [this, place = x.place](const caf::error& error) { fail(place + ": " + explain(error)); };
    request(traffic_, caf::infinite, std::move(x)).then([on_acknowledged] { on_acknowledged(); }, on_error);
  }

  template <class Function>
  void guard(Function action) {
    try {
      action();
    } catch (const std::exception& failure) {
      fail(failure.what());
    }
  }

  /// The client then stops the others.
  void fail(const std::string& reason) {
    bridge_->control.cancel();
    if (done_.pending()) done_.deliver(sign(reason));
  }

  caf::error sign(const std::string& reason) const { return make_failure(reason + " (" + title_ + ')'); }

  std::filesystem::path plugins_;
  std::string title_;
  seat self_;
  caf::actor_addr host_;
  caf::actor traffic_;
  caf::actor client_;
  step task_;
  std::string place_;
  std::shared_ptr<bridge> bridge_ = std::make_shared<bridge>();
  std::optional<matcher> rounds_{std::in_place, self_, std::bind_front(&worker::ship, this)};
  bool running_ = false;
  caf::response_promise done_;
  caf::response_promise stopped_;
};

void bridge::run(const step& task, seat self) {
  rank_ = self.rank;
  std::string failure;
  bool completed = false;
  try {
    workspace space{self, control, *this};
    task(space);
    send_lines();
    control.wait([&] { return open_rounds_ == 0; });
    completed = true;
  } catch (const cancellation&) {
    // Whoever cancelled knows why.
  } catch (const std::exception& failed) {
    failure = failed.what();
  }
  post([failure, completed](worker& owner) { owner.on_thread_ended(failure, completed); });
}

pending_results bridge::start(const step_label& label, collective plan) {
  std::size_t bytes = 0;
  for (const auto& x : plan.sends) bytes += x.to == rank_ ? 0 : x.content.size_in_bytes();
  check_movable(bytes);
  control.wait([&] { return open_rounds_ < max_open_rounds && open_bytes_ + bytes <= max_moved_bytes; });
  control.update([&] {
    ++open_rounds_;
    open_bytes_ += bytes;
  });
  auto results = std::make_shared<pending_results::element_type>();
  post([label, plan = std::move(plan), results, bytes](worker& owner) mutable {
    owner.start_round(label, std::move(plan), results, bytes);
  });
  return results;
}

void bridge::write(const std::string& file, const std::string& text) {
  if (file != file_of_lines_ || lines_.size() + text.size() > max_held_bytes) send_lines();
  file_of_lines_ = file;
  lines_ += text;
  if (lines_.size() > max_held_bytes) send_lines();
}

void bridge::send_lines() {
  if (!lines_.empty())
    ask_client(caf::make_message(write_atom_v, file_of_lines_, rank_, std::exchange(lines_, {})));
}

value bridge::ask_client(const caf::message& question) {
  check_movable(question.get_as<std::string>(question.size() - 1).size());
  auto answer = std::make_shared<std::optional<caf::expected<value>>>();
  post([question, answer](worker& owner) { owner.ask_client(question, answer); });
  control.wait([&] { return answer->has_value(); });
  const auto& result = answer->value();
  if (!result) throw std::runtime_error{explain(result.error())};
  return *result;
}

caf::behavior host(caf::event_based_actor* self, const std::filesystem::path& plugins) {
  return {
      [=](caf::spawn_atom, const std::string&, const std::string& name, rank_type rank, rank_type workers) {
        return self->spawn<worker>(plugins, name, seat{rank, workers}, self->address());
      }};
}

}  // namespace

program job_program(std::string name, std::string version,
                    std::function<std::filesystem::path()> plugin_folder) {
  auto add_types = [](caf::actor_system_config& config) {
    config.add_message_types<caf::id_block::grp_script>();
  };
  auto start = [folder = std::move(plugin_folder)](caf::actor_system& system, const caf::message&) {
    return system.spawn(host, folder());
  };
  return {std::move(name), std::move(version), add_types, {{host_service, start}}};
}

}  // namespace grp::script
