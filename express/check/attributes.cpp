#include "express/check/attributes.hpp"

#include <fmt/core.h>

#include <cmath>

#include "express/check/bounds.hpp"
#include "express/eval/equality.hpp"
#include "express/explain/display.hpp"
#include "express/support/contains.hpp"
#include "express/support/text.hpp"

namespace grp::express {
namespace {

std::string name_of(const type& declared) {
  static constexpr std::array builtin_names{"GENERIC", "INTEGER", "REAL",     "NUMBER", "BOOLEAN",
                                            "LOGICAL", "STRING",  "BINARY",   "ARRAY",  "LIST",
                                            "BAG",     "SET",     "AGGREGATE"};
  if (declared.name) return std::string(declared.name.text);
  const std::string name = builtin_names.at(static_cast<std::size_t>(declared.kind));
  return declared.is_aggregate() ? name + " OF " + name_of(*declared.element) : name;
}

/// The positions of the first element that repeats an earlier one, and of that one.
std::optional<std::pair<std::size_t, std::size_t>> find_duplicate(machine& m, std::span<const cell> elements,
                                                                  type_tag tag) {
  const machine::scratch_scope scope(m);
  m.begin();
  std::optional<std::pair<std::size_t, std::size_t>> found;
  absl::flat_hash_map<std::uint64_t, std::uint32_t> seen(elements.size() + elements.size() / 4);
  for (std::uint32_t i = 0; i < elements.size() && !found; ++i) {
    const value item = m.load(elements[i], tag);
    if (equal(m, item, item, sameness::address) != logical::yes) continue;
    // In a select, values of different types differ.
    for (std::uint64_t hash = hash_of(m, item, sameness::address) + item.tag();
         !found && !seen.emplace(hash, i).second; ++hash)
      if (const value other = m.load(elements[seen[hash]], tag);
          other.tag() == item.tag() && equal(m, item, other, sameness::address) == logical::yes)
        found = {{i, seen[hash]}};
  }
  scope.release();
  return found;
}

/// Checks one value against one declaration of its attribute.
class value_checker {
 public:
  value_checker(inspector& worker, const row& instance, const attribute& declared, bool with_rules)
      : worker_(worker), instance_(instance), declared_(declared), with_rules_(with_rules) {}

  /// Returns whether it has the type's structure. A WHERE rule's result does not count.
  bool check(cell stored, const type& expected) {
    const type& base = *expected.base;
    if (stored.is(cell_kind::damaged) ||
        (stored.is(cell_kind::reference) && stored.target()->type->entities.empty()))
      return true;
    if (stored.is_name())
      return problem([&] { return fmt::format("refers to #{}, which is not in the file", stored.name()); });
    if (base.kind == type_kind::broken) return not_evaluated(*base.fault);
    if (narrows() && stored.is(cell_kind::typed) && base.kind != type_kind::select) {
      if (expected.kind == type_kind::defined && !admits(expected, stored)) return mismatch(stored, expected);
      const type& own = *worker_.m.tags[stored.head().tag].declared;
      return check(stored.elements()[0], expected.kind == type_kind::defined ? own : expected);
    }
    const bool sound = base.is_aggregate()              ? check_aggregate(stored, expected)
                       : base.kind == type_kind::select ? check_select(stored, expected)
                                                        : check_simple(stored, expected);
    if (expected.has_rules && with_rules_ && (sound || (base.is_aggregate() && stored.is(cell_kind::list))))
      check_rules(stored, expected);
    return sound;
  }

 private:
  /// The way down to an element, for messages.
  struct step {
    const step* outer;
    std::size_t position;
  };

  /// A redeclaration leaves a value written as the original type wants it (ISO 10303-21, 12.2): an
  /// integer in a NUMBER as a real, and the member of a select with its type's name.
  bool narrows() const { return declared_.original != &declared_; }

  std::string path() const {
    std::string indexes;
    for (const step* level = path_; level != nullptr; level = level->outer)
      indexes.insert(0, fmt::format("[{}]", level->position + 1));
    return indexes.insert(0, declared_.name.text);
  }

  std::string shown(cell stored) const { return display(worker_.m.schema, stored); }

  template <class Message>
  bool problem(Message message) {
    worker_.report(worker_.topic_of(finding_kind::attribute, declared_), &instance_,
                   [&] { return path() + " " + message(); });
    return false;
  }

  bool not_evaluated(const text_fault& fault) {
    worker_.report(worker_.topic_of(finding_kind::not_evaluated, declared_), &instance_, [&] {
      return fmt::format("{} could not be checked: its type has a fault in the schema: {}", path(),
                         worker_.m.schema.describe(fault));
    });
    return false;
  }

  [[gnu::noinline]] bool mismatch(cell stored, const type& expected) {
    if (expected.base->fault != nullptr) return not_evaluated(*expected.base->fault);
    return problem([&] {
      const char* hint = "";
      if (expected.base->kind == type_kind::select && !stored.is(cell_kind::typed) &&
          !stored.is(cell_kind::reference))
        hint = ": a value in a select needs its type's name around it";
      else if (expected.base->kind != type_kind::select && stored.is(cell_kind::typed) && !narrows())
        hint = ": only a value in a select has a type's name around it";
      return fmt::format(
          "is {}, which is not a value of {}{}", shown(stored), name_of(expected),
          stored.is(cell_kind::unknown_word) || stored.is(cell_kind::unset) || stored.is(cell_kind::derived)
              ? ""
              : hint);
    });
  }

  void check_rules(cell stored, const type& expected) {
    for (const type* level = &expected; level->kind == type_kind::defined; level = level->element) {
      for (const code* rule : level->rules) {
        const machine::scratch_scope scope(worker_.m);
        worker_.check_rule(worker_.m.code.find(*rule), worker_.m.load(stored, expected.tag), instance_,
                           [&] { return fmt::format("{} = {}", path(), shown(stored)); });
        scope.release();
      }
    }
  }

  bool check_width(std::size_t width, const type& base, const char* unit) {
    const std::optional<std::int64_t> most = value_of(worker_, base.high, instance_);
    const auto unmet =
        unmet_bound(static_cast<std::int64_t>(width), base.fixed_width ? most : std::nullopt, most);
    return !unmet || problem([&] { return fmt::format("has {} {}, but {}", width, unit, *unmet); });
  }

  bool check_simple(cell stored, const type& expected) {
    const type& base = *expected.base;
    const bool whole = stored.is(cell_kind::integer) || stored.is(cell_kind::long_integer);
    bool fits = false;
    switch (base.kind) {
      case type_kind::entity:
        fits = stored.is(cell_kind::reference) && stored.target()->type->is(base);
        break;
      case type_kind::integer:
        fits = whole || (narrows() && stored.is_real() && std::trunc(stored.real()) == stored.real());
        break;
      case type_kind::real:
        if (whole && !narrows())
          worker_.report(plain_topic(finding_kind::syntax), &instance_, [&] {
            return fmt::format("the real {} in {} needs a decimal point", stored.integer(), path());
          });
        [[fallthrough]];
      case type_kind::number: fits = whole || stored.is_real(); break;
      case type_kind::boolean:
        fits = stored.is(cell_kind::logical) && item_of_logical(stored) != symbol::kw_U;
        break;
      case type_kind::logical: fits = stored.is(cell_kind::logical); break;
      case type_kind::string:
        if (!stored.is(cell_kind::string)) break;
        if (base.high.open() ||
            (!base.fixed_width && base.high.fixed >= static_cast<std::int64_t>(stored.text().size())))
          return true;
        return check_width(count_characters(stored.text()), base, "characters");
      case type_kind::binary:
        if (!stored.is(cell_kind::binary)) break;
        return check_width((stored.text().size() - 1) * 4 - (stored.text()[0] - '0'), base, "bits");
      case type_kind::enumeration:
        if (stored.is(cell_kind::enumeration) || stored.is(cell_kind::logical)) {
          const symbol item =
              stored.is(cell_kind::logical) ? item_of_logical(stored) : static_cast<symbol>(stored.payload());
          fits = contains(base.items, item);
        }
        break;
      default: fits = true;
    }
    return fits || mismatch(stored, expected);
  }

  /// Whether a value is in a named type. `select` may be any member of a select.
  bool admits(const type& select, cell stored) const {
    if (stored.is(cell_kind::reference)) return stored.target()->type->is(select);
    if (!stored.is(cell_kind::typed)) return false;
    const std::vector<const type*>& holders = worker_.m.tags[stored.head().tag].declared->belongs_to;
    return contains(holders, &select);
  }

  /// Whether the rules of a nested select hold, on some way down to the value.
  bool passes(const type& nested, cell stored, int depth) {
    if (!nested.has_rules || (stored.is(cell_kind::typed) && nested.base->kind != type_kind::select))
      return true;
    machine& m = worker_.m;
    for (const type* level = &nested; level->kind == type_kind::defined; level = level->element)
      for (const code* rule : level->rules)
        if (worker_.evaluate(*rule, [&] { return m.call(m.code.find(*rule), m.load(stored, nested.tag)); })
                    .as_logical() == logical::no ||
            m.raised != nullptr)
          return false;
    return nested.base->kind != type_kind::select || failing_member(nested, stored, depth + 1) == nullptr;
  }

  /// Null if the value satisfies some member that admits it; else the first such member.
  const type* failing_member(const type& select, cell stored, int depth) {
    const type* first = nullptr;
    for (const type* each : select.base->members) {
      if (depth > max_select_depth || !admits(*each, stored)) continue;
      if (passes(*each, stored, depth)) return nullptr;
      if (first == nullptr) first = each;
    }
    return first;
  }

  bool check_select(cell stored, const type& expected) {
    if (!admits(expected, stored)) return mismatch(stored, expected);
    if (stored.is(cell_kind::typed) &&
        !check(stored.elements()[0], *worker_.m.tags[stored.head().tag].declared))
      return false;
    if (!with_rules_ || !expected.base->has_select_rules) return true;
    const type* nested = failing_member(expected, stored, 0);
    for (int depth = 1; nested != nullptr; nested = failing_member(*nested, stored, depth++))
      check_rules(stored, *nested);
    return true;
  }

  bool check_size(std::size_t size, const type& base) {
    std::optional<std::int64_t> low = value_of(worker_, base.low, instance_);
    std::optional<std::int64_t> high = value_of(worker_, base.high, instance_);
    if (std::int64_t span = 0; base.kind == type_kind::array)
      low = high = low && high && !__builtin_sub_overflow(*high, *low, &span) && span < INT64_MAX
                       ? std::optional(span + 1)
                       : std::nullopt;
    const auto unmet = unmet_bound(static_cast<std::int64_t>(size), low, high);
    return !unmet || problem([&] { return fmt::format("has {}, but {}", counted(size, "element"), *unmet); });
  }

  bool check_aggregate(cell stored, const type& expected) {
    if (!stored.is(cell_kind::list)) return mismatch(stored, expected);
    const type& base = *expected.base;
    const std::span<const cell> elements = stored.elements();
    const screen& element = worker_.screens.of(base.element->tag);
    bool sound = check_size(elements.size(), base);
    for (std::size_t i = 0; i < elements.size(); ++i) {
      if (element.passes(elements[i])) continue;
      const step down{path_, i};
      path_ = &down;
      if (!elements[i].is(cell_kind::unset))
        sound = check(elements[i], *base.element) && sound;
      else if (!base.optional_elements)
        sound = problem([] { return "is unset ($), which only an ARRAY OF OPTIONAL allows"; });
      path_ = down.outer;
    }
    if (!base.unique_elements || elements.size() < 2) return sound;
    const auto twins = find_duplicate(worker_.m, elements, base.element->tag);
    return twins ? problem([&] {
      return fmt::format("holds {} twice, as elements {} and {}", shown(elements[twins->first]),
                         twins->second + 1, twins->first + 1);
    })
                 : sound;
  }

  /// Selects may admit each other in a circle.
  static constexpr int max_select_depth = 16;

  inspector& worker_;
  const row& instance_;
  const attribute& declared_;
  bool with_rules_;
  const step* path_ = nullptr;
};

}  // namespace

void check_attribute(inspector& worker, const row& instance, std::uint32_t slot) {
  const member& stored = instance.type->members[slot];
  const cell given = instance.cells()[slot];
  const auto report = [&](const attribute& declared, auto message) {
    worker.report(worker.topic_of(finding_kind::attribute, declared), &instance,
                  [&] { return fmt::format("{} {}", declared.name.text, message()); });
  };
  if (given.is(cell_kind::damaged)) return;
  if (stored.effective->kind == attribute_kind::derived) {
    if (!given.is(cell_kind::derived))
      report(*stored.declarations.front(), [&] {
        return fmt::format("is derived in {}, so the record must have * in its place, not {}",
                           stored.effective->owner->name.text, display(worker.m.schema, given));
      });
    return;
  }
  if (given.is(cell_kind::derived))
    return report(*stored.declarations.front(), [] { return "is *, but it is not derived in this entity"; });
  // A redeclaration only narrows the type, so the first that fails says most.
  for (const attribute* declared : stored.declarations) {
    if (given.is(cell_kind::unset)) {
      if (!declared->optional)
        return report(*declared, [] { return "is unset ($), but it is not OPTIONAL"; });
    } else if (!value_checker(worker, instance, *declared, declared == stored.effective)
                    .check(given, *declared->declared)) {
      return;
    }
  }
}

}  // namespace grp::express
