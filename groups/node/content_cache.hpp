#pragma once

#include <list>
#include <map>
#include <mutex>
#include <tuple>
#include <typeindex>

#include "grp/groups/bytes.hpp"

namespace grp::detail {

/// Keeps what was used last, up to a size in bytes. Each client sees only its own entries. Thread-safe.
class content_cache {
 public:
  struct key {
    std::string client;
    digest content;
    std::type_index type;

    bool operator<(const key& x) const {
      return std::tie(client, content, type) < std::tie(x.client, x.content, x.type);
    }
  };

  explicit content_cache(std::uint64_t limit) : limit_(limit) {}

  /// An entry of that name stays as it is, and counts as used.
  void keep(const key& name, std::shared_ptr<const void> value, std::size_t size) {
    std::scoped_lock lock{mutex_};
    if (size > limit_ || use(name)) return;
    shrink_to(limit_ - size);
    index_.emplace(name, entries_.insert(entries_.end(), {name, std::move(value), size}));
    size_ += size;
  }

  std::shared_ptr<const void> recall(const key& name) {
    std::scoped_lock lock{mutex_};
    return use(name);
  }

  void clear() {
    std::scoped_lock lock{mutex_};
    shrink_to(0);
  }

  std::uint64_t size() const {
    std::scoped_lock lock{mutex_};
    return size_;
  }

 private:
  struct entry {
    key name;
    std::shared_ptr<const void> value;
    std::size_t size;
  };

  std::shared_ptr<const void> use(const key& name) {
    auto found = index_.find(name);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.end(), entries_, found->second);
    return found->second->value;
  }

  void shrink_to(std::uint64_t size) {
    for (; size_ > size; entries_.pop_front()) {
      size_ -= entries_.front().size;
      index_.erase(entries_.front().name);
    }
  }

  std::uint64_t limit_;
  mutable std::mutex mutex_;
  /// The one that was used last is last.
  std::list<entry> entries_;
  std::map<key, std::list<entry>::iterator> index_;
  std::uint64_t size_ = 0;
};

}  // namespace grp::detail
