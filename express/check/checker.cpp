#include <grp/express/checker.hpp>

#include <fmt/core.h>

#include "express/check/job_list.hpp"
#include "express/explain/review.hpp"
#include "express/part21/sections.hpp"
#include "express/support/text.hpp"

namespace grp::express {
namespace {

schema::state& header_schema() {
  static const schema compiled(
      {.schemas = {source::from_text("header section", std::string(header_schema_text()))}});
  return compiled.internals();
}

void require_usable(const dictionary& declared) {
  if (declared.root() == nullptr)
    throw input_error(declared.all().faults.empty()
                          ? "no schema was given"
                          : "not an EXPRESS schema: " + declared.describe(declared.all().faults.front()));
  if (const identifier* missing = declared.missing_schema())
    throw input_error(declared.describe(
        {missing->text.data(), fmt::format("schema {} was not found; give its file with --schema, or "
                                           "its folder with --schema-dir",
                                           missing->text)}));
}

/// What is known to go unchecked before any rule has run.
findings known_gaps(const dictionary& declared, const header& start, finding_limit limit) {
  finding_sink sink(limit);
  const auto add = [&](std::string message) {
    if (finding* added = sink.add(plain_topic(finding_kind::not_evaluated), {}))
      added->message = std::move(message);
  };
  for (const text_fault* fault : declared.loose_faults())
    add("a part of the schema could not be read: " + declared.describe(*fault));
  for (std::size_t i = 1; i < start.schema_names.size(); ++i) {
    const std::string name = schema_name_in(start.schema_names[i]);
    if (name != schema_name_in(start.schema_names[0]) && declared.find_schema(name) != declared.root())
      add(fmt::format("FILE_SCHEMA also names {}, which the model was not checked against",
                      printable(name, 200)));
  }
  return sink.take();
}

findings findings_of(const checker& loaded, const source& model_text, finding_limit limit) {
  findings all = check_header(model_text, limit).found;
  merge(all, loaded.reading_findings(), limit);
  for (const task work : loaded.plan(1)) merge(all, loaded.run(work).found, limit);
  return all;
}

}  // namespace

std::string schema_name_in(std::string_view identifier) {
  const auto* first = std::find_if_not(identifier.begin(), identifier.end(), is_space);
  return upper_case({first, std::find_if_not(first, identifier.end(), is_word)});
}

header_summary check_header(const source& model_text, finding_limit limit) {
  header start = read_header(model_text, header_schema().declared, limit);
  job_list jobs(header_schema(), std::move(start.records), {pass_set::all(), limit, false});
  merge(start.found, jobs.run({0, jobs.size()}).found, limit);
  for (finding_group& group : start.found)
    if (group.about.kind != finding_kind::syntax && group.about.kind != finding_kind::not_evaluated)
      group.about.kind = finding_kind::header;
  header_summary result{std::move(start.schema_names), {}};
  merge(result.found, std::move(start.found), limit);
  trim(result.found, limit);
  return result;
}

struct checker::state {
  schema rules;
  findings reading;
  std::optional<job_list> jobs;
};

checker::checker(const schema& rules, const source& model_text, check_options options)
    : state_(new state{rules, {}, {}}) {
  const dictionary& declared = rules.internals().declared;
  require_usable(declared);
  const header start = read_header(model_text, header_schema().declared, finding_limit{1});
  state_->reading = known_gaps(declared, start, options.limit);
  auto population = read_sections(model_text, start, declared, state_->reading, options.limit);
  trim(state_->reading, options.limit);
  state_->jobs.emplace(rules.internals(), std::move(population), std::move(options));
  if (model_text.changed()) throw input_error("the file changed while it was being read");
}

checker::checker(checker&&) noexcept = default;
checker::~checker() = default;

std::uint64_t checker::instances() const { return state_->jobs->population().size(); }

const findings& checker::reading_findings() const { return state_->reading; }

std::vector<task> checker::plan(std::size_t most) const {
  const std::uint64_t jobs = state_->jobs->size();
  const std::uint64_t count = std::min<std::uint64_t>(std::max<std::size_t>(most, 1), jobs);
  std::vector<task> tasks;
  for (std::uint64_t i = 0; i < count; ++i) {
    const auto first = static_cast<std::uint32_t>(jobs * i / count);
    tasks.push_back({first, static_cast<std::uint32_t>(jobs * (i + 1) / count) - first});
  }
  return tasks;
}

task_result checker::run(task work, const std::stop_token& stop) const {
  return state_->jobs->run(work, stop);
}

std::string checker::running_rule() const { return state_->jobs->running_rule(); }

void checker::review(findings& all, const source& model_text) const {
  express::review({state_->rules.internals(), state_->jobs->population(), model_text},
                  state_->jobs->options(), all);
}

findings checker::check_all(const source& model_text) const {
  findings all = findings_of(*this, model_text, state_->jobs->options().limit);
  review(all, model_text);
  return all;
}

std::string checker::describe(std::uint64_t instance, const source& model_text) const {
  return describe_instance({state_->rules.internals(), state_->jobs->population(), model_text}, instance,
                           [&] { return findings_of(*this, model_text, state_->jobs->options().limit); });
}

findings check(const schema& rules, const source& model_text, check_options options) {
  return checker(rules, model_text, std::move(options)).check_all(model_text);
}

}  // namespace grp::express
