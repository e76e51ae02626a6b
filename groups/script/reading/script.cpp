#include "groups/script/reading/script.hpp"

#include <charconv>

#include <fmt/core.h>

#include "groups/script/files/text_file.hpp"
#include "groups/script/reading/document.hpp"

namespace grp::script {
namespace {

namespace fs = std::filesystem;
using content = element::content;

// A few small files that include each other many times could otherwise fill the memory.
constexpr std::size_t max_file_mebibytes = 1, max_expanded_mebibytes = 16;
constexpr std::size_t max_elements = 10'000, max_tasks = 256;

/// In the text of a step, single braces would turn a parameter's text into a placeholder.
std::string double_braces(const std::string& text) {
  std::string result;
  for (char c : text) result.append(c == '{' || c == '}' ? 2 : 1, c);
  return result;
}

std::size_t count_workers(const element& of) {
  auto text = trim(of.get("workers"));
  std::size_t count = 0;
  auto end = std::from_chars(text.begin(), text.end(), count).ptr;
  if (end != text.end() || count < 1 || count > max_workers)
    of.refuse(fmt::format("workers must be from 1 to {}, not {:?}", max_workers, text));
  return count;
}

task to_task(const element& x) {
  x.allow({"name", "workers", "domain"}, content::elements);
  task result{{}, x.get("domain", ""), {"steps", x.place, {}, {}, x.children}};
  if (x.has("workers")) result.workers = count_workers(x);
  return result;
}

class loader {
 public:
  /// The root of `file`, with its includes and parameters filled in. `caller` holds their values.
  element expand_file(const fs::path& file, const element& caller, std::size_t depth) {
    std::string text;
    try {
      text = read_text(file, max_file_mebibytes);
    } catch (const std::runtime_error& failure) {
      if (open_.empty()) throw script_error{failure.what()};
      caller.refuse(failure.what());
    }
    spend(text.size(), caller);
    std::error_code not_a_file;
    auto identity = fs::weakly_canonical(file, not_a_file);
    std::string circle;
    for (const auto& x : open_) {
      if (!circle.empty() || x.identity == identity) circle += x.file.string() + " -> ";
    }
    if (!circle.empty()) caller.refuse("circular include: " + circle + file.string());
    sources.insert(identity);

    auto root = parse_document(text, file.string());
    if (root.name != "job" && root.name != "steps")
      root.refuse("a script begins with <job> or <steps>, not <" + root.name + '>');
    root.allow({}, content::elements);
    open_.push_back({file, identity});
    bind_parameters(root, caller);
    expand(root, depth);
    open_.pop_back();
    return root;
  }

  std::set<fs::path> sources;

 private:
  struct open_file {
    fs::path file;
    fs::path identity;
    settings parameters = {};
  };

  void bind_parameters(element& root, const element& caller) {
    auto& bound = open_.back().parameters;
    auto file = open_.back().file.string();
    for (const auto& x : root.children) {
      if (x.name != "param") continue;
      x.allow({"name", "default"});
      const auto& name = x.get("name");
      if (!caller.has(name) && !x.has("default")) {
        if (open_.size() == 1)
          x.refuse(fmt::format("the parameter {0} needs a value: --set {0}=VALUE", name));
        caller.refuse(fmt::format("<include> lacks the parameter {}, which {} needs", name, file));
      }
      auto value = caller.has(name) ? caller.get(name) : substitute(x.get("default"), x, false);
      if (!bound.emplace(name, value).second) x.refuse("the parameter " + name + " is declared twice");
    }
    for (const auto& given : caller.attributes) {
      if (!bound.contains(given.first)) caller.refuse(file + " has no parameter " + given.first);
    }
    std::erase_if(root.children, [](const element& x) { return x.name == "param"; });
  }

  void expand(element& x, std::size_t depth) {
    if (depth > max_depth) x.refuse(fmt::format("elements and includes nest more than {} deep", max_depth));
    if (++elements_ > max_elements) x.refuse(fmt::format("the script exceeds {} elements", max_elements));
    for (auto& attribute : x.attributes) attribute.second = substitute(attribute.second, x, false);
    x.text = substitute(x.text, x, true);
    for (auto& child : x.children) {
      expand(child, depth + 1);
      if (child.name == "include") child = include(child, x.name == "job", depth + 1);
    }
  }

  element include(element caller, bool as_tasks, std::size_t depth) {
    auto file = open_.back().file.parent_path() / caller.get("file");
    if (!caller.text.empty() || !caller.children.empty()) caller.refuse("<include> must be empty");
    caller.attributes.erase("file");
    auto root = expand_file(file, caller, depth + 1);
    if (as_tasks || root.name == "steps") return root;
    if (root.children.size() != 1 || root.children.front().name != "task")
      caller.refuse(file.string() + " cannot be a step, because it is not a single task");
    return to_task(root.children.front()).steps;
  }

  std::string substitute(const std::string& text, const element& owner, bool is_content) {
    const auto& bound = open_.back().parameters;
    std::string result;
    std::size_t done = 0;
    for (auto at = text.find("${"); at != std::string::npos; at = text.find("${", done)) {
      auto end = text.find('}', at);
      if (end == std::string::npos) owner.refuse("${ has no closing brace");
      auto name = text.substr(at + 2, end - at - 2);
      if (!bound.contains(name)) owner.refuse("this file declares no <param> named " + name);
      spend(bound.at(name).size(), owner);
      result += text.substr(done, at - done);
      result += is_content ? double_braces(bound.at(name)) : bound.at(name);
      done = end + 1;
    }
    return result + text.substr(done);
  }

  void spend(std::size_t bytes, const element& on) {
    bytes_ += bytes;
    if (bytes_ > max_expanded_mebibytes << 20)
      on.refuse(fmt::format("the script expands to more than {} MiB", max_expanded_mebibytes));
  }

  std::vector<open_file> open_;
  std::size_t elements_ = 0;
  std::size_t bytes_ = 0;
};

/// A `<steps>` stands for a task that asks for nothing.
void collect_tasks(const element& x, std::vector<task>& tasks) {
  if (x.name == "job") {
    x.allow({}, content::elements);
    for (const auto& child : x.children) collect_tasks(child, tasks);
    return;
  }
  if (x.name != "task" && x.name != "steps") x.refuse("<job> cannot hold <" + x.name + ">; it holds <task>");
  if (tasks.size() == max_tasks) x.refuse(fmt::format("a job has at most {} tasks", max_tasks));
  tasks.push_back(to_task(x));
}

}  // namespace

script script::load(const fs::path& file, const settings& given) {
  loader reader;
  auto root = reader.expand_file(file, {"", "--set", given}, 0);
  script result{{}, std::move(reader.sources)};
  collect_tasks(root, result.tasks);
  if (result.tasks.empty()) root.refuse("the job has no <task>");
  return result;
}

}  // namespace grp::script
