#pragma once

// How the types of grp::express travel between nodes.

#include <grp/express/checker.hpp>

#include <caf/error.hpp>
#include <caf/meta/load_callback.hpp>

namespace grp::express {

/// CAF knows neither std::optional nor pointers, so each travels as a list of none or one.
template <class Holder>
auto as_list(const Holder& holder) {
  std::vector<std::remove_cvref_t<decltype(*holder)>> list;
  if (holder) list.push_back(*holder);
  return list;
}

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, known_object& x) {
  return f(x.instance, x.entity, x.name, x.id_attribute, x.id);
}

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, explanation& x) {
  std::vector<known_object> owner = as_list(x.owner);
  const auto take = [&] {
    if (!owner.empty()) x.owner = std::make_shared<known_object>(std::move(owner[0]));
    return caf::error();
  };
  return f(x.record, x.values, x.id, owner, caf::meta::load_callback(take));
}

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, finding& x) {
  std::vector<std::uint64_t> instance = as_list(x.instance);
  std::vector<explanation> why = as_list(x.why);
  const auto take = [&] {
    if (!instance.empty()) x.instance = instance[0];
    if (!why.empty()) x.why = std::make_shared<explanation>(std::move(why[0]));
    return caf::error();
  };
  return f(x.at.line, x.at.sequence, instance, x.entity, x.message, why, caf::meta::load_callback(take));
}

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, finding_group& x) {
  return f(x.about.kind, x.about.rule, x.about.text, x.about.defect, x.about.strict, x.count, x.listed);
}

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, check_options& x) {
  std::uint32_t passes = x.passes.bits();
  const auto take = [&] {
    x.passes = pass_set(passes);
    return caf::error();
  };
  return f(passes, x.limit, x.timed, x.selection.only, x.selection.skip, x.strict,
           caf::meta::load_callback(take));
}

}  // namespace grp::express
