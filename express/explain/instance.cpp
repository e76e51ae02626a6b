// The text of `grpvalidate explain`.

#include <fmt/format.h>

#include "express/check/inspector.hpp"
#include "express/explain/causes.hpp"
#include "express/explain/display.hpp"
#include "express/explain/excerpts.hpp"
#include "express/explain/owners.hpp"
#include "express/explain/review.hpp"
#include "express/report/formats.hpp"
#include "express/support/text.hpp"

namespace grp::express {
namespace {

constexpr std::size_t most_neighbours = 20;

class instance_description {
 public:
  instance_description(const checked_model& subject, const row& instance)
      : subject_(subject),
        instance_(instance),
        routines_(subject.rules.compiled_with(pass_set::all())),
        tables_(routines_.capacity(), subject.population.size()),
        m_(routines_, &subject.population, &tables_) {}

  std::string write(findings found) {
    for (finding_group& group : found) {
      std::erase_if(group.listed, [&](const finding& each) { return each.instance != instance_.name; });
      group.count = group.listed.size();
    }
    std::erase_if(found, [](const finding_group& group) { return group.listed.empty(); });
    review(subject_, {}, found);
    line("#{} {}, on line {}", instance_.name, instance_.type->name, instance_.line);
    line("  {}", records_of({&instance_}, 2000)[0]);
    const object_finder objects(subject_.population);
    if (const row* owner = objects.owner_of(instance_); owner != nullptr && owner != &instance_)
      line("  used by {}", to_text(objects.describe(*owner)));
    write_attributes();
    write_uses();
    write_users();
    line("\nRules");
    if (instance_.damaged)
      line("  None is evaluated, as its record could not be read.");
    else
      write_rules(found);
    write_findings(found);
    return fmt::to_string(text_);
  }

 private:
  /// A rule's value. It is `?` with a fault if it has none.
  struct outcome {
    logical result = logical::yes;
    const fault* raised = nullptr;

    std::string_view name() const { return raised != nullptr ? "not evaluated" : name_of(result); }
  };

  template <class... Arguments>
  void line(fmt::format_string<Arguments...> form, Arguments&&... arguments) {
    fmt::format_to(fmt::appender(text_), form, std::forward<Arguments>(arguments)...);
    text_.push_back('\n');
  }

  template <class Work>
  outcome evaluated(Work work) {
    const machine::scratch_scope scope(m_);
    m_.begin();
    const logical result = work().as_logical();
    scope.release();
    return {result, m_.raised};
  }

  std::vector<std::string> records_of(const std::vector<const row*>& rows, std::size_t limit) const {
    std::vector<wanted_record> wanted(rows.size());
    std::transform(rows.begin(), rows.end(), wanted.begin(), [](const row* each) {
      return wanted_record{each->line, each->name};
    });
    return excerpts(subject_.text, subject_.population, wanted, limit);
  }

  void write_attributes() {
    line("\nAttributes");
    std::size_t width = 0;
    for (const member& each : instance_.type->members)
      width = std::max(width, each.effective->name.text.size());
    for (std::size_t i = 0; i < instance_.type->members.size(); ++i) {
      const attribute& declared = *instance_.type->members[i].effective;
      m_.begin();
      const value held = m_.attribute_of(value::of(instance_), declared.key);
      const bool as_written = declared.kind == attribute_kind::stored && i < instance_.type->slots &&
                              held.is_unset() && !instance_.cells()[i].is(cell_kind::unset);
      line("  {:<{}}  {}{}", declared.name.text, width,
           m_.raised != nullptr ? "not evaluated"
           : as_written         ? display(m_.schema, instance_.cells()[i]) + " (cannot be used)"
                                : display(m_, held, declared.declared->base->kind == type_kind::select),
           std::array{"", " (derived)", " (inverse)"}.at(static_cast<std::size_t>(declared.kind)));
    }
  }

  void write_neighbours(std::string_view heading, const std::vector<const row*>& rows,
                        const std::vector<std::string_view>& roles, std::size_t total) {
    line("\n{} ({})", heading, total);
    const std::vector<std::string> records = records_of(rows, 120);
    for (std::size_t i = 0; i < rows.size(); ++i)
      line("  {}: {}", roles[i], records[i].empty() ? display(m_, value::of(*rows[i])) : records[i]);
    if (total > rows.size()) line("  ... and {} more", total - rows.size());
  }

  void write_uses() {
    std::vector<const row*> rows;
    std::vector<std::string_view> roles;
    std::size_t total = 0;
    for (std::uint32_t slot = 0; slot < instance_.type->slots; ++slot) {
      for_each_leaf(instance_.cells()[slot], [&](cell leaf) {
        if (!leaf.is(cell_kind::reference) || total++ >= most_neighbours) return;
        rows.push_back(leaf.target());
        roles.push_back(instance_.type->members[slot].effective->name.text);
      });
    }
    write_neighbours("Uses", rows, roles, total);
  }

  void write_users() {
    const std::span<const cell> users = subject_.population.users(instance_);
    std::vector<const row*> rows;
    std::vector<std::string_view> roles;
    for (std::size_t i = 0; i < std::min(users.size(), most_neighbours); ++i) {
      rows.push_back(users[i].target());
      roles.push_back(m_.schema.all().attributes[subject_.population.roles(instance_)[i]].name.text);
    }
    write_neighbours("Used by", rows, roles, users.size());
  }

  /// What does not plainly hold is shown with its text and values.
  void write_outcome(const code& rule, outcome it, std::string_view note, const row* explained_for) {
    line("  {:<7}  {}{}", it.name(), name_of_rule(rule), note);
    if (it.raised == nullptr && it.result == logical::yes) return;
    line("           | {}", text_of_rule(rule.text));
    if (it.raised != nullptr) return line("           {}", it.raised->message);
    if (rule.self != nullptr && rule.self->of_entity == nullptr) return;
    const rule_probe probe(subject_.rules.compiled_with(pass_set()), rule);
    if (const auto values = cause_finder(probe, subject_.population).find(explained_for); !values.empty())
      line("           because {}", fmt::join(values, "; "));
  }

  /// Keeps the worst outcome of each type's rule on the values inside an attribute.
  void evaluate_types(cell held, const type& declared, std::map<std::uint32_t, outcome>& worst) {
    if (held.is(cell_kind::typed) && declared.base->kind == type_kind::select)
      evaluate_types(held.elements()[0], *m_.tags[held.head().tag].declared, worst);
    if (!declared.has_rules || m_.load(held, declared.tag).is_unset()) return;
    for (const type* level = &declared; level->kind == type_kind::defined; level = level->element) {
      for (const code* rule : level->rules) {
        const outcome it =
            evaluated([&] { return m_.call(routines_.find(*rule), m_.load(held, declared.tag)); });
        if (outcome& kept = worst[rule->id]; it.raised != nullptr || it.result < kept.result) kept = it;
      }
    }
    if (held.is(cell_kind::list) && declared.base->is_aggregate())
      for (const cell element : held.elements()) evaluate_types(element, *declared.base->element, worst);
  }

  outcome evaluate_unique(const code& key, const findings& found) {
    const auto is_of_key = [&](const finding_group& group) {
      return group.about.kind == finding_kind::unique && group.about.rule == name_of_rule(key);
    };
    if (std::ranges::any_of(found, is_of_key)) return {logical::no};
    return evaluated([&] {
      const value members = m_.call(routines_.find(key), value::of(instance_));
      for (std::size_t i = 0; i < members.size(); ++i)
        if (m_.element(members, i).is_unset()) return value::of(logical::unknown);
      return value::of(logical::yes);
    });
  }

  /// A clause that names its offenders has an outcome for each candidate; any other, one for the model.
  void write_global(const code& clause) {
    const bool by_instance = routines_.compiled(clause, variant::source).body != nullptr;
    bool is_candidate = !by_instance;
    const outcome it = evaluated([&] {
      const value variables = m_.call(routines_.find(*clause.body->compiled), value{});
      if (m_.raised != nullptr) return value{};
      std::vector<value> arguments(variables.values(), variables.values() + variables.size());
      arguments.push_back(value::of(instance_));
      const auto call = [&](variant part) { return call_alone(m_, routines_.find(clause, part), arguments); };
      if (!by_instance) return call(variant::main);
      const value candidates = call(variant::source);
      for (std::size_t i = 0; candidates.is_aggregate() && i < candidates.size() && !is_candidate; ++i)
        is_candidate = m_.element(candidates, i) == value::of(instance_);
      return is_candidate ? value::of(!call(variant::condition).as_logical()) : value{};
    });
    if (is_candidate || it.raised != nullptr)
      write_outcome(clause, it, by_instance ? " (global)" : " (global, for the whole model)",
                    by_instance ? &instance_ : nullptr);
  }

  void write_rules(const findings& found) {
    const std::size_t before = text_.size();
    const shape& type = *instance_.type;
    for (const entity* part : type.entities) {
      for (const code* rule : part->rules)
        write_outcome(*rule, evaluated([&] { return m_.call(routines_.find(*rule), value::of(instance_)); }),
                      "", &instance_);
      for (const unique_rule* rule : part->unique_rules)
        line("  {:<7}  {} (unique)", evaluate_unique(*rule->key, found).name(), name_of_rule(*rule->key));
    }
    for (std::uint32_t slot = 0; slot < type.slots; ++slot) {
      const attribute& declared = *type.members[slot].effective;
      std::map<std::uint32_t, outcome> worst;
      evaluate_types(instance_.cells()[slot], *declared.declared, worst);
      for (const auto& [rule, it] : worst)
        write_outcome(m_.schema.all().codes[rule], it, fmt::format(" (on {})", declared.name.text), nullptr);
    }
    for (const algorithm* rule : m_.schema.global_rules()) {
      const auto covers = [&](const identifier& name) {
        const entity* listed = rule->names.find<entity>(name.id);
        return listed != nullptr && type.is(*listed);
      };
      if (std::ranges::any_of(rule->for_entities, covers))
        for (const code* clause : rule->clauses) write_global(*clause);
    }
    line("{}", text_.size() == before ? "  None applies." : "  Only FALSE is a violation.");
  }

  void write_findings(const findings& found) {
    line("\nFindings");
    for (const finding_group& group : found) {
      for (const finding& each : group.listed) line("  {}: {}", heading_of(group.about), each.message);
      if (!group.about.defect.empty()) line("    known defect of the schema: {}", group.about.defect);
    }
    if (found.empty()) line("  None.");
  }

  const checked_model& subject_;
  const row& instance_;
  program& routines_;
  memo_tables tables_;
  machine m_;
  fmt::memory_buffer text_;
};

}  // namespace

std::string describe_instance(const checked_model& subject, std::uint64_t name,
                              const std::function<findings()>& all_findings) {
  for (std::uint32_t i = 0; i < subject.population.size(); ++i)
    if (const row& each = subject.population[i]; each.named && each.name == name)
      return instance_description(subject, each).write(all_findings());
  throw input_error(fmt::format("{} has no instance #{}", printable(subject.text.name(), 4096), name));
}

}  // namespace grp::express
