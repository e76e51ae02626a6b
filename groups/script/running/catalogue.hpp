#pragma once

#include <filesystem>
#include <map>

#include "grp/script/strategy.hpp"

namespace grp::script {

std::vector<strategy> built_in_strategies();

/// The strategies that one node offers.
class catalogue {
 public:
  /// Loads every `*.so` in the folder, which need not exist. The libraries stay loaded for good, because a
  /// strategy that ignores its cancellation may outlive its job.
  explicit catalogue(const std::filesystem::path& plugin_folder);

  /// Throws `std::runtime_error` unless exactly one has that name. A plug-in that did not load is reported
  /// only here, so that it does not stop jobs that have no use for it.
  const strategy& find(const std::string& name) const;

 private:
  struct entry {
    strategy offered;
    std::string origin;
  };

  void load(const std::filesystem::path& library);
  void add(std::vector<strategy> offered, const std::string& origin);

  std::filesystem::path folder_;
  std::multimap<std::string, entry> entries_;
  std::string problems_;
};

}  // namespace grp::script
