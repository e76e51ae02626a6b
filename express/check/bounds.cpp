#include "express/check/bounds.hpp"

#include <fmt/core.h>

namespace grp::express {

std::optional<std::int64_t> value_of(inspector& worker, const bound& limit, const row& instance) {
  if (limit.computed == nullptr) return limit.fixed;
  const code& formula = *limit.computed;
  const machine::scratch_scope scope(worker.m);
  const auto compute = [&](machine& m) { return m.call(m.code.find(formula), value::of(instance)); };
  const value result = worker.evaluate(formula, [&] { return compute(worker.m); });
  if (worker.m.raised != nullptr)
    worker.report_rule(
        finding_kind::attribute, formula, &instance, [] { return "a bound"; }, compute);
  scope.release();
  return worker.m.raised == nullptr && result.is(value_kind::integer) ? std::optional(result.integer())
                                                                      : std::nullopt;
}

std::optional<std::string> unmet_bound(std::int64_t count, std::optional<std::int64_t> low,
                                       std::optional<std::int64_t> high) {
  const bool too_few = low && count < *low;
  if (!too_few && !(high && count > *high)) return std::nullopt;
  return fmt::format("needs {} {}",
                     low == high ? "exactly"
                     : too_few   ? "at least"
                                 : "at most",
                     too_few ? *low : *high);
}

}  // namespace grp::express
