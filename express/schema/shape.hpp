#pragma once

#include <atomic>

#include "express/schema/declarations.hpp"

namespace grp::express {

class dictionary;

/// An attribute as one combination of entities has it.
struct member {
  type_tag tag = 0;                            ///< Of `effective`.
  const attribute* effective = nullptr;        ///< The most specific declaration.
  std::vector<const attribute*> declarations;  ///< The original, then its redeclarations.
};

/// One combination of entities, closed under supertypes: all that its instances have in common.
/// The shape without entities stands for instances whose type is not known.
struct shape {
  /// Marks the position of a member that is computed, not read from its slot.
  static constexpr std::uint16_t computed = 0x8000;
  static constexpr std::uint16_t absent = 0xFFFF;
  /// How many type tests can remember their result here.
  static constexpr std::uint32_t remembered_tests = 8192;

  shape(const dictionary& schema, std::uint32_t number, const std::vector<const entity*>& leaves);

  /// Whether its instances are values of an entity or select type.
  bool is(const type& named) const { return holders[named.tag] != 0; }
  bool is(const entity& named) const { return is(*named.as_type); }
  /// The position in `members`, perhaps marked `computed`, or `absent`.
  std::uint16_t find(attribute_key key) const { return positions[key]; }
  /// The slot of an attribute that it has, even where that is redeclared as derived.
  std::uint32_t slot_of(const attribute& stored) const { return find(stored.key) & ~computed; }

  std::vector<std::uint16_t> positions;
  std::vector<std::uint8_t> holders;
  zeroed_array<std::atomic<std::uint8_t>> test_results;
  /// The first members have a slot each in the instance, in Part 21 order.
  std::vector<member> members;
  std::uint32_t slots = 0;
  /// Depends on the order of arrival, so it must not show in any result.
  std::uint32_t id;
  std::vector<const entity*> entities;
  std::vector<const type*> types;  ///< Those for which `is` holds.
  std::string name;
  std::string illegal;  ///< Why it may not be instantiated, or empty.
  const text_fault* fault = nullptr;
};

}  // namespace grp::express
