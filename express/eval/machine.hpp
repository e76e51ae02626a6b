#pragma once

#include <absl/functional/function_ref.h>
#include <alloca.h>

#include "express/eval/content_cache.hpp"
#include "express/eval/indexes.hpp"
#include "express/eval/memo.hpp"
#include "express/ir/program.hpp"
#include "express/model/model.hpp"

namespace grp::express {

/// The state of one thread that evaluates rules on one model.
///
/// Evaluation throws nothing. A fault stays in `raised`; loops and calls end at once when they see
/// it, and whatever value comes out is to be ignored.
///
/// Whether a rule runs out of steps must not depend on what other threads have done. So everything
/// that may be found in a cache runs on a budget of its own, and costs its caller the same either way.
class machine {
 public:
  /// Calls nest this deep. Remembered calls start again from zero, as each instance has them once.
  static constexpr int max_depth = 2000;
  static constexpr std::int64_t base_steps = 200'000'000;
  static constexpr std::int64_t steps_per_instance = 256;
  /// What an iteration costs when nothing bounds their number, against 1 for any other.
  static constexpr std::int64_t open_loop_cost = 40;

  /// Without a model, it can evaluate only constant expressions.
  explicit machine(program& routines, const model* instances = nullptr, memo_tables* tables = nullptr);

  /// Starts the evaluation of a rule: a full budget, and no fault.
  void begin() {
    steps = budget_;
    depth_ = 0;
    raised = nullptr;
    stack_limit_ = static_cast<const char*>(__builtin_frame_address(0)) - borrowed_stack;
  }

  /// Keeps only the first fault, as later ones may be its effects.
  value raise(const fault& problem) {
    if (raised == nullptr) raised = &problem;
    return {};
  }

  /// Notes that something was read that a damaged record may have affected.
  void meet_damage() {
    if (code.watches()) raise(faults::damage);
  }

  /// Notes that the model is searched, as for the users of an instance.
  void look_around() {
    if (confined) [[unlikely]]
      raise(faults::declined);
  }

  /// Returns whether evaluation may go on.
  bool spend(std::int64_t cost = 1) {
    if ((steps -= cost) < 0) [[unlikely]]
      raise(faults::out_of_steps);
    return raised == nullptr;
  }

  /// Runs `work` one level deeper, on a larger stack if need be.
  template <class Work>
  value nested(Work work) {
    if (!spend(4)) return {};
    if (depth_ == max_depth) [[unlikely]]
      return raise(faults::endless);
    ++depth_;
    const bool room = static_cast<const char*>(__builtin_frame_address(0)) > stack_limit_;
    const value result = room ? work() : on_new_stack(work);
    --depth_;
    return result;
  }

  /// Runs `work` on a full budget, and leaves the caller's as it was.
  template <class Work>
  value unbudgeted(Work work) {
    const std::int64_t outer_steps = std::exchange(steps, budget_);
    const int outer_depth = std::exchange(depth_, 0);
    const value result = work();
    last_cost_ = budget_ - steps;
    steps = outer_steps;
    depth_ = outer_depth;
    return result;
  }
  /// The steps that the latest `unbudgeted` took.
  std::int64_t last_cost() const { return last_cost_; }

  /// Calls a routine. `argument(i)` gives each of `count` arguments.
  template <class Argument>
  [[gnu::always_inline]] value call(routine& callee, std::size_t count, Argument argument) {
    code.compiled(callee);
    auto* frame =
        static_cast<value*>(alloca(sizeof(value) * std::max<std::size_t>(callee.frame_size, count)));
    for (std::size_t i = 0; i < count; ++i) frame[i] = argument(i);
    for (std::size_t i = count; i < callee.variables; ++i) frame[i] = value{};
    if (!callee.conformed.empty()) conform_parameters(callee, frame);
    return nested([&] { return callee.body->eval(*callee.body, *this, frame); });
  }
  value call(routine& callee, value argument);

  /// Calls a routine of one parameter, remembering its result for an instance where that pays.
  value call_remembered(routine& callee, value argument) {
    if (code.compiled(callee).worth_remembering && argument.is(value_kind::instance) && !confined)
      return memo.call(*this, callee, argument.instance());
    return call(callee, argument);
  }

  /// A cell as a value of the type with that tag. A list never gets tag 0, which marks the runs of
  /// references that the model itself keeps.
  [[gnu::always_inline]] value load(cell stored, type_tag tag) {
    if (stored.is(cell_kind::reference)) return value::of(*stored.target());
    if (stored.is_real()) return value::of(stored.real(), tag);
    if (stored.is(cell_kind::list) && tags[tag].base != type_kind::array)
      return value::of(stored.elements(), aggregate_kind(tags[tag].base), std::max<type_tag>(tag, 1));
    if (stored.is(cell_kind::string))
      return value::of(stored.text(), storage::model, value_kind::string, tag);
    return load_other(stored, tag);
  }

  /// The element at a position, counted from 0.
  [[gnu::always_inline]] value element(value aggregate, std::size_t position) {
    if (aggregate.form() != storage::model) return aggregate.values()[position];
    const cell stored = aggregate.cells()[position];
    if (stored.is(cell_kind::reference)) return value::of(*stored.target());
    const type_tag tag = tags[aggregate.tag()].element;
    return stored.is_real() ? value::of(stored.real(), tag) : load_apart(stored, tag);
  }

  /// As `element`, in a loop that goes through them in order.
  value next_element(value aggregate, std::size_t position) {
    constexpr std::size_t ahead = 12;
    if (position + ahead < aggregate.size() && aggregate.form() == storage::model) {
      const std::uintptr_t coming = aggregate.cells()[position + ahead].payload();  // Harmless if no address.
      for (const std::size_t offset : {std::size_t{0}, sizeof(row) + sizeof(cell)})
        __builtin_prefetch(reinterpret_cast<const void*>(coming + offset));
    }
    return element(aggregate, position);
  }

  /// `?` for what is not an entity value, or lacks the attribute.
  [[gnu::always_inline]] value attribute_of(value owner, attribute_key key) {
    if (owner.is(value_kind::instance)) [[likely]] {
      const row& instance = owner.instance();
      const std::uint16_t position = instance.type->find(key);
      if (position < shape::computed)
        return load(instance.cells()[position], instance.type->members[position].tag);
    }
    if (owner.is(value_kind::constructed))
      if (const std::uint16_t position = owner.entity().type->find(key); position < shape::computed)
        return owner.entity().slots()[position];
    return other_attribute(owner, key);
  }

  /// Memory until the scratch arena is released. Its size counts as steps.
  void* allocate(std::size_t bytes) {
    steps -= static_cast<std::int64_t>(bytes / 4);
    if (bytes > 4096) [[unlikely]]
      check_memory();
    return scratch.allocate(bytes);
  }

  /// An empty aggregate with room for so many elements.
  value new_aggregate(value_kind kind, std::size_t capacity, std::int64_t low = 1) {
    auto* header = new (allocate(sizeof(buffer) + sizeof(value) * capacity))
        buffer{static_cast<std::uint32_t>(capacity), 0, low, new_serial()};
    return {kind, storage::scratch, 0, std::size_t{0}, header + 1};
  }
  /// Odd, unlike the addresses that identify lasting aggregates.
  std::uint64_t new_serial() { return serial_ += 2; }

  value new_text(std::string_view bytes, value_kind kind = value_kind::string);

  /// Frees the scratch memory of an evaluation whose result does not point into it.
  class scratch_scope {
   public:
    explicit scratch_scope(machine& owner)
        : owner_(owner), mark_(owner.scratch.position()), pins_(owner.pins) {}
    void release() const {
      if (owner_.pins == pins_) owner_.scratch.release(mark_);
    }

   private:
    machine& owner_;
    arena::mark mark_;
    std::uint32_t pins_;
  };

  std::int64_t steps = 0;
  const fault* raised = nullptr;
  const tag_info* tags;
  arena scratch;
  /// Goes up when a hoisted value is made, which must outlast the scopes around it.
  std::uint32_t pins = 0;
  value returned{};
  program& code;
  const dictionary& schema;
  const model* population;
  memo_writer memo;
  indexes lookups;
  content_cache by_content;
  /// Whether it may see only values that it was handed; see content_cache.
  bool confined = false;
  /// The pairs of entity values whose comparison is under way.
  absl::flat_hash_set<std::pair<std::uint64_t, std::uint64_t>> comparing;

 private:
  /// How much of its thread's stack an evaluation may use before it moves to one of its own.
  static constexpr std::size_t borrowed_stack = std::size_t{256} << 10;

  /// `load`, where it is too rare to be worth inlining.
  value load_apart(cell stored, type_tag tag);
  value load_other(cell stored, type_tag tag);
  value other_attribute(value owner, attribute_key key);
  value inverse_of(value owner, const attribute& inverse);
  void conform_parameters(const routine& callee, value* frame);
  void check_memory();
  [[gnu::noinline]] value on_new_stack(absl::FunctionRef<value()> work);

  std::int64_t budget_;
  std::int64_t last_cost_ = 0;
  int depth_ = 0;
  std::uint64_t serial_ = 1;
  const char* stack_limit_ = nullptr;
  std::vector<pages> spare_stacks_;
};

/// Variables and constants are the commonest operands, and need no call.
[[gnu::always_inline]] inline value evaluate(const node& tree, machine& m, value* frame) {
  if (tree.kind == op::variable) return frame[tree.slot];
  if (tree.kind == op::constant) return tree.constant;
  return tree.eval(tree, m, frame);
}

inline logical test(const node& tree, machine& m, value* frame) { return tree.test(tree, m, frame); }

}  // namespace grp::express
