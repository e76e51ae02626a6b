#include "express/ir/program.hpp"

#include "express/eval/handlers.hpp"
#include "express/eval/memo.hpp"
#include "express/ir/lower.hpp"
#include "express/passes/passes.hpp"

namespace grp::express {

program::program(const dictionary& schema, pass_set passes, bool watching)
    : schema_(schema),
      passes_(passes),
      watching_(watching),
      routines_(schema.all().codes.size() * variants, pages::use::sparse) {}

routine& program::add(const code& origin, variant kind) {
  const std::lock_guard lock(mutex_);
  std::atomic<routine*>& entry = routines_[index_of(origin, kind)];
  if (entry == nullptr) entry = &owned_.emplace_back(origin, kind, static_cast<std::uint32_t>(owned_.size()));
  return *entry;
}

void program::compile(routine& target) {
  const std::lock_guard lock(mutex_);
  if (target.ready) return;
  if (target.kind == variant::fused) {
    build_fused(*this, target);
  } else if (target.kind == variant::solve_first || target.kind == variant::solve_second) {
    build_solver(*this, target);
  } else {
    try {
      lower(*this, target);
    } catch (const text_fault& in_text) {
      target.conformed.clear();
      target.frame_size = target.variables = target.parameters;
      target.body =
          target.kind == variant::main || target.kind == variant::normal ? target.make(op::fail) : nullptr;
      if (target.body != nullptr) target.body->raises = &fault_for(in_text);
    }
  }
  if (target.body != nullptr) {
    optimise(*this, target);
    if (watching_ && target.kind != variant::normal) watch_damage(target);
    link(*target.body);
  }
  target.ready.store(true, std::memory_order_release);
}

value program::keep(machine& holder, value transient) {
  const std::lock_guard lock(mutex_);
  return copy_to(memory_, holder, transient);
}

const fault& program::fault_for(const text_fault& in_text) {
  const std::lock_guard lock(mutex_);
  return *memory_.make(
      fault{true, memory_.copy("it depends on a fault in the schema: " + schema_.describe(in_text))});
}

}  // namespace grp::express
