#include "groups/script/running/workspace.hpp"

namespace grp::script {

bool workspace::is_built_in(const std::string& name) {
  return name == "rank" || name == "workers" || name == "clock";
}

value workspace::get(const std::string& name) {
  if (name == "rank") return value{static_cast<double>(self.rank)};
  if (name == "workers") return value{static_cast<double>(self.workers)};
  if (name == "clock")
    return value{std::chrono::duration<double>{std::chrono::steady_clock::now() - began_}.count()};
  auto found = slots_.find(name);
  if (found == slots_.end()) throw std::runtime_error{name + " has no value on this worker"};
  auto& held = found->second;
  if (held.coming) {
    await(held.coming);
    held = {(*held.coming)->at(held.position)};
  }
  return held.content;
}

double workspace::number(const std::string& name) {
  auto content = get(name);
  try {
    return content.as_number();
  } catch (const std::runtime_error& misfit) {
    throw std::runtime_error{name + ": " + misfit.what()};
  }
}

void workspace::set(const std::string& name, value content) { slots_[name] = {std::move(content)}; }

void workspace::expect(const std::vector<std::string>& names, const pending_results& results) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!names[i].empty()) slots_[names[i]] = {{}, results, i};
  }
}

void workspace::await(const pending_results& results) const {
  control.wait([&] { return results->has_value(); });
}

}  // namespace grp::script
