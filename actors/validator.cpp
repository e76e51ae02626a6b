#include <grp/actors/coordinator.hpp>
#include <grp/groups/local_nodes.hpp>

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/event_based_actor.hpp>

#include "actors/protocol.hpp"

namespace grp::actors {
namespace {

/// A group gets this many tasks for each member, so that unequal members and tasks even out.
constexpr std::size_t tasks_per_member = 32;
/// A lone validator gets a task for this many instances, only so that progress can be shown.
constexpr std::uint64_t instances_per_step = 2'000'000;
constexpr std::size_t kept_schemas = 8;

express::source source_of(const named_text& sent) {
  return sent.original ? *sent.original
                       : express::source::from_text(sent.name, std::string(sent.text.text()));
}

std::vector<express::source> sources_of(const std::vector<named_text>& sent) {
  std::vector<express::source> result;
  std::transform(sent.begin(), sent.end(), std::back_inserter(result), source_of);
  return result;
}

/// Returns why `work` failed, or nothing.
template <class Work>
std::string failure_of(Work work) {
  try {
    work();
    return {};
  } catch (const std::bad_alloc&) {
    return "there is not enough memory";
  } catch (const std::exception& error) {
    return error.what();
  }
}

/// A node's validator: it holds the loaded models, and uses all its threads on each message.
class validator {
 public:
  explicit validator(std::uint32_t threads)
      : threads_(threads == 0 ? tbb::task_arena::automatic : static_cast<int>(threads)) {}

  void load(const load_request& request) {
    models_.clear();
    models_.resize(request.models.size());
    if (schemas_.size() > kept_schemas) schemas_.clear();
    for (const schema_texts& texts : request.schemas)
      if (!schemas_.contains(texts.id))
        schemas_.emplace(texts.id, texts.original
                                       ? *texts.original
                                       : express::schema({sources_of(texts.schemas), sources_of(texts.rules),
                                                          sources_of(texts.found), texts.root}));
    const express::check_options options{express::pass_set(request.passes),
                                         express::finding_limit{request.limit}, request.timed};
    for_each(models_.size(), [&](std::size_t i) {
      const model_text& sent = request.models[i];
      models_[i].failure = failure_of([&] {
        models_[i].checker.emplace(schemas_.at(request.schemas.at(sent.schema).id), source_of(sent.content),
                                   options);
      });
    });
  }

  std::vector<survey> surveys(std::uint64_t members) const {
    std::vector<survey> result;
    for (const loaded_model& each : models_) {
      survey& found = result.emplace_back(survey{each.failure, 0, {}, {}});
      if (!each.checker) continue;
      found.instances = each.checker->instances();
      found.found = each.checker->reading_findings();
      found.tasks = each.checker->plan(members == 1 ? found.instances / instances_per_step
                                                    : members * tasks_per_member / models_.size());
    }
    return result;
  }

  std::vector<file_result> check(const std::vector<file_task>& tasks) {
    std::vector<file_result> results(tasks.size());
    for_each(tasks.size(), [&](std::size_t i) {
      results[i].failure = failure_of([&] {
        const loaded_model& model = models_.at(tasks[i].model);
        if (!model.checker) throw express::input_error(model.failure);
        express::task_result done = model.checker->run(tasks[i].work);
        results[i].found = std::move(done.found);
        for (const auto& [rule, time] : done.costs)
          results[i].nanoseconds_by_rule.emplace_back(rule, time.count());
      });
    });
    return results;
  }

 private:
  struct loaded_model {
    std::optional<express::checker> checker;
    std::string failure;
  };

  void for_each(std::size_t count, const std::function<void(std::size_t)>& body) {
    threads_.execute([&] { tbb::parallel_for(std::size_t{0}, count, body); });
  }

  tbb::task_arena threads_;
  std::map<std::uint64_t, express::schema> schemas_;
  std::vector<loaded_model> models_;
};

caf::behavior validator_actor(std::uint32_t threads) {
  auto self = std::make_shared<validator>(threads);
  return {
      [self](load_atom, const load_request& request) { self->load(request); },
      [self](survey_atom, std::uint64_t members) { return self->surveys(members); },
      [self](check_atom, const std::vector<file_task>& tasks) { return self->check(tasks); },
  };
}

}  // namespace

services validator_services() {
  const auto spawn = [](caf::actor_system& system, const caf::message& arguments) {
    if (!arguments.match_elements<std::uint32_t>()) return caf::actor();
    return system.spawn<caf::detached>(validator_actor, arguments.get_as<std::uint32_t>(0));
  };
  return {{validator_service, spawn}};
}

void configure_actors(caf::actor_system_config& config, reach scope) {
  configure(config, scope);
  config.add_message_types<caf::id_block::grp_actors>();
  config.set("scheduler.max-threads", 1);  // The validator has threads of its own.
}

int run_local_validator() {
  caf::actor_system_config config;
  configure_actors(config, reach::network);
  return run_local_node(config, validator_services());
}

}  // namespace grp::actors
