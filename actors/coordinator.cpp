#include <grp/actors/coordinator.hpp>
#include <grp/express/check_file.hpp>

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <deque>
#include <numeric>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>

#include "actors/foreman.hpp"

namespace grp::actors {
namespace {

namespace fs = std::filesystem;
using clock = std::chrono::steady_clock;

/// Small files are loaded together, so that all threads have work.
constexpr std::size_t files_per_wave = 128;
constexpr std::size_t bytes_per_wave = std::size_t{8} << 20;
/// Files that go whole to single nodes are not loaded together, and each wave ends with idle nodes.
constexpr std::size_t whole_files_per_wave = 4096;
constexpr std::size_t whole_bytes_per_wave = std::size_t{512} << 20;
/// A file goes whole to one node if it is at most this part of a node's share of all bytes.
constexpr double largest_whole_file = 0.5;
/// Files are opened in parallel, and so some before their wave. These bound the memory that this takes.
constexpr std::size_t files_opened_together = 32;
constexpr double bytes_opened_together = 8 << 20;
constexpr double whole_bytes_opened_together = 64 << 20;
/// About this share of a file's time goes on reading it.
constexpr double reading_share = 0.5;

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
  explicit actor_config(const placement& where) { configure(*this, validator_program(), where); }
};

/// A file with its header checked, or why it cannot be read.
struct opened_file {
  std::optional<express::source> text;
  express::header_summary header;
  std::string failure;
};

opened_file open_file(const fs::path& path, express::finding_limit limit) {
  try {
    if (std::error_code absent; fs::is_directory(path, absent))
      throw express::input_error("no model (.ifc, .stp, .step, .p21) was found in this folder");
    const express::source text = express::source::open(path);
    return {text, express::check_header(text, limit), {}};
  } catch (const express::input_error& error) {
    return {{}, {}, error.what()};
  }
}

/// The files that are in the validators' memory together.
struct wave {
  std::vector<express::file_report> reports;
  load_request request;
  std::vector<std::size_t> report_of_model;
  std::vector<express::source> texts;  ///< Of each model.
  std::size_t size = 0;
  bool is_whole = false;  ///< Whether each file goes to one node.

  bool is_full() const {
    return reports.size() >= (is_whole ? whole_files_per_wave : files_per_wave) ||
           size >= (is_whole ? whole_bytes_per_wave : bytes_per_wave);
  }
  express::file_report& report_of(std::size_t model) { return reports[report_of_model[model]]; }
};

}  // namespace

class coordinator::state {
 public:
  state(express::schema_library& schemas, const coordinator_options& options)
      : schemas_(schemas),
        options_(options.checking),
        threads_(options.threads == 0 ? tbb::task_arena::automatic : static_cast<int>(options.threads)),
        config_(options.where),
        system_(config_),
        node_(system_, local_name, validator_program().offered),
        validators_(node_, options) {
    end_phase("start");
  }

  void check(std::span<const fs::path> files, const observer& watcher) {
    double total = 0;
    double done = 0;
    for (const fs::path& file : files) total += size_of(file);
    const auto hosts = static_cast<double>(validators_.hosts());
    const auto goes_whole = [&](const fs::path& file) {
      return hosts > 1 && size_of(file) <= largest_whole_file * total / hosts;
    };
    while (!files.empty()) {
      wave next;
      next.is_whole = goes_whole(files.front());
      double size = 0;
      do {
        size += size_of(files.front());
        if (opened_.empty())
          open_some(files, next.is_whole ? whole_bytes_opened_together : bytes_opened_together);
        add_file(next, files.front(), std::move(opened_.front()));
        opened_.pop_front();
        files = files.subspan(1);
      } while (!files.empty() && !next.is_full() && goes_whole(files.front()) == next.is_whole);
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
    stats_.remote = validators_.stats();
    stats_.local = stats_.remote.front();
    stats_.remote.erase(stats_.remote.begin());
    return stats_;
  }

  foreman& validators() { return validators_; }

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
      known = request.schemas.insert(known, {id, to_send(texts.schemas), to_send(texts.rules),
                                             to_send(texts.found), texts.root, texts.errata, rules});
    return static_cast<std::uint32_t>(known - request.schemas.begin());
  }

  /// Opens the first file, and beside it those that follow, up to that many bytes in all.
  void open_some(std::span<const fs::path> files, double room) {
    std::size_t count = 1;
    room -= size_of(files[0]);
    while (count < std::min(files.size(), files_opened_together) && (room -= size_of(files[count])) > 0)
      ++count;
    opened_.resize(count);
    const auto open = [&](std::size_t i) { opened_[i] = open_file(files[i], options_.limit); };
    if (count == 1) return open(0);
    threads_.execute([&] { tbb::parallel_for(std::size_t{0}, count, open); });
  }

  void add_file(wave& into, const fs::path& path, opened_file file) {
    express::file_report& report = into.reports.emplace_back();
    report.path = path.string();
    report.failure = std::move(file.failure);
    if (!file.text) return;
    const express::source& text = *file.text;
    express::header_summary& header = file.header;
    try {
      if (header.schema_names.empty() && !schemas_.is_fixed()) {
        report.found = std::move(header.found);
        report.failure = "its header names no schema; give one with --schema FILE.exp";
        return;
      }
      const express::schema_choice& choice =
          schemas_.choose(header.schema_names.empty() ? "" : header.schema_names.front());
      report.found = std::move(header.found);
      express::note_rules(report, choice, options_.selection);
      into.request.models.push_back({to_send(text), add_schema(into.request, choice.rules)});
      into.report_of_model.push_back(into.reports.size() - 1);
      into.texts.push_back(text);
      into.size += text.text().size();
    } catch (const express::input_error& error) {
      report.failure = error.what();
    }
  }

  void add_costs(const file_result& done) {
    for (const auto& [rule, time] : done.nanoseconds_by_rule)
      stats_.rules[rule] += std::chrono::nanoseconds(time);
  }

  /// Every node loads the wave, and takes parts of it.
  void check_in_parts(wave& files, const std::function<void(double)>& progress) {
    std::vector<survey> surveys = validators_.load(std::move(files.request));
    std::vector<file_task> tasks;
    for (std::uint32_t model = 0; model < surveys.size(); ++model) {
      express::file_report& report = files.report_of(model);
      report.failure = surveys[model].failure;
      report.instances = surveys[model].instances;
      if (!report.failure.empty()) report.found.clear();
      express::merge(report.found, std::move(surveys[model].found), options_.limit);
      for (const express::task work : surveys[model].tasks) tasks.push_back({model, work});
    }
    end_phase("read");
    progress(reading_share);
    double done = 0;
    validators_.check(tasks, [&](std::size_t i, file_result& result) {
      if (!result.failure.empty())
        result.found = {{{express::finding_kind::not_evaluated, {}, {}},
                         1,
                         {{{}, {}, {}, "a part of the check was given up: " + result.failure}}}};
      express::merge(files.report_of(tasks[i].model).found, std::move(result.found), options_.limit);
      add_costs(result);
      progress(reading_share + (1 - reading_share) * ++done / static_cast<double>(tasks.size()));
    });
    end_phase("check");
    std::vector<review> all;
    for (std::size_t model = 0; model < files.texts.size(); ++model)
      all.push_back({std::move(files.report_of(model).found), files.texts[model]});
    all = validators_.reviewed(std::move(all));
    for (std::size_t model = 0; model < all.size(); ++model)
      files.report_of(model).found = std::move(all[model].found);
  }

  /// Each file goes to one node, the largest first.
  void check_whole(wave& files, const std::function<void(double)>& progress) {
    const std::vector<model_text> models = std::exchange(files.request.models, {});
    std::vector<std::size_t> order(models.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
      return models[a].content.text.size() > models[b].content.text.size();
    });
    std::vector<model_text> tasks(models.size());
    std::transform(order.begin(), order.end(), tasks.begin(), [&](std::size_t i) { return models[i]; });
    validators_.load(std::move(files.request));
    double done = 0;
    validators_.check(std::move(tasks), [&](std::size_t i, file_result& result) {
      express::file_report& report = files.report_of(order[i]);
      report.failure = result.failure;
      report.instances = result.instances;
      report.found = result.failure.empty() ? std::move(result.found) : express::findings();
      add_costs(result);
      progress((done += static_cast<double>(models[order[i]].content.text.size())) /
               static_cast<double>(files.size + 1));
    });
  }

  void check_wave(wave& files, const std::function<void(double)>& progress) {
    progress(0);
    files.request.options = options_;
    files.is_whole ? check_whole(files, progress) : check_in_parts(files, progress);
    // Other nodes may have been sent the file after this one had read it.
    for (std::size_t model = 0; model < files.texts.size(); ++model) {
      if (!files.texts[model].changed()) continue;
      express::file_report& report = files.report_of(model);
      report.found.clear();
      report.failure = "the file changed while it was being read";
    }
    end_phase(files.is_whole ? "check" : "explain");
  }

  clock::time_point phase_start_ = clock::now();
  express::schema_library& schemas_;
  express::check_options options_;
  tbb::task_arena threads_;
  std::deque<opened_file> opened_;  ///< The next files, in order.
  actor_config config_;
  caf::actor_system system_;
  node node_;
  foreman validators_;
  run_stats stats_;
};

coordinator::coordinator(express::schema_library& schemas, const coordinator_options& options)
    : state_(std::make_unique<state>(schemas, options)) {}

coordinator::~coordinator() = default;

void coordinator::check(std::span<const fs::path> files, const observer& watcher) {
  state_->check(files, watcher);
}

run_stats coordinator::stats() { return state_->stats(); }

std::vector<std::string> coordinator::warnings() { return state_->validators().warnings(); }

void coordinator::write_trace(std::ostream& out) { state_->validators().write_trace(out); }

void coordinator::stop_nodes() { state_->validators().stop_nodes(); }

}  // namespace grp::actors
