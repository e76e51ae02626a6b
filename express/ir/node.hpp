#pragma once

#include "express/eval/value.hpp"

namespace grp::express {

class machine;
class program;
struct routine;

using slot_number = std::uint32_t;

enum class flow : std::uint8_t { next, escape, skip, returned };

struct builtin_function {
  std::string_view name;
  std::size_t arity;
  value (*call)(machine&, const value* arguments);
};

/// How a probe's key is compared with what is wanted.
struct probe_mode {
  bool by_value = false;     ///< `=`, not `:=:`.
  bool many_keys = false;    ///< The key is an aggregate, any element of which may match.
  bool many_wanted = false;  ///< Likewise.

  bool operator==(const probe_mode&) const = default;
};

/// One operation of the typed tree IR; syntax/op.hpp says which members each uses. Passes rewrite
/// the tree, and linking then gives each node its code, so that the tree runs as closures.
struct node {
  // Set by linking.
  value (*eval)(const node&, machine&, value* frame) = nullptr;
  logical (*test)(const node&, machine&, value* frame) = nullptr;
  flow (*run)(const node&, machine&, value* frame) = nullptr;
  const node* first = nullptr;
  const node* second = nullptr;

  op kind = op::constant;
  /// For a query: an array gives a list, not an array with gaps. For `hoisted`: its scope is a
  /// whole global rule, so it has a budget of its own. For a variable: it has its declared kind.
  /// For a probe: it lets the last element through in any case.
  bool flag = false;
  probe_mode probe;
  slot_number slot = 0;
  std::uint32_t key = 0;
  value constant{};
  std::vector<node*> operands;
  const type* static_type = nullptr;  ///< Null where it is not known.
  const entity* of_entity = nullptr;
  const attribute* of_attribute = nullptr;
  const shape* of_shape = nullptr;
  routine* callee = nullptr;
  const fault* raises = nullptr;
  const builtin_function* builtin = nullptr;
  std::vector<std::uint32_t> slots;

  node& operator[](std::size_t i) const { return *operands[i]; }
  bool is_variable(slot_number which) const { return kind == op::variable && slot == which; }
  bool is_constant(value bits) const { return kind == op::constant && constant == bits; }
};

/// What is compiled from one piece of code.
enum class variant : std::uint8_t {
  main,
  normal,        ///< Only simplified, for passes to study. Never run.
  source,        ///< Of a global rule's clause that names its offenders: the candidates, and
  condition,     ///< whether one of them, the last parameter, offends.
  fused,         ///< See passes/closures.cpp.
  solve_first,   ///< The values of that parameter for which the function is TRUE;
  solve_second,  ///< see passes/solver.cpp.
};

/// A unit of IR with its frame: parameters first (SELF, or an algorithm's), then locals, then
/// temporaries. Each loop has a slot of its own.
struct routine {
  routine(const code& from, variant which, std::uint32_t number) : origin(from), kind(which), id(number) {}

  node* make(op operation, std::vector<node*> operands = {}, const type* static_type = nullptr) {
    node& made = *nodes.emplace_back(std::make_unique<node>());
    made.kind = operation;
    made.operands = std::move(operands);
    made.static_type = static_type;
    return &made;
  }

  node* make_in(slot_number slot, op operation, std::vector<node*> operands = {}) {
    node* made = make(operation, std::move(operands));
    made->slot = slot;
    return made;
  }

  node* make_constant(value constant) {
    node* made = make(op::constant);
    made->constant = constant;
    return made;
  }

  node* make_call(op operation, routine& callee, std::vector<node*> arguments) {
    node* made = make(operation, std::move(arguments));
    made->callee = &callee;
    return made;
  }

  node* make_variable(slot_number slot) { return make_in(slot, op::variable); }
  slot_number new_slot() { return frame_size++; }

  std::atomic<bool> ready = false;
  bool worth_remembering = false;
  /// An expression, or a block. Null if this variant does not apply to the code.
  node* body = nullptr;
  slot_number parameters = 0;
  slot_number variables = 0;  ///< Parameters and locals.
  slot_number frame_size = 0;
  /// The parameters that take their kind or type from their declaration.
  std::vector<std::pair<slot_number, const type*>> conformed;
  /// The `hoisted` slots that last for a whole run over a global rule's candidates.
  std::vector<slot_number> invariants;
  std::atomic<const value*> constant_value = nullptr;

  const code& origin;
  variant kind;
  std::uint32_t id;
  std::vector<std::unique_ptr<node>> nodes;
};

}  // namespace grp::express
