#include "multicast/io/fabric_endpoint.hpp"

#include <dlfcn.h>
#include <rdma/fi_cm.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "grp/multicast/status.hpp"
#include "multicast/wire/network.hpp"

namespace grp::multicast::detail {
namespace {

/// The few functions that libfabric exports; its headers reach the rest through the objects.
struct library {
  library() {
    // Libraries behind the psm providers take over these signals as they load.
    constexpr int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGABRT, SIGINT, SIGTERM};
    struct sigaction before[std::size(signals)];
    for (std::size_t i = 0; i < std::size(signals); ++i) sigaction(signals[i], nullptr, &before[i]);
    handle = dlopen("libfabric.so.1", RTLD_NOW | RTLD_LOCAL);
    for (std::size_t i = 0; i < std::size(signals); ++i) sigaction(signals[i], &before[i], nullptr);
    if (!handle) throw error(std::string("the fabric transport needs libfabric: ") + dlerror());
    find(get_info, "fi_getinfo");
    find(free_info, "fi_freeinfo");
    find(copy_info, "fi_dupinfo");
    find(open_fabric, "fi_fabric");
    find(describe, "fi_strerror");
  }

  template <class Function>
  void find(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(dlsym(handle, name));
    if (!function) throw error(std::string("libfabric lacks ") + name);
  }

  void check(long code, const std::string& what) const {
    if (code != 0) throw error("libfabric cannot " + what + ": " + describe(static_cast<int>(-code)));
  }

  void* handle;
  decltype(fi_getinfo)* get_info;
  decltype(fi_freeinfo)* free_info;
  decltype(fi_dupinfo)* copy_info;
  decltype(fi_fabric)* open_fabric;
  decltype(fi_strerror)* describe;
};

std::shared_ptr<fi_info> choose_provider(const library& fabric, address interface,
                                         const std::string& provider) {
  const std::shared_ptr<fi_info> hints(fabric.copy_info(nullptr), fabric.free_info);
  if (!hints) throw std::bad_alloc();
  hints->caps = FI_MSG;
  hints->mode = FI_CONTEXT | FI_CONTEXT2;
  hints->ep_attr->type = FI_EP_RDM;
  hints->ep_attr->max_msg_size = max_frame_size;
  hints->domain_attr->threading = FI_THREAD_DOMAIN;
  hints->domain_attr->mr_mode = FI_MR_LOCAL | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_VIRT_ADDR;
  if (!provider.empty()) hints->fabric_attr->prov_name = strdup(provider.c_str());
  // Any provider but shared memory is bound to the interface, so that loopback stays loopback.
  const bool networked = provider != "shm";
  if (networked) hints->addr_format = FI_SOCKADDR_IN;
  const auto node = to_string(interface);
  fi_info* found = nullptr;
  fabric.check(fabric.get_info(FI_VERSION(1, 9), networked ? node.c_str() : nullptr, nullptr,
                               networked ? FI_SOURCE : 0, hints.get(), &found),
               "find " + (provider.empty() ? "a provider" : "the provider " + provider) + " for " + node);
  return {found, fabric.free_info};
}

}  // namespace

fabric_endpoint::fabric_endpoint(address interface, const std::string& provider, byte_span memory) {
  static const library fabric;
  info_ = choose_provider(fabric, interface, provider);
  const auto make = [](auto& into, const char* what, auto open) {
    decltype(into.get()) object = nullptr;
    fabric.check(open(&object), what);
    into.reset(object);
  };
  fi_cq_attr queue{};
  queue.format = FI_CQ_FORMAT_MSG;
  fi_av_attr table{};
  make(fabric_, "open a fabric",
       [&](auto out) { return fabric.open_fabric(info_->fabric_attr, out, nullptr); });
  make(domain_, "open a domain",
       [&](auto out) { return fi_domain(fabric_.get(), info_.get(), out, nullptr); });
  auto* domain = domain_.get();
  make(completions_, "open a queue", [&](auto out) { return fi_cq_open(domain, &queue, out, nullptr); });
  make(addresses_, "open an address table",
       [&](auto out) { return fi_av_open(domain, &table, out, nullptr); });
  make(endpoint_, "open an endpoint",
       [&](auto out) { return fi_endpoint(domain, info_.get(), out, nullptr); });
  if (info_->domain_attr->mr_mode & FI_MR_LOCAL)
    make(memory_, "register memory", [&](auto out) {
      return fi_mr_reg(domain, memory.data(), memory.size(), FI_SEND | FI_RECV, 0, 0, 0, out, nullptr);
    });
  fabric.check(fi_ep_bind(get(), &completions_->fid, FI_SEND | FI_RECV), "bind a queue");
  fabric.check(fi_ep_bind(get(), &addresses_->fid, 0), "bind an address table");
  fabric.check(fi_enable(get()), "enable an endpoint");
  char name[FI_NAME_MAX * 4];
  auto length = sizeof name;
  fabric.check(fi_getname(&get()->fid, name, &length), "name an endpoint");
  name_.assign(name, length);
}

fi_addr_t fabric_endpoint::resolve(std::string peer_name) const {
  // Within one process, this provider goes on using the memory of an endpoint that has been closed.
  if (peer_name.starts_with("fi_shm://" + std::to_string(getpid()) + ':'))
    throw error("libfabric's shm provider links different processes only");
  // The provider reads as many bytes as its own kind of name has.
  peer_name.resize(std::max(peer_name.size(), name_.size()));
  fi_addr_t resolved = FI_ADDR_NOTAVAIL;
  if (fi_av_insert(addresses_.get(), peer_name.c_str(), 1, &resolved, 0, nullptr) != 1)
    throw error("libfabric does not know a peer's address");
  return resolved;
}

}  // namespace grp::multicast::detail
