#include <fmt/core.h>

#include "express/eval/machine.hpp"
#include "express/ir/walk.hpp"
#include "express/rules/names.hpp"

namespace grp::express {
namespace {

std::string name_of(const routine& callee) {
  static constexpr std::array suffixes{"",       "/normal", "/source", "/condition",
                                       "/fused", "/solve1", "/solve2"};
  return name_of_rule(callee.origin) + suffixes.at(static_cast<std::size_t>(callee.kind));
}

std::string print_constant(const dictionary& schema, value constant) {
  switch (constant.kind()) {
    case value_kind::unset: return "?";
    case value_kind::logical: return std::string(name_of(constant.as_logical()));
    case value_kind::integer: return std::to_string(constant.integer());
    case value_kind::real: return fmt::format("{:#}", constant.real());
    case value_kind::enumeration: return std::string(schema.all().symbols.upper(constant.item()));
    case value_kind::string: return fmt::format("'{}'", constant.text());
    case value_kind::binary: return fmt::format("%{}", constant.text());
    default: break;
  }
  std::string elements;
  for (std::uint32_t i = 0; i < constant.size(); ++i)
    elements += (i == 0 ? "" : ", ") + print_constant(schema, constant.values()[i]);
  return "[" + elements + "]";
}

/// What a node says beside its operands.
std::string detail(const node& tree) {
  std::string text;
  if (binds_slot(tree) || tree.kind == op::assign || tree.kind == op::update || tree.kind == op::share ||
      tree.kind == op::hoisted || tree.kind == op::hoist_scope || tree.kind == op::hoist_around)
    text += fmt::format(" ${}", tree.slot);
  if (tree.kind == op::count && tree.key != 0) text += fmt::format(" up to {}", tree.key);
  if (tree.callee != nullptr) text += " " + name_of(*tree.callee);
  if (tree.builtin != nullptr && tree.kind == op::builtin) text += fmt::format(" {}", tree.builtin->name);
  if (tree.of_entity != nullptr) text += fmt::format(" {}", tree.of_entity->name.text);
  if (tree.of_shape != nullptr) text += " " + tree.of_shape->name;
  if (tree.of_attribute != nullptr) text += fmt::format(" .{}", tree.of_attribute->name.text);
  if (tree.raises != nullptr) text += fmt::format(" '{}'", tree.raises->message);
  return text;
}

std::string print(const dictionary& schema, const node& tree, const std::string& indent) {
  if (tree.kind == op::constant) return print_constant(schema, tree.constant);
  if (tree.kind == op::variable) return fmt::format("${}", tree.slot);
  if (tree.kind == op::attribute)
    return print(schema, tree[0], indent) + "." + print_constant(schema, tree.constant);
  if (tree.kind == op::block) {
    std::string lines;
    for (const node* statement : tree.operands)
      lines += "\n  " + indent + print(schema, *statement, indent + "  ");
    return lines.empty() ? "{}" : "{" + lines + "\n" + indent + "}";
  }
  std::string text = fmt::format("({}{}", name_of(tree.kind), detail(tree));
  for (const node* operand : tree.operands) text += " " + print(schema, *operand, indent);
  return text + ")";
}

}  // namespace

std::string to_string(const dictionary& schema, const routine& compiled) {
  return fmt::format("{}: {}\n", name_of(compiled), print(schema, *compiled.body, ""));
}

}  // namespace grp::express
