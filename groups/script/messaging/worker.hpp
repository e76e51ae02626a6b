#pragma once

#include <filesystem>

#include "grp/groups/program.hpp"

namespace grp::script {

/// The service that starts a node's workers.
inline constexpr const char* host_service = "job host";

/// A program whose nodes run jobs. Each worker looks for plug-ins afresh, and only in the folder that
/// `plugin_folder` names on its node.
program job_program(std::string name, std::string version,
                    std::function<std::filesystem::path()> plugin_folder);

}  // namespace grp::script
