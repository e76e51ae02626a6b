#include "express/explain/review.hpp"

#include "express/explain/causes.hpp"
#include "express/explain/excerpts.hpp"
#include "express/explain/owners.hpp"
#include "express/rules/rule_files.hpp"
#include "express/rules/selection.hpp"
#include "express/support/parallel.hpp"

namespace grp::express {
namespace {

/// Findings are explained in batches of a fixed size, so that threads have no say in the result.
constexpr std::size_t batch_size = 1024;
/// Fewer findings than this are not worth waking other threads for.
constexpr std::size_t smallest_parallel_count = 100;

/// The instance that a finding is on, or null.
const row* row_of(const model& population, const finding& found) {
  if (!found.instance) return nullptr;
  const auto is_it = [&](std::uint64_t index) {
    return index < population.size() && population[index].name == *found.instance;
  };
  if (is_it(found.at.sequence)) return &population[found.at.sequence];
  // The reader's findings know only their line: it is the last that starts there or before.
  std::uint32_t after = 0;
  for (std::uint32_t step = std::bit_floor(population.size()); step > 0; step /= 2)
    if (step <= population.size() - after && population[after + step - 1].line <= found.at.line)
      after += step;
  return after > 0 && is_it(after - 1) ? &population[after - 1] : nullptr;
}

struct batch {
  std::span<finding> listed;
  const rule_probe* probe;
  std::size_t first;  ///< Its place among all listed findings.
};

void explain(const checked_model& subject, findings& all) {
  const dictionary& schema = subject.rules.declared;
  std::deque<rule_probe> probes;
  std::vector<batch> batches;
  std::vector<wanted_record> wanted;
  for (finding_group& group : all) {
    const bool of_rule = group.about.kind == finding_kind::where || group.about.kind == finding_kind::global;
    const code* rule = of_rule ? rule_of(schema, group.about) : nullptr;
    // The message of a type's rule shows its value already.
    const bool probed = rule != nullptr && (rule->self == nullptr || rule->self->of_entity != nullptr);
    const rule_probe* probe =
        probed ? &probes.emplace_back(subject.rules.compiled_with(pass_set()), *rule) : nullptr;
    const std::string remark = rule != nullptr ? remark_before(schema, *rule) : "";
    for (std::size_t i = 0; i < group.listed.size(); ++i) {
      if (i % batch_size == 0)
        batches.push_back({std::span(group.listed).subspan(i, std::min(batch_size, group.listed.size() - i)),
                           probe, wanted.size()});
      wanted.push_back({group.listed[i].at.line, group.listed[i].instance});
      if (!remark.empty()) group.listed[i].message = remark;
    }
  }
  std::vector<std::string> records = excerpts(subject.text, subject.population, wanted, 200);
  const object_finder objects(subject.population);
  const auto explain_batch = [&](std::size_t number) {
    const batch& part = batches[number];
    std::optional<cause_finder> causes;
    if (part.probe != nullptr) causes.emplace(*part.probe, subject.population);
    absl::flat_hash_map<const row*, std::shared_ptr<const known_object>> owners{{nullptr, nullptr}};
    for (std::size_t i = 0; i < part.listed.size(); ++i) {
      explanation why{std::move(records[part.first + i]), {}, {}, {}};
      const row* at = row_of(subject.population, part.listed[i]);
      if (causes) why.values = causes->find(at);
      if (at != nullptr) {
        why.id = objects.id_of(*at);
        const auto [entry, fresh] = owners.try_emplace(objects.owner_of(*at));
        if (fresh) entry->second = std::make_shared<known_object>(objects.describe(*entry->first));
        why.owner = entry->second;
      }
      part.listed[i].why = std::make_shared<explanation>(std::move(why));
    }
  };
  if (wanted.size() >= smallest_parallel_count)
    parallel_for_each(batches.size(), explain_batch);
  else
    for (std::size_t i = 0; i < batches.size(); ++i) explain_batch(i);
}

}  // namespace

void review(const checked_model& subject, const check_options& options, findings& all) {
  trim(all, options.limit);
  apply_selection(options.selection, subject.population, all);
  for (std::string& gap : idle_rule_files(subject.rules.declared)) add_gap(all, std::move(gap));
  if (all.empty()) return;
  trim(all, options.limit);
  for (finding_group& group : all) group.about.strict = options.strict;
  explain(subject, all);
}

}  // namespace grp::express
