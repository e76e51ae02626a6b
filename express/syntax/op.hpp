#pragma once

#include <cstdint>
#include <string_view>

namespace grp::express {

// Every operation of the syntax tree and of the IR, with its operands. "$n" is a slot of the frame.
// clang-format off
#define GRP_OPERATIONS(X) \
  /* Syntax only: lowering replaces them. */ \
  X(name) X(apply) X(integer_literal) X(real_literal) X(string_literal) X(encoded_literal) \
  X(binary_literal) X(unset_literal) X(alias) X(one_of) X(and_or) \
  /* Operators. */ \
  X(negate) X(identity) X(add) X(subtract) X(multiply) X(divide) X(int_divide) X(modulo) X(power) X(combine) \
  X(logical_not) X(logical_and) X(logical_or) X(logical_xor) \
  X(equal) X(not_equal) X(less) X(less_equal) X(greater) X(greater_equal) X(same) X(not_same) X(in) X(like) \
  X(interval)       /* (low < item, item < high): UNKNOWN if either is */ \
  X(both_hold)      /* (a, b): AND where only TRUE matters, so UNKNOWN may end it early */ \
  X(append)         /* (aggregate, element): + where the element may itself be an aggregate */ \
  X(prepend)        /* (element, aggregate) */ \
  X(drop)           /* (aggregate, element): - likewise */ \
  /* Values. */ \
  X(constant) X(variable) \
  X(named_constant) /* the value of `callee`, computed once */ \
  X(extent)         /* all instances of `of_entity` */ \
  X(attribute)      /* (entity value): the attribute with `key` */ \
  X(group)          /* (entity value): itself if it is an `of_entity` */ \
  X(part)           /* (entity value): only the attributes of `of_entity` */ \
  X(index)          /* (aggregate or string, i [, j]) */ \
  X(aggregate)      /* (element or repetition...) */ \
  X(repetition)     /* (element, count) */ \
  X(query)          /* (source, condition), with the element in $slot */ \
  X(call)           /* (argument...) of `callee` */ \
  X(construct)      /* (value...) for `slots` of a new entity value of `of_shape` */ \
  X(conform)        /* (value [, low, high]) as a value of `static_type` */ \
  X(with_element)   /* (aggregate or string, element, i [, j]): a changed copy */ \
  X(with_attribute) /* (entity value, value): a changed copy */ \
  X(fail)           /* raises `raises` */ \
  /* Built-ins that passes reason about; `builtin` is any other. */ \
  X(size_of) X(hi_index) X(exists) X(nvl) X(type_of) X(used_in) X(builtin) \
  /* Statements. */ \
  X(block) X(escape) X(skip) \
  X(assign)         /* (value) to $slot; in the syntax tree, (target, value) */ \
  X(branch)         /* (condition, then, else) */ \
  X(choose)         /* (selector, otherwise, choice...) */ \
  X(choice)         /* (statement, label...) */ \
  X(repeat)         /* (body, while, until [, from, to, by [, probe]]), counting in $slot */ \
  X(give)           /* (value): RETURN */ \
  /* Made by passes. */ \
  X(by_type)        /* (x, test of $slot): the test's result, remembered for x's entity type */ \
  X(derived)        /* (x, formula of $slot): a derived attribute's value, if x has the one with `key` */ \
  X(users)          /* (x): USEDIN through `of_attribute`, by instances of `of_entity` */ \
  X(targets)        /* (x): the instances that x's `of_attribute` refers to */ \
  X(count)          /* (source, condition): SIZEOF of a query, which may stop at `key` */ \
  X(for_each)       /* (source, body): the body for $slot = source[1] to source[HIINDEX] */ \
  X(distinct)       /* (aggregate): a SET built by adding source[1] to source[HIINDEX] */ \
  X(instances_only) /* (x): x if it is an instance or holds only instances; else declines */ \
  X(reach)          /* (start, visited, next of $slot): what a depth-first search finds */ \
  X(attempt)        /* (a, b): a, or b if a faults or declines */ \
  X(restrict_to)    /* (instances): those of `of_entity`, in the order of its extent */ \
  X(probe)          /* (source, match...): the elements that may satisfy all of them */ \
  X(match)          /* (key of the probe's $slot, wanted) */ \
  X(either)         /* (match, match): at least one of them */ \
  X(keys_of)        /* (source, key of $slot): all keys; with `flag`, all their elements */ \
  X(memo_call)      /* (x): `call`, remembered for each instance */ \
  X(by_content)     /* (value, input [, input]): the value, remembered for inputs with the same attributes */ \
  X(hoist_scope)    /* (query): forgets the hoisted value in $slot first */ \
  X(hoist_around)   /* (loop): likewise, as a statement */ \
  X(hoisted)         /* (value): computed once in its scope, and kept in $slot */ \
  X(update)         /* (element, i): $slot[i] := element, in place if nothing else sees it */ \
  X(share)          /* `variable`, noting that something else now sees the value */ \
  X(watch)          /* (value): notes whether it comes from a damaged record */ \
  X(watch_users)    /* (x): notes whether a damaged record mentions x */

enum class op : std::uint8_t {
#define GRP_ENUMERATOR(name) name,
  GRP_OPERATIONS(GRP_ENUMERATOR)
#undef GRP_ENUMERATOR
};
// clang-format on

inline std::string_view name_of(op operation) {
#define GRP_SPELLING(name) #name,
  static constexpr std::string_view names[] = {GRP_OPERATIONS(GRP_SPELLING)};
#undef GRP_SPELLING
  return names[static_cast<std::size_t>(operation)];
}

constexpr bool is_comparison(op operation) { return operation >= op::equal && operation <= op::not_same; }

}  // namespace grp::express
