#pragma once

#include <exception>
#include <optional>

#include "grp/groups/error.hpp"

namespace grp::detail {

/// Thrown through a user's policy to fail the call with a given error.
struct policy_failure {
  caf::error error;
};

/// Runs policies, and returns what they threw as an error.
template <class Function>
std::optional<caf::error> guard_policies(Function run) {
  try {
    run();
    return {};
  } catch (policy_failure& failure) {
    return std::move(failure.error);
  } catch (const std::exception& exception) {
    return make_error(errc::bad_policy, std::string{"a policy threw an exception: "} + exception.what());
  } catch (...) {
    return make_error(errc::bad_policy, "a policy threw an exception");
  }
}

}  // namespace grp::detail
