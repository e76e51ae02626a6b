#pragma once

#include <cstddef>

#include "grp/multicast/endpoint.hpp"

namespace grp::multicast::detail {

/// The largest UDP payload that the interface with this address sends without fragments.
/// @throws error if this host has no such interface.
std::size_t datagram_size_of(address interface);

}  // namespace grp::multicast::detail
