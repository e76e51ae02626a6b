#include <grp/actors/coordinator.hpp>
#include <grp/groups/group.hpp>
#include <grp/groups/local_nodes.hpp>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/scoped_actor.hpp>

#include "actors/protocol.hpp"

namespace grp::actors {
namespace {

namespace fs = std::filesystem;
using clock = std::chrono::steady_clock;

constexpr const char* local_name = "local";
/// Small files are loaded together, so that all threads have work.
constexpr std::size_t files_per_wave = 128;
constexpr std::size_t bytes_per_wave = std::size_t{8} << 20;
/// About this share of a file's time goes on reading it.
constexpr double reading_share = 0.5;

[[noreturn]] void fail(const caf::error& error) { throw std::runtime_error(describe(error)); }

template <class T>
T value_or_fail(caf::expected<T> result) {
  if (!result) fail(result.error());
  return std::move(*result);
}

named_text to_send(const express::source& text) {
  return {text.name(), bytes(text.text(), std::make_shared<express::source>(text)), text};
}

std::vector<named_text> to_send(const std::vector<express::source>& texts) {
  std::vector<named_text> result(texts.size());
  std::transform(texts.begin(), texts.end(), result.begin(),
                 [](const express::source& text) { return to_send(text); });
  return result;
}

double size_of(const fs::path& file) {
  std::error_code unknown;
  const std::uintmax_t size = fs::file_size(file, unknown);
  return unknown ? 1 : static_cast<double>(size) + 1;
}

struct actor_config : caf::actor_system_config {
  explicit actor_config(reach scope) { configure_actors(*this, scope); }
};

/// The files that are in the validators' memory together.
struct wave {
  std::vector<express::file_report> reports;
  load_request request;
  std::vector<std::size_t> report_of_model;
  std::vector<express::source> texts;  ///< Of each model.
  std::size_t size = 0;
};

}  // namespace

class coordinator::state {
 public:
  state(express::schema_library& schemas, const coordinator_options& options)
      : schemas_(schemas),
        options_(options.checking),
        config_(options.local_nodes > 0 ? reach::network : reach::process),
        system_(config_),
        node_(system_, local_name, validator_services()),
        self_(system_) {
    std::vector<std::string> names{local_name};
    if (options.local_nodes > 0) {
      const auto started =
          value_or_fail(children_.emplace(node_, options.node_command).start(options.local_nodes));
      names.insert(names.end(), started.begin(), started.end());
    }
    members_ = value_or_fail(
        node_.spawn_members(names, validator_service, caf::make_message(std::uint32_t{options.threads})));
    group_ = make_group(system_, members_,
                        on<load_atom>().over(reliable_multicast).retained().await(answer_from(local_name)),
                        on<check_atom>().farm<file_task>().idempotent().stream<file_result>());
    end_phase("start");
  }

  void check(std::span<const fs::path> files, const observer& watcher) {
    double total = 0;
    double done = 0;
    for (const fs::path& file : files) total += size_of(file);
    while (!files.empty()) {
      wave next;
      double size = 0;
      for (; !files.empty() && next.reports.size() < files_per_wave && next.size < bytes_per_wave;
           files = files.subspan(1)) {
        size += size_of(files.front());
        add_file(next, files.front());
      }
      end_phase("schema");
      if (!next.texts.empty())
        check_wave(next, [&](double share) { watcher.progress((done + size * share) / total); });
      for (express::file_report& report : next.reports) {
        express::trim(report.found, options_.limit);
        watcher.report(report);
      }
      done += size;
      end_phase("report");
    }
  }

  run_stats stats() {
    self_->request(group_, caf::infinite, stats_atom_v)
        .receive(
            [&](const std::vector<member_stats>& all) {
              stats_.remote.clear();
              for (const member_stats& each : all)
                (each.name == local_name ? stats_.local : stats_.remote.emplace_back()) = {
                    each.name, each.tasks_done, each.tasks_reassigned};
            },
            fail);
    return stats_;
  }

  void stop_nodes() { children_.reset(); }

 private:
  void end_phase(const std::string& name) {
    const clock::time_point now = clock::now();
    auto phase = std::find_if(stats_.phases.begin(), stats_.phases.end(),
                              [&](const auto& each) { return each.first == name; });
    if (phase == stats_.phases.end()) phase = stats_.phases.insert(phase, {name, {}});
    phase->second += now - std::exchange(phase_start_, now);
  }

  /// The schema's place in the request.
  static std::uint32_t add_schema(load_request& request, const express::schema& rules) {
    const auto id = reinterpret_cast<std::uintptr_t>(&rules.internals());  // The library keeps it alive.
    auto known = std::find_if(request.schemas.begin(), request.schemas.end(),
                              [&](const schema_texts& each) { return each.id == id; });
    const express::schema_sources& texts = rules.sources();
    if (known == request.schemas.end())
      known = request.schemas.insert(
          known, {id, to_send(texts.schemas), to_send(texts.rules), to_send(texts.found), texts.root, rules});
    return static_cast<std::uint32_t>(known - request.schemas.begin());
  }

  void add_file(wave& into, const fs::path& path) {
    express::file_report& report = into.reports.emplace_back();
    report.path = path.string();
    try {
      if (std::error_code absent; fs::is_directory(path, absent))
        throw express::input_error("no model (.ifc, .stp, .step, .p21) was found in this folder");
      const express::source text = express::source::open(path);
      express::header_summary header = express::check_header(text, options_.limit);
      if (header.schema_names.empty() && !schemas_.is_fixed()) {
        report.found = std::move(header.found);
        report.failure = "its header names no schema; give one with --schema FILE.exp";
        return;
      }
      const express::schema_choice& choice =
          schemas_.choose(header.schema_names.empty() ? "" : header.schema_names.front());
      report.found = std::move(header.found);
      report.schema = express::schema_name_in(choice.rules.name());
      report.schema_file = fs::path(choice.rules.file()).filename().string();
      report.nearest_match = choice.nearest_match;
      into.request.models.push_back({to_send(text), add_schema(into.request, choice.rules)});
      into.report_of_model.push_back(into.reports.size() - 1);
      into.texts.push_back(text);
      into.size += text.text().size();
    } catch (const express::input_error& error) {
      report.failure = error.what();
    }
  }

  /// Loads the wave everywhere, and plans its tasks as soon as this node has it.
  std::vector<file_task> load(wave& files) {
    files.request.passes = options_.passes.bits();
    files.request.limit = static_cast<std::uint64_t>(options_.limit);
    files.request.timed = options_.timed;
    self_->request(group_, caf::infinite, load_atom_v, std::move(files.request)).receive([] {}, fail);
    std::vector<file_task> tasks;
    self_->request(members_.front().handle, caf::infinite, survey_atom_v, std::uint64_t{members_.size()})
        .receive(
            [&](std::vector<survey>& surveys) {
              for (std::uint32_t model = 0; model < surveys.size(); ++model) {
                express::file_report& report = files.reports[files.report_of_model[model]];
                report.failure = surveys[model].failure;
                report.instances = surveys[model].instances;
                if (!report.failure.empty()) report.found.clear();
                express::merge(report.found, std::move(surveys[model].found), options_.limit);
                for (const express::task work : surveys[model].tasks) tasks.push_back({model, work});
              }
            },
            fail);
    return tasks;
  }

  void add_result(express::file_report& report, outcome<file_result>& done) {
    if (done.error) done.value.failure = describe(done.error);
    if (!done.value.failure.empty())
      done.value.found = {{{express::finding_kind::not_evaluated, {}, {}},
                           1,
                           {{{}, {}, {}, "a part of the check was given up: " + done.value.failure}}}};
    express::merge(report.found, std::move(done.value.found), options_.limit);
    for (const auto& [rule, time] : done.value.nanoseconds_by_rule)
      stats_.rules[rule] += std::chrono::nanoseconds(time);
  }

  void check_wave(wave& files, const std::function<void(double)>& progress) {
    progress(0);
    const std::vector<file_task> tasks = load(files);
    end_phase("read");
    progress(reading_share);
    std::size_t done = 0;
    if (!tasks.empty()) self_->send(group_, check_atom_v, tasks);
    while (done < tasks.size()) {
      self_->receive(
          [&](partial_atom, std::vector<outcome<file_result>>& outcomes) {
            for (outcome<file_result>& each : outcomes)
              add_result(files.reports[files.report_of_model[tasks.at(each.index).model]], each);
            done += outcomes.size();
            progress(reading_share +
                     (1 - reading_share) * static_cast<double>(done) / static_cast<double>(tasks.size()));
          },
          [](const caf::error& error) { fail(error); });
    }
    // Other nodes may have been sent the file after this one had read it.
    for (std::size_t model = 0; model < files.texts.size(); ++model) {
      if (!files.texts[model].changed()) continue;
      express::file_report& report = files.reports[files.report_of_model[model]];
      report.found.clear();
      report.failure = "the file changed while it was being read";
    }
    end_phase("check");
  }

  clock::time_point phase_start_ = clock::now();
  express::schema_library& schemas_;
  express::check_options options_;
  actor_config config_;
  caf::actor_system system_;
  node node_;
  std::optional<local_nodes> children_;
  caf::scoped_actor self_;
  std::vector<member> members_;  ///< This node's is the first.
  caf::actor group_;
  run_stats stats_;
};

coordinator::coordinator(express::schema_library& schemas, const coordinator_options& options)
    : state_(std::make_unique<state>(schemas, options)) {}

coordinator::~coordinator() = default;

void coordinator::check(std::span<const fs::path> files, const observer& watcher) {
  state_->check(files, watcher);
}

run_stats coordinator::stats() { return state_->stats(); }

void coordinator::stop_nodes() { state_->stop_nodes(); }

}  // namespace grp::actors
