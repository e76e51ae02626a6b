#pragma once

#include <filesystem>

#include "grp/groups/node.hpp"

namespace grp::script {

/// Like `grp::configure`, with the message types of jobs.
void configure_jobs(caf::actor_system_config& config, reach scope);

inline constexpr const char* host_service = "job host";

/// What a node offers to run jobs. Each worker looks for plug-ins afresh, and only in this folder.
services job_services(std::filesystem::path plugin_folder);

}  // namespace grp::script
