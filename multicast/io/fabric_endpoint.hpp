#pragma once

#include <rdma/fabric.h>
#include <rdma/fi_endpoint.h>

#include <memory>
#include <string>

#include "grp/multicast/endpoint.hpp"
#include "multicast/wire/types.hpp"

namespace grp::multicast::detail {

/// A reliable datagram endpoint of libfabric, with all that it stands on. The library takes 0.2 s to load,
/// so it is not linked; the first endpoint loads it.
class fabric_endpoint {
 public:
  /// Every buffer that is sent or received must lie in `memory`, which must outlive the endpoint.
  /// @throws error if the library or the provider is missing.
  fabric_endpoint(address interface, const std::string& provider, byte_span memory);

  fid_ep* get() const { return endpoint_.get(); }
  fid_cq* completions() const { return completions_.get(); }

  void* memory_descriptor() const { return memory_ ? fi_mr_desc(memory_.get()) : nullptr; }
  const std::string& name() const { return name_; }

  /// Takes another endpoint's `name`.
  /// @throws error if it cannot be sent to.
  fi_addr_t resolve(std::string peer_name) const;

 private:
  struct closer {
    void operator()(auto* object) const { fi_close(&object->fid); }
  };

  template <class T>
  using owned = std::unique_ptr<T, closer>;

  // Closed in reverse order.
  std::shared_ptr<fi_info> info_;
  owned<fid_fabric> fabric_;
  owned<fid_domain> domain_;
  owned<fid_mr> memory_;
  owned<fid_cq> completions_;
  owned<fid_av> addresses_;
  owned<fid_ep> endpoint_;
  std::string name_;
};

}  // namespace grp::multicast::detail
