#pragma once

#include "express/model/model.hpp"

namespace grp::express {

/// Traces instances to what a person knows, by configs/objects.toml. Thread-safe.
class object_finder {
 public:
  explicit object_finder(const model& population);

  /// Its stable identifier, or empty.
  std::string id_of(const row& instance) const;
  /// The nearest owner, which may be the instance itself. Null if there is none nearby, or if the
  /// instance is shared by so many that naming one would mislead.
  const row* owner_of(const row& instance) const;
  known_object describe(const row& owner) const;

 private:
  struct property {
    const entity* of;
    const attribute* stored;
  };
  struct shape_facts {
    const attribute* id = nullptr;
    const attribute* name = nullptr;
    bool is_owner = false;
    std::vector<std::uint32_t> link_slots;
  };

  std::vector<property> resolve(const std::vector<std::string>& names) const;
  std::vector<property> unique_strings() const;
  const shape_facts& facts(const row& instance) const { return facts_[instance.type->id]; }

  const model& population_;
  std::vector<shape_facts> facts_;
};

}  // namespace grp::express
