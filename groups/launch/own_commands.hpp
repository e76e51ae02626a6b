#pragma once

// The hidden commands with which the library starts the running program as a node, and what they print.

#include <filesystem>

#include "grp/groups/program.hpp"

namespace grp::detail {

inline std::filesystem::path own_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

inline constexpr const char* local_node_command = "local-node";
int run_local_node(const program& self);

inline constexpr const char* slurm_node_command = "slurm-node";
[[noreturn]] void run_slurm_node(const program& self);

/// A node prints "node NAME" + this + "ADDRESS:PORT" on a line when it is ready.
inline constexpr std::string_view listening_on = " listens on ";

/// `node --kill` prints "NAME" + this.
inline constexpr std::string_view is_stopped = " is stopped";

}  // namespace grp::detail
