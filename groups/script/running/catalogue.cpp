#include "groups/script/running/catalogue.hpp"

#include <dlfcn.h>

#include <fmt/core.h>

namespace grp::script {

namespace fs = std::filesystem;

catalogue::catalogue(const fs::path& plugin_folder) : folder_(fs::absolute(plugin_folder)) {
  add(built_in_strategies(), "grpjob");
  std::error_code absent;
  for (const auto& file : fs::directory_iterator{folder_, absent}) {
    try {
      if (file.path().extension() == ".so") load(file.path());
    } catch (const std::exception& failure) {
      problems_ += fmt::format("; {} did not load: {}", file.path().filename().string(), failure.what());
    }
  }
}

const strategy& catalogue::find(const std::string& name) const {
  auto [first, last] = entries_.equal_range(name);
  if (first == last) {
    std::string known;
    for (const auto& x : entries_) known += (known.empty() ? "" : ", ") + x.first;
    throw std::runtime_error{fmt::format("unknown strategy {}; with the plug-ins in {} there are {}{}", name,
                                         folder_.string(), known, problems_)};
  }
  if (auto second = std::next(first); second != last) {
    throw std::runtime_error{fmt::format("both {} and {} have a strategy named {}", first->second.origin,
                                         second->second.origin, name)};
  }
  return first->second.offered;
}

void catalogue::load(const fs::path& library) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* symbol = handle != nullptr ? dlsym(handle, "grp_strategies_1") : nullptr;
  if (symbol == nullptr) throw std::runtime_error{dlerror()};
  std::vector<strategy> offered;
  reinterpret_cast<decltype(&grp_strategies_1)>(symbol)(offered);
  add(std::move(offered), library.filename().string());
}

void catalogue::add(std::vector<strategy> offered, const std::string& origin) {
  for (auto& x : offered) {
    auto name = x.name;
    entries_.emplace(std::move(name), entry{std::move(x), origin});
  }
}

}  // namespace grp::script
