#pragma once

#include "express/ir/program.hpp"

namespace grp::express {

/// Lowers the expressions of one routine, and keeps the variables in scope. Throws text_fault.
class expression_lowering {
 public:
  struct binding {
    symbol name;
    const node* meaning;  ///< A variable, or what an ALIAS stands for.
  };

  expression_lowering(program& into, routine& target);

  node* expression(const ast& tree);
  /// An expression of which only TRUE matters.
  node* condition(const ast& tree);
  /// Gives `source` the kind and type of a declaration, unless it has them already.
  node* conformed(node* source, const type* declared);
  /// The arguments of a call, after the variables that a nested algorithm can see.
  std::vector<node*> arguments(const ast& call, const algorithm& callee);

  /// Brings a variable into scope, in a new slot.
  slot_number declare(symbol name, const type* declared);
  void alias(symbol name, const node* meaning) { bindings_.push_back({name, meaning}); }
  void leave_scope() { bindings_.pop_back(); }

  [[noreturn]] static void fail(identifier at, std::string_view problem);

 private:
  node* literal(const ast& tree);
  node* name(identifier word);
  node* apply(const ast& tree);
  node* call(const ast& tree, const algorithm& callee);
  node* builtin(const ast& tree);
  node* declared_bound(const node& of, bool high);
  node* constructor(const ast& tree, const entity& made);
  node* attribute_of(node* base, identifier word);
  node* qualified_item(const ast& tree);
  node* group(const ast& tree);
  node* query(const ast& tree);
  node* own_attributes(const node& group);
  node* operation(const ast& tree);
  node* bound_value(const bound& limit);
  node* self();
  const node* find_variable(symbol name) const;

  program& program_;
  const dictionary& schema_;
  routine& target_;
  const code& origin_;
  const scope& names_;
  std::vector<binding> bindings_;
};

/// The number of variables of the algorithms around `inner`, which it takes as extra parameters.
slot_number captured_variables(const algorithm& inner);

}  // namespace grp::express
