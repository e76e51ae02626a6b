#include "express/eval/machine.hpp"

#include <ucontext.h>

#include <exception>

#include "express/eval/aggregates.hpp"
#include "express/eval/references.hpp"
#include "express/support/text.hpp"

namespace grp::express {
namespace {

constexpr std::size_t stack_size = std::size_t{8} << 20;
/// Enough for the deepest tree, and for compiling it, between two checks of the stack.
constexpr std::size_t stack_margin = std::size_t{1} << 20;
constexpr std::size_t base_memory = std::size_t{1} << 30;
constexpr std::size_t memory_per_instance = 256;

/// Part 21 writes the number of unused leading bits, then hexadecimal digits.
std::string bits_of(std::string_view spelling) {
  std::string bits;
  for (const char digit : spelling.substr(1))
    for (int bit = 3; bit >= 0; --bit) bits += static_cast<char>('0' + (hex_value(digit) >> bit & 1));
  return bits.substr(spelling[0] - '0');
}

struct stack_job {
  absl::FunctionRef<value()> work;
  value result{};
  std::exception_ptr error;
};

thread_local stack_job* starting_job = nullptr;

void run_starting_job() {
  stack_job& job = *starting_job;
  try {
    job.result = job.work();
  } catch (...) {
    job.error = std::current_exception();
  }
}

}  // namespace

machine::machine(program& routines, const model* instances, memo_tables* tables)
    : tags(routines.schema().tags().data()),
      code(routines),
      schema(routines.schema()),
      population(instances),
      memo(tables),
      budget_(base_steps + (instances != nullptr ? steps_per_instance * instances->size() : 0)) {
  begin();
}

value machine::call(routine& callee, value argument) {
  return call(callee, 1, [&](std::size_t) { return argument; });
}

void machine::conform_parameters(const routine& callee, value* frame) {
  for (const auto& [slot, declared] : callee.conformed) frame[slot] = conform(*this, frame[slot], *declared);
}

void machine::check_memory() {
  const std::size_t instances = population != nullptr ? population->size() : 0;
  if (scratch.footprint() > base_memory + memory_per_instance * instances) raise(faults::out_of_memory);
}

value machine::new_text(std::string_view bytes, value_kind kind) {
  auto* copy = static_cast<char*>(allocate(bytes.size()));
  std::copy(bytes.begin(), bytes.end(), copy);
  return value::of({copy, bytes.size()}, storage::scratch, kind);
}

value machine::on_new_stack(absl::FunctionRef<value()> work) {
  if (spare_stacks_.empty()) spare_stacks_.emplace_back(stack_size, pages::use::sparse);
  pages stack = std::move(spare_stacks_.back());
  spare_stacks_.pop_back();
  stack_job job{work, {}, nullptr};
  ucontext_t caller{};
  ucontext_t callee{};
  getcontext(&callee);
  callee.uc_stack = {stack.data(), 0, stack.size()};
  callee.uc_link = &caller;
  makecontext(&callee, run_starting_job, 0);
  const char* const outer_limit = std::exchange(stack_limit_, stack.data() + stack_margin);
  starting_job = &job;
  swapcontext(&caller, &callee);
  starting_job = nullptr;
  stack_limit_ = outer_limit;
  if (spare_stacks_.empty()) spare_stacks_.push_back(std::move(stack));
  if (job.error) std::rethrow_exception(job.error);
  return job.result;
}

value machine::load_apart(cell stored, type_tag tag) { return load(stored, tag); }

value machine::load_other(cell stored, type_tag tag) {
  const tag_info& declared = tags[tag];
  switch (stored.kind()) {
    case cell_kind::enumeration: return value::of(static_cast<symbol>(stored.payload()), tag);
    case cell_kind::logical:
      if (declared.base != type_kind::enumeration)
        return value::of(static_cast<logical>(stored.payload()), tag);
      return value::of(item_of_logical(stored), tag);
    case cell_kind::integer:
    case cell_kind::long_integer:
      if (declared.base == type_kind::real) return value::of(static_cast<double>(stored.integer()), tag);
      return value::of(stored.integer(), tag);
    case cell_kind::typed: return load(stored.elements()[0], stored.head().tag);
    case cell_kind::binary: return new_text(bits_of(stored.text()), value_kind::binary).with_tag(tag);
    case cell_kind::list:
      return rebased(*this, value::of(stored.elements(), value_kind::array, tag),
                     declared.declared->base->low.fixed.value_or(1));
    case cell_kind::unset:
    case cell_kind::derived: return {};
    default: meet_damage(); return {};
  }
}

value machine::inverse_of(value owner, const attribute& inverse) {
  if (inverse.fault != nullptr) return raise(code.fault_for(*inverse.fault));
  const value users = users_of(*this, owner, inverse.role, inverse.user);
  const type& declared = *inverse.declared->base;
  if (owner.is(value_kind::instance) && owner.instance().mentioned) meet_damage();
  if (declared.kind == type_kind::bag) return users;
  // An attribute that holds one reference cannot list a user twice.
  const bool is_single = inverse.role->declared->base->kind == type_kind::entity;
  const value once_each = is_single ? users.with_kind(value_kind::set) : to_set(*this, users);
  if (declared.is_aggregate()) return once_each;
  return once_each.size() == 0 ? value{} : element(once_each, 0);
}

value machine::other_attribute(value owner, attribute_key key) {
  if (!owner.is_entity()) return {};
  const shape& type = owner.entity_shape();
  const std::uint16_t marked = type.find(key);
  if (marked == shape::absent) return {};
  const std::uint16_t position = marked & ~shape::computed;
  const attribute& declared = *type.members[position].effective;
  if (declared.kind == attribute_kind::derived)
    return call_remembered(code.find(*declared.derivation), owner);
  if (declared.kind == attribute_kind::inverse) return inverse_of(owner, declared);
  if (position >= type.slots) return {};  // It redeclares what no supertype has.
  if (owner.is(value_kind::constructed)) return owner.entity().slots()[position];
  // An array whose first index depends on its instance.
  const value array = load(owner.instance().cells()[position], type.members[position].tag);
  const value low = call(code.find(*declared.declared->base->low.computed), owner);
  return array.is(value_kind::array) && low.is(value_kind::integer) ? rebased(*this, array, low.integer())
                                                                    : array;
}

}  // namespace grp::express
