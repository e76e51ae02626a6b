// A cluster's node: a thread for each link, and one that watches over them.

#include <unistd.h>

#include <condition_variable>
#include <list>
#include <thread>

#include <fmt/core.h>

#include "groups/cluster/addresses.hpp"
#include "groups/daemon/process.hpp"
#include "groups/daemon/session.hpp"
#include "groups/daemon/survey.hpp"
#include "groups/launch/own_commands.hpp"
#include "groups/node/workplace_state.hpp"

namespace grp {
namespace detail {
namespace {

constexpr std::size_t max_links = 512;
constexpr std::size_t max_jobs = 64;
constexpr std::uint32_t max_members = 4096;
constexpr std::chrono::milliseconds watch_interval{50};
/// For the links to carry a last message.
constexpr std::chrono::milliseconds farewell_time{20};
/// With the silence that closes a link, this is within 5 s. It is counted in ticks, so that a node that
/// was suspended does not blame its jobs.
constexpr auto ticks_to_stop = std::chrono::seconds{2} / watch_interval;

credentials own_credentials(const cluster& grid, const std::string& name) {
  auto result = grid.node_credentials(name);
  auto [owner, holder] = principal_of(result);
  if (holder == role::node && owner == name) return result;
  throw cluster_error{fmt::format("node {} was given the credentials of {} {}", name,
                                  holder == role::node ? "node" : "client", owner)};
}

class daemon {
 public:
  daemon(const program& software, const cluster& grid, const node_entry& entry)
      : host_{software,
              grid,
              entry,
              entry.threads > 0 ? entry.threads : available_cores(),
              std::make_shared<link_hub>(own_credentials(grid, entry.name), cluster_links),
              content_cache{entry.cache_limit}} {}

  multicast::endpoint listen() {
    multicast::endpoint local{resolve(host_.entry.host), host_.entry.port};
    // Many hosts resolve their own name to loopback, where nobody else finds them.
    bool is_alias = local.host.is_loopback() && host_.entry.host != "localhost" &&
                    !multicast::address::parse(host_.entry.host);
    try {
      local.port = host_.hub->listen({is_alias ? multicast::address{} : local.host, local.port},
                                     [this](const std::shared_ptr<link>& x) { admit(x); });
    } catch (const std::runtime_error& error) {
      const auto* reason = is_of_this_host(local.host) ? error.what() : "this host has no such address";
      throw cluster_error{
          fmt::format("node {} cannot listen on {}: {}", host_.entry.name, to_string(local), reason)};
    }
    return local;
  }

  [[noreturn]] void watch() {
    std::unique_lock lock{mutex_};
    while (true) {
      changed_.wait(lock, [this] { return !jobs_.empty(); });
      lock.unlock();
      std::this_thread::sleep_for(watch_interval);
      enforce_memory_limit();
      lock.lock();
      bool is_stuck = false;
      bool is_needed = false;
      for (auto& x : jobs_) {
        bool dropped = x.place && x.place->stop_token().stop_requested();
        is_needed |= !dropped;
        is_stuck |= dropped && ++x.ticks_since_dropped > ticks_to_stop;
      }
      if (is_stuck && !is_needed) start_afresh("the work for a dropped job does not stop");
    }
  }

 private:
  struct job_record {
    std::string client;
    std::shared_ptr<workplace> place = {};
    std::int64_t ticks_since_dropped = 0;
  };

  [[noreturn]] void start_afresh(const char* reason) const {
    log_line(fmt::format("node {} starts afresh: {}", host_.entry.name, reason));
    restart_process();
  }

  void enforce_memory_limit() {
    auto is_beyond = [limit = host_.entry.memory_limit] { return limit > 0 && resident_bytes() > limit; };
    if (!is_beyond()) return;
    host_.cache.clear();
    release_memory();
    if (!is_beyond()) return;
    const char* reason = "it has gone beyond its memory limit";
    std::scoped_lock lock{mutex_};
    for (const auto& x : jobs_) {
      if (x.place) x.place->internals().say_farewell(reason);
    }
    std::this_thread::sleep_for(farewell_time);
    start_afresh(reason);
  }

  void admit(const std::shared_ptr<link>& client) {
    if (links_ >= max_links) return client->close();
    auto serve = [this, client] {
      try {
        if (auto question = read_request(*client)) respond(client, *question);
      } catch (const std::exception& error) {
        write_answer(*client, {error.what()});
        await_hang_up(*client);
      }
      client->close();
      --links_;
    };
    try {
      ++links_;
      std::thread{serve}.detach();
    } catch (const std::system_error&) {
      --links_;
      client->close();
    }
  }

  /// Closing first would drop what is not sent yet.
  static void await_hang_up(link& client) { client.take(1, std::chrono::seconds{5}); }

  /// Throws the reason for a refusal.
  void respond(const std::shared_ptr<link>& client, request question) {
    const auto& asker = client->peer();
    if (asker.holder != role::node)
      question.client = fmt::format("{}/{}", static_cast<int>(asker.holder), asker.name);
    if (question.as_gateway)
      host_.grid.site(question.home);  // Throws for a site that this node does not know.
    if (question.kind == request::purpose::job) return run_job(client, question);
    bool stops = question.kind == request::purpose::stop;
    if (stops && asker.holder == role::client)
      throw cluster_error{"only the cluster's first client may stop nodes"};
    answer reply;
    if (question.as_gateway) reply.nodes = survey_below(*host_.hub, host_.grid, host_.entry.name, question);
    reply.nodes.push_back(status_for(question.client));
    write_answer(*client, std::move(reply));
    await_hang_up(*client);
    if (stops) _exit(0);
  }

  node_status status_for(const std::string& client) {
    node_status result{
        .name = host_.entry.name, .program = signature_of(host_.software), .threads = host_.threads};
    measure_process(result);
    result.cache_bytes = host_.cache.size();
    std::scoped_lock lock{mutex_};
    result.jobs = jobs_.size();
    for (const auto& x : jobs_) {
      if (x.client != client || !x.place) continue;
      for (auto& y : x.place->internals().activities()) result.activities.push_back(std::move(y));
    }
    return result;
  }

  void run_job(const std::shared_ptr<link>& client, const request& job) {
    if (auto own = signature_of(host_.software); job.program != own)
      throw cluster_error{fmt::format("it runs {}, not {}", own, job.program)};
    if (job.members_per_node > max_members)
      throw cluster_error{fmt::format("a job has at most {} members on a node", max_members)};
    std::unique_lock lock{mutex_};
    if (jobs_.size() >= max_jobs) throw cluster_error{fmt::format("it has its limit of {} jobs", max_jobs)};
    auto record = jobs_.insert(jobs_.end(), {job.client});
    changed_.notify_one();
    lock.unlock();
    try {
      run_session(host_, client, job, [&](std::shared_ptr<workplace> place) {
        std::scoped_lock setting{mutex_};
        record->place = std::move(place);
      });
    } catch (const std::exception& error) {
      log_line(fmt::format("node {} dropped a job: {}", host_.entry.name, error.what()));
    }
    release_memory();
    lock.lock();
    jobs_.erase(record);
  }

  node_context host_;
  std::atomic<std::size_t> links_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<job_record> jobs_;
};

}  // namespace
}  // namespace detail

void run_node(const program& self, const cluster& grid, const std::string& name,
              const node_options& options) {
  const auto& entry = grid.node(name);
  detail::prepare_process();
  if (options.nice) detail::yield_to_other_programs();
  detail::daemon server{self, grid, entry};
  auto local = server.listen();
  detail::mark_process(detail::mark_of(entry));
  detail::log_line(fmt::format("node {}{}{}", name, detail::listening_on, to_string(local)));
  if (options.on_listening) options.on_listening(local);
  server.watch();
}

}  // namespace grp
