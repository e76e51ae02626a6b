#include "express/check/inverses.hpp"

#include <fmt/core.h>

#include "express/check/bounds.hpp"
#include "express/support/text.hpp"

namespace grp::express {
namespace {

/// A quick test for the usual case: one user or none, where that is allowed.
bool plainly_within_bounds(const model& population, const row& instance, const member& inverse) {
  const attribute& declared = *inverse.effective;
  if (inverse.declarations.size() != 1 || declared.fault != nullptr) return false;
  const type& base = *declared.declared->base;
  const std::span<const cell> users = population.users(instance, *declared.role);
  if (base.low.computed != nullptr || base.high.computed != nullptr || users.size() > 1) return false;
  const std::int64_t count = users.size() == 1 && (declared.user == declared.role->owner ||
                                                   users[0].target()->type->is(*declared.user));
  return base.is_aggregate() ? count >= base.low.fixed.value_or(0) && count <= base.high.fixed.value_or(1)
                             : count == 1;
}

[[gnu::noinline]] void count_users(inspector& worker, const row& instance, const member& inverse) {
  for (const attribute* declared : inverse.declarations) {
    if (declared->kind != attribute_kind::inverse) continue;
    if (declared->fault != nullptr)
      return worker.report(worker.topic_of(finding_kind::not_evaluated, *declared), &instance, [&] {
        return fmt::format("{} has a fault in the schema: {}", declared->name.text,
                           worker.m.schema.describe(*declared->fault));
      });
    const type& base = *declared->declared->base;
    std::int64_t count = 0;
    std::int64_t doubtful = 0;
    const row* previous = nullptr;
    for (const cell use : worker.population.users(instance, *declared->role)) {
      const row* user = use.target();
      if (!user->type->is(*declared->user) ||
          (std::exchange(previous, user) == user && base.kind != type_kind::bag))
        continue;
      ++(user->damaged ? doubtful : count);
    }
    const auto low = base.is_aggregate() ? value_of(worker, base.low, instance) : 1;
    const auto high = base.is_aggregate() ? value_of(worker, base.high, instance) : 1;
    // A record that could not be read may be the user that is missing.
    const auto unmet =
        unmet_bound(count, (instance.mentioned || doubtful > 0) && low > count ? std::nullopt : low, high);
    if (unmet)
      return worker.report(worker.topic_of(finding_kind::inverse, *declared), &instance, [&] {
        return fmt::format("is used {} by {}.{}, but {} {}", counted(count, "time"),
                           declared->user->name.text, declared->role->name.text, declared->name.text, *unmet);
      });
  }
}

}  // namespace

bool may_fail(const attribute& inverse, const model::population& all) {
  if (inverse.kind != attribute_kind::inverse) return false;
  const type& base = *inverse.declared->base;
  if (inverse.fault != nullptr || !base.is_aggregate() || base.low.computed != nullptr ||
      base.high.computed != nullptr || base.low.fixed > 0)
    return true;
  return base.high.fixed && (base.high.fixed < 0 || all.is_used_through(*inverse.role));
}

void check_inverse(inspector& worker, const row& instance, const member& inverse) {
  if (!plainly_within_bounds(worker.population, instance, inverse)) count_users(worker, instance, inverse);
}

}  // namespace grp::express
