#pragma once

#include "express/check/screen.hpp"
#include "express/rules/errata.hpp"

namespace grp::express {

/// A dictionary, and the programs that have been compiled from it.
struct schema::state {
  state(schema_sources texts, const schema_finder& find) : declared(std::move(texts), find) {}

  program& compiled_with(pass_set passes, bool watching = false) {
    const std::lock_guard lock(mutex);
    return programs.try_emplace({passes.bits(), watching}, declared, passes, watching).first->second;
  }

  type_screens& screens_for(program& routines) {
    const std::lock_guard lock(mutex);
    return screens.try_emplace(&routines, routines).first->second;
  }

  dictionary declared;
  errata corrections{declared};
  std::mutex mutex;
  std::map<std::pair<std::uint32_t, bool>, program> programs;
  std::map<const program*, type_screens> screens;
};

}  // namespace grp::express
