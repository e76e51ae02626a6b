#pragma once

#include <grp/express/finding.hpp>

#include <absl/container/flat_hash_map.h>

namespace grp::express {

/// Collects one thread's findings in bounded memory. Topics are told apart by their address.
class finding_sink {
 public:
  explicit finding_sink(finding_limit limit) : limit_(limit) {}

  /// Counts a finding. Returns it to be filled in, or null if it would not be listed.
  finding* add(const topic& about, place at);

  findings take();

 private:
  struct bucket {
    finding_group group;
    place last_listed{UINT64_MAX, UINT64_MAX};
  };

  finding_limit limit_;
  absl::flat_hash_map<const topic*, std::size_t> positions_;
  std::vector<bucket> buckets_;
};

/// The topic of findings that have no rule.
const topic& plain_topic(finding_kind kind);

}  // namespace grp::express
