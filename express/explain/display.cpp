#include "express/explain/display.hpp"

#include <fmt/core.h>

#include "express/support/text.hpp"

namespace grp::express {
namespace {

constexpr std::size_t most_elements = 3;
constexpr std::size_t most_numbers = 8;
constexpr int deepest_value = 3;
constexpr int deepest_expression = 8;

std::string display_at(machine& m, value shown, int depth) {
  const auto listing = [&](std::size_t size, auto element) {
    std::string text;
    for (std::size_t i = 0; i < size; ++i) {
      const value item = element(i);
      text += i == 0 ? "" : ", ";
      if (i >= (item.is_number() ? most_numbers : most_elements) || depth == deepest_value)
        return text + fmt::format("... {} in all", size);
      text += display_at(m, item, depth + 1);
    }
    return text;
  };
  switch (shown.kind()) {
    case value_kind::unset: return depth == 0 ? "unset" : "?";
    case value_kind::logical: return std::string(name_of(shown.as_logical()));
    case value_kind::integer: return std::to_string(shown.integer());
    case value_kind::real: return fmt::format("{}", shown.real());
    case value_kind::enumeration: return std::string(m.schema.all().symbols.upper(shown.item()));
    case value_kind::instance:
      return fmt::format("#{} ({})", shown.instance().name, shown.instance().type->name);
    case value_kind::string: return fmt::format("'{}'", printable(shown.text()));
    case value_kind::binary: return "%" + printable(shown.text());
    case value_kind::constructed:
      return fmt::format(
          "{}({})", shown.entity_shape().name,
          listing(shown.entity_shape().slots, [&](std::size_t i) { return shown.entity().slots()[i]; }));
    default:
      if (shown.size() == 0 && depth == 0) return "empty";
      return fmt::format("[{}]", listing(shown.size(), [&](std::size_t i) { return m.element(shown, i); }));
  }
}

std::string display_at(const ast& tree, symbol subject, int depth) {
  if (depth == deepest_expression) return "...";
  const auto part = [&](std::size_t i) { return display_at(tree[i], subject, depth + 1); };
  const auto parts_from = [&](std::size_t first, const char* separator) {
    std::string text;
    for (std::size_t i = first; i < tree.operands.size(); ++i)
      text.append(i == first ? "" : separator).append(part(i));
    return text;
  };
  const std::string_view word = tree.word.text;
  switch (tree.kind) {
    case op::group: return part(0);
    case op::attribute: {
      const ast& owner = tree[0].kind == op::group ? tree[0][0] : tree[0];
      return owner.kind == op::name && owner.word.id == subject ? std::string(word)
                                                                : fmt::format("{}.{}", part(0), word);
    }
    case op::index: return fmt::format("{}[{}]", part(0), parts_from(1, ":"));
    case op::apply: return fmt::format("{}({})", word, parts_from(0, ", "));
    case op::aggregate: return fmt::format("[{}]", parts_from(0, ", "));
    case op::query: return fmt::format("QUERY({} <* {} | ...)", word, part(0));
    case op::repetition: return parts_from(0, " : ");
    case op::interval: return "{...}";
    default: break;
  }
  if (tree.operands.empty()) return std::string(word);
  if (tree.operands.size() == 1)
    return fmt::format("{}{}{}", word, tree.kind == op::logical_not ? " " : "", part(0));
  const auto operand = [&](std::size_t i) {
    const bool is_operation =
        tree[i].kind >= op::add && tree[i].kind <= op::like && tree[i].kind != tree.kind;
    return is_operation ? "(" + part(i) + ")" : part(i);
  };
  return fmt::format("{} {} {}", operand(0), word, operand(1));
}

}  // namespace

std::string display(machine& m, value shown, bool typed) {
  const std::string text = display_at(m, shown, 0);
  const tag_info& declared = m.tags[shown.tag()];
  return typed && declared.names_values ? fmt::format("{}({})", declared.declared->name.text, text) : text;
}

std::string display(const dictionary& schema, cell stored) {
  switch (stored.kind()) {
    case cell_kind::real: return fmt::format("{:#}", stored.real());
    case cell_kind::integer:
    case cell_kind::long_integer: return std::to_string(stored.integer());
    case cell_kind::name:
    case cell_kind::long_name: return fmt::format("#{}", stored.name());
    case cell_kind::reference:
      return fmt::format("#{} ({})", stored.target()->name, stored.target()->type->name);
    case cell_kind::string: return fmt::format("'{}'", printable(stored.text()));
    case cell_kind::binary: return fmt::format("\"{}\"", printable(stored.text()));
    case cell_kind::unknown_word: return printable(stored.text(), 200);
    case cell_kind::logical: return fmt::format(".{}.", schema.all().symbols.upper(item_of_logical(stored)));
    case cell_kind::enumeration:
      return fmt::format(".{}.", schema.all().symbols.upper(static_cast<symbol>(stored.payload())));
    case cell_kind::typed:
      return fmt::format("{}({})", schema.tags()[stored.head().tag].declared->name.text,
                         display(schema, stored.elements()[0]));
    case cell_kind::list: return fmt::format("a list of {}", stored.elements().size());
    case cell_kind::derived: return "*";
    default: return "$";
  }
}

std::string display(const ast& tree, symbol subject) { return printable(display_at(tree, subject, 0), 160); }

}  // namespace grp::express
