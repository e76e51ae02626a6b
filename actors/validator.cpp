#include <grp/actors/coordinator.hpp>
#include <grp/groups/workplace.hpp>

#include <fmt/core.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/event_based_actor.hpp>

#include "actors/protocol.hpp"

namespace grp::actors {
namespace {

/// A lone validator gets a task for this many instances, only so that progress can be shown.
constexpr std::uint64_t instances_per_step = 2'000'000;
constexpr std::size_t kept_schemas = 8;
/// About how much memory a compiled schema takes for each byte of its text.
constexpr std::size_t schema_growth = 12;
constexpr const char* out_of_memory = "there is not enough memory";

express::source source_of(const named_text& sent) {
  return sent.original ? *sent.original
                       : express::source::from_text(sent.name, std::string(sent.text.text()));
}

std::vector<express::source> sources_of(const std::vector<named_text>& sent) {
  std::vector<express::source> result;
  std::transform(sent.begin(), sent.end(), std::back_inserter(result), source_of);
  return result;
}

/// A compiled schema, and how the node's cache knows it.
struct held_schema {
  express::schema rules;
  digest key{};
  std::size_t size = 0;
};

/// The schema from this client's earlier jobs, or else a new one.
held_schema compile(const schema_texts& texts, workplace& place) {
  if (texts.original) return {*texts.original};
  std::string identity = texts.root + '\0' + texts.errata;
  std::size_t size = 0;
  for (const auto* list : {&texts.schemas, &texts.rules, &texts.found}) {
    identity += '\0';
    for (const named_text& each : *list) {
      const digest content = digest_of(each.text.text());
      identity += fmt::format("{} {} {} {}", content[0], content[1], each.name.size(), each.name);
      size += each.text.size() * schema_growth;
    }
  }
  const digest key = digest_of(identity);
  if (const auto kept = place.recall<express::schema>(key)) return {*kept, key, size};
  return {express::schema({sources_of(texts.schemas), sources_of(texts.rules), sources_of(texts.found),
                           texts.root, texts.errata}),
          key, size};
}

std::string and_more(std::size_t all) { return all > 1 ? fmt::format(" and {} more", all - 1) : ""; }

/// A node's validator: it holds the loaded models, and uses all its threads on each message.
class validator {
 public:
  validator(std::shared_ptr<workplace> place, std::uint32_t threads)
      : place_(std::move(place)),
        threads_(thread_count(threads)),
        has_all_cores_(is_local() && threads == 0) {}

  /// Whether a failure is this node's own, so that it had better leave the work to others.
  bool is_exhausted() const { return exhausted_ && !is_local(); }

  void load(const load_request& request) {
    if (std::exchange(serial_, request.serial) == request.serial) return;
    const auto shown = place_->begin(
        "load", "loading " + (request.models.empty()
                                  ? "schemas"
                                  : request.models[0].content.name + and_more(request.models.size())));
    if (models_.size() > 1) for_each(models_.size(), [&](std::size_t i) { models_[i].checker.reset(); });
    models_.clear();
    models_.resize(request.models.size());
    load_schemas(request.schemas);
    options_ = request.options;
    for_each(models_.size(), [&](std::size_t i) {
      const model_text& sent = request.models[i];
      models_[i].name = sent.content.name;
      models_[i].failure = attempt([&] {
        models_[i].checker.emplace(schemas_.at(sent.schema).rules, source_of(sent.content), options_);
      });
    });
  }

  std::vector<survey> surveys(std::uint64_t tasks) const {
    std::vector<survey> result;
    for (const loaded_model& each : models_) {
      survey& found = result.emplace_back(survey{each.failure, 0, {}, {}});
      if (!each.checker) continue;
      found.instances = each.checker->instances();
      found.found = each.checker->reading_findings();
      found.tasks =
          each.checker->plan(tasks == 0 ? found.instances / instances_per_step : tasks / models_.size());
    }
    return result;
  }

  std::vector<file_result> check(const std::vector<file_task>& tasks, std::atomic<std::size_t>& next) {
    const loaded_model& first = models_.at(tasks.at(0).model);
    const auto rule_at_hand = [this] {
      for (const loaded_model& each : models_)
        if (std::string rule = each.checker ? each.checker->running_rule() : ""; !rule.empty()) return rule;
      return std::string();
    };
    const auto shown = place_->begin(
        "task", fmt::format("task {}{} of {}", tasks[0].work.first, and_more(tasks.size()), first.name),
        rule_at_hand);
    std::vector<file_result> results =
        for_each_task(tasks.size(), next, [&](std::size_t i, file_result& result) {
          const loaded_model& model = models_.at(tasks[i].model);
          if (!model.checker) throw express::input_error(model.failure);
          add(result, model.checker->run(tasks[i].work, place_->stop_token()));
          result.model = tasks[i].model;
          result.limit = options_.limit;
        });
    merge_results(results);
    return results;
  }

  std::vector<file_result> check(const std::vector<model_text>& files, std::atomic<std::size_t>& next) {
    cache_schemas();
    return for_each_task(files.size(), next, [&](std::size_t i, file_result& result) {
      const express::source text = source_of(files[i].content);
      auto shown = place_->begin("load", "loading " + text.name());
      const express::checker model(schemas_.at(files[i].schema).rules, text, options_);
      shown = nullptr;
      const auto checking =
          place_->begin("task", "all of " + text.name(), [&] { return model.running_rule(); });
      result.instances = model.instances();
      result.found = express::check_header(text, options_.limit).found;
      express::merge(result.found, model.reading_findings(), options_.limit);
      for (const express::task work : model.plan(1)) add(result, model.run(work, place_->stop_token()));
      model.review(result.found, text);
    });
  }

  std::vector<review> reviewed(std::vector<review> models) {
    for_each(models.size(), [&](std::size_t i) {
      if (const auto& text = models[i].text; text)
        if (const auto& checker = models_.at(i).checker; checker) checker->review(models[i].found, *text);
    });
    return models;
  }

 private:
  struct loaded_model {
    std::string name;
    std::optional<express::checker> checker;
    std::string failure;
  };

  bool is_local() const { return place_->node_name() == local_name; }

  /// Compiles in parallel those that no earlier request had.
  void load_schemas(const std::vector<schema_texts>& all) {
    if (known_schemas_.size() > kept_schemas) known_schemas_.clear();
    std::vector<std::optional<held_schema>> found(all.size());
    const auto find = [&](std::size_t i) {
      const auto known = known_schemas_.find(all[i].id);
      found[i] = known != known_schemas_.end() ? known->second : compile(all[i], *place_);
    };
    for_each(all.size(), find);
    schemas_.clear();
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (const auto& each = found[i]; each)
        known_schemas_.try_emplace(all[i].id, schemas_.emplace_back(*each));
    }
    cache_schemas();
  }

  /// Also renews them, so that a batch's files do not push them out of the cache.
  void cache_schemas() const {
    for (const held_schema& each : schemas_)
      place_->keep(each.key, std::make_shared<const express::schema>(each.rules), each.size);
  }

  int thread_count(std::uint32_t wanted) const {
    if (is_local()) return wanted == 0 ? tbb::task_arena::automatic : static_cast<int>(wanted);
    return static_cast<int>(wanted == 0 ? place_->threads() : std::min(wanted, place_->threads()));
  }

  /// Returns why `work` failed, or nothing.
  std::string attempt(const std::function<void()>& work) {
    if (place_->stop_token().stop_requested()) return "the job was dropped";
    try {
      work();
      return {};
    } catch (const std::bad_alloc&) {
      exhausted_ = true;
      return out_of_memory;
    } catch (const std::exception& error) {
      return error.what();
    }
  }

  void add(file_result& into, express::task_result done) const {
    express::merge(into.found, std::move(done.found), options_.limit);
    for (const auto& [rule, time] : done.costs) into.nanoseconds_by_rule.emplace_back(rule, time.count());
  }

  void for_each(std::size_t count, const std::function<void(std::size_t)>& body) {
    // A small model never needs the scheduler, which takes long to start.
    if (count == 1 && has_all_cores_) return body(0);
    threads_.execute([&] { tbb::parallel_for(std::size_t{0}, count, body, tbb::simple_partitioner()); });
  }

  /// Takes tasks in order until `next` has passed them all, and returns the results of those that it took.
  std::vector<file_result> for_each_task(std::size_t count, std::atomic<std::size_t>& next,
                                         const std::function<void(std::size_t, file_result&)>& body) {
    std::vector<file_result> results(count);
    std::atomic<std::size_t> taken = 0;
    const auto take_one = [&](std::size_t) {
      const std::size_t i = next++;
      if (i >= count) return;
      ++taken;
      results[i].failure = attempt([&] { body(i, results[i]); });
    };
    for_each(count, take_one);
    results.resize(taken);
    return results;
  }

  std::shared_ptr<workplace> place_;
  tbb::task_arena threads_;
  bool has_all_cores_;
  std::uint64_t serial_ = 0;
  express::check_options options_;
  std::map<std::uint64_t, held_schema> known_schemas_;
  std::vector<held_schema> schemas_;  ///< Those of the request.
  std::vector<loaded_model> models_;
  std::atomic<bool> exhausted_ = false;
};

caf::behavior validator_actor(caf::event_based_actor* self, const std::shared_ptr<validator>& state) {
  const auto leave_if_exhausted = [=] {
    if (state->is_exhausted()) self->quit(make_error(errc::member_lost, out_of_memory));
  };
  const auto check = [=](const auto& tasks, const task_cursor& next) {
    std::vector<file_result> results = state->check(tasks, *next);
    leave_if_exhausted();
    return results;
  };
  const auto from_start = [] { return std::make_shared<task_cursor::element_type>(0); };
  return {
      [=](load_atom, const load_request& request) {
        state->load(request);
        leave_if_exhausted();
      },
      [=](review_atom, std::vector<review>& models) { return state->reviewed(std::move(models)); },
      [=](survey_atom, std::uint64_t tasks) { return state->surveys(tasks); },
      [=](check_atom, const std::vector<file_task>& tasks) { return check(tasks, from_start()); },
      [=](check_atom, const std::vector<model_text>& files) { return check(files, from_start()); },
      [=](check_atom, const std::vector<file_task>& tasks, const task_cursor& next) {
        return check(tasks, next);
      },
      [=](check_atom, const std::vector<model_text>& files, const task_cursor& next) {
        return check(files, next);
      },
  };
}

caf::actor spawn_validator(caf::actor_system& system, const caf::message& arguments) {
  if (!arguments.match_elements<std::uint32_t>()) return {};
  return system.spawn<caf::detached>(
      validator_actor,
      std::make_shared<validator>(workplace::of(system), arguments.get_as<std::uint32_t>(0)));
}

void prepare(caf::actor_system_config& config) {
  config.add_message_types<caf::id_block::grp_actors>();
  config.set("scheduler.max-threads", 1);  // The validator has threads of its own.
}

}  // namespace

const program& validator_program() {
  static const program self{"grpvalidate",
                            GRP_VERSION,
                            prepare,
                            {{validator_service, spawn_validator}},
                            {{validator_service, site_rules()}}};
  return self;
}

std::optional<int> run_node_command(int argc, char** argv) {
  return run_cluster_command(validator_program(), argc, argv);
}

}  // namespace grp::actors
