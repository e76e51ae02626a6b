#pragma once

// What a node or a client asks of the operating system about its own process.

#include <string>

#include "grp/groups/operations.hpp"

namespace grp::detail {

std::uint64_t resident_bytes();

/// Fills in the pid, load, processor time, memory and descriptors.
void measure_process(node_status& into);

/// Gives the memory that is free back to the system.
void release_memory();

/// Exits on SIGTERM and SIGINT, and leaves no core dump, which would put clients' data on the disk.
void prepare_process();

/// To the most that is allowed. The usual 1024 are too few for a link to each node of a large cluster.
void raise_descriptor_limit();

/// Call it before any thread starts.
void yield_to_other_programs();

/// Goes on in a child that has a session of its own. Call it before any thread starts.
void detach_process();

/// Lets go of the standard streams, so that an ssh session can end. The log goes to syslog from now on.
void close_standard_streams();

void log_line(const std::string& text);

/// What a restarted process reads on its standard input.
void set_restart_input(std::string text);

/// Runs the same command line again in this process, and so ends all that it is doing.
[[noreturn]] void restart_process();

bool is_restarted();

/// Tells a node from all others on its host.
std::string mark_of(const node_entry& x);

/// Lets `kill_marked` find this process, even when it hangs.
void mark_process(const std::string& text);

/// Returns once that process of this host is gone, or was not running. Throws `cluster_error` if it may not.
void kill_marked(const std::string& text);

}  // namespace grp::detail
