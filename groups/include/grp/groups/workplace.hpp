#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <typeindex>

#include "grp/groups/bytes.hpp"

namespace grp {

/// What a service may know of the node and the job that it works for. Thread-safe.
class workplace {
 public:
  /// Lasts for as long as a copy of it does.
  using activity = std::shared_ptr<const void>;

  /// Throws `std::logic_error` if the actor system has no `grp::node`.
  static std::shared_ptr<workplace> of(caf::actor_system& system);

  const std::string& node_name() const;

  /// From the cluster file, or else the cores that the process may use.
  unsigned threads() const;

  /// In bytes; 0 for none. A node that goes beyond it starts afresh.
  std::uint64_t memory_limit() const;

  /// Tells when the job is over or its client is gone. Long work should watch it: a cluster's node
  /// that still works for that job 2 s later, and has no other, starts afresh.
  std::stop_token stop_token() const;

  /// Shows in the client's `cluster status` and in the job's trace. `kind` is a word such as "load" or
  /// "task". `detail` is called from another thread, during the activity, for the rule or step at hand.
  [[nodiscard]] activity begin(std::string kind, std::string text, std::function<std::string()> detail = {});

  /// A cluster's node keeps the value for this client's later jobs, while there is room. `size` is the
  /// memory that it takes. Other nodes keep nothing.
  template <class T>
  void keep(const digest& key, std::shared_ptr<const T> value, std::size_t size) {
    keep(key, typeid(T), std::move(value), size);
  }

  /// Null if no `T` is kept under that key.
  template <class T>
  std::shared_ptr<const T> recall(const digest& key) {
    return std::static_pointer_cast<const T>(recall(key, typeid(T)));
  }

  /// For the library.
  struct state;
  explicit workplace(std::shared_ptr<state> shared) : state_(std::move(shared)) {}
  state& internals() const { return *state_; }

 private:
  void keep(const digest& key, std::type_index type, std::shared_ptr<const void> value, std::size_t size);
  std::shared_ptr<const void> recall(const digest& key, std::type_index type);

  std::shared_ptr<state> state_;
};

}  // namespace grp
