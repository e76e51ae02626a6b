#include <set>

#include "express/check/schema_state.hpp"
#include "express/ir/lower.hpp"
#include "express/ir/walk.hpp"
#include "express/support/contains.hpp"
#include "express/support/text.hpp"

namespace grp::express {

schema::schema(schema_sources texts, const schema_finder& find)
    : state_(std::make_shared<state>(std::move(texts), find)) {}

std::string_view schema::name() const {
  const schema_unit* root = state_->declared.root();
  return root != nullptr ? root->name.text : std::string_view();
}

std::string_view schema::file() const {
  const schema_unit* root = state_->declared.root();
  return root != nullptr ? std::string_view(state_->declared.file_of(*root).name()) : std::string_view();
}

const schema_sources& schema::sources() const { return state_->declared.sources(); }

std::vector<schema_fault> schema::faults() const {
  const dictionary& declared = state_->declared;
  std::vector<text_fault> all(declared.all().faults.begin(), declared.all().faults.end());
  for (const code& each : declared.all().codes) {
    if (each.body != nullptr && each.body->compiled->fault != nullptr) continue;
    try {
      routine lowered(each, variant::main, 0);
      lower(state_->compiled_with(pass_set()), lowered);
    } catch (text_fault& fault) {
      all.push_back(std::move(fault));
    }
  }
  // A fault also stops each routine that depends on it, but is listed once.
  std::set<std::pair<const char*, std::string_view>> seen;
  std::vector<schema_fault> result;
  for (const text_fault& fault : all)
    if (seen.emplace(fault.where, fault.message).second) result.push_back(declared.locate(fault));
  std::sort(result.begin(), result.end(), [](const schema_fault& a, const schema_fault& b) {
    return std::tie(a.file, a.line, a.column) < std::tie(b.file, b.line, b.column);
  });
  return result;
}

std::vector<known_defect> schema::defects() const { return state_->corrections.all(); }

std::string schema::listing(std::string_view declared, pass_set passes) const {
  program& routines = state_->compiled_with(passes);
  const std::string wanted = upper_case(declared);
  std::vector<routine*> shown;
  for (const code& each : state_->declared.all().codes) {
    if (upper_case(each.owner.empty() ? each.name.text : each.owner) != wanted) continue;
    const bool is_clause = each.body != nullptr && !each.owner.empty();
    if (is_clause && routines.compiled(each, variant::source).body != nullptr)
      shown.insert(shown.end(),
                   {&routines.find(each, variant::source), &routines.find(each, variant::condition)});
    else
      shown.push_back(&routines.find(each));
  }
  std::string text;
  for (std::size_t i = 0; i < shown.size(); ++i) {  // Grows with the variants that passes made.
    text += to_string(state_->declared, routines.compiled(*shown[i]));
    any_node(*shown[i]->body, [&](const node& each) {
      if (each.callee != nullptr && each.callee->kind != variant::main && !contains(shown, each.callee))
        shown.push_back(each.callee);
      return false;
    });
  }
  return text;
}

}  // namespace grp::express
