#include "groups/script/files/job_files.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <list>
#include <random>

#include <fmt/core.h>

#include "groups/script/files/matrix_text.hpp"
#include "groups/script/files/text_file.hpp"

namespace grp::script {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_input_mebibytes = 1024;

std::string cannot_write(const fs::path& file) {
  return fmt::format("cannot write {}: {}", file.string(), std::strerror(errno));
}

/// A file beside its target, which is removed unless it is published.
class draft {
 public:
  explicit draft(fs::path target)
      : target_(std::move(target)),
        path_(target_.parent_path() / fmt::format(".grpjob-{}-{}", getpid(), std::random_device{}())) {}
  draft(const draft&) = delete;
  ~draft() { unlink(path_.c_str()); }

  void fill(const std::string& text) const {
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen(path_.c_str(), "wxe"), std::fclose};
    std::error_code absent;
    if (auto old = fs::status(target_, absent); file && !absent) fs::permissions(path_, old.permissions());
    if (!file || std::fwrite(text.data(), 1, text.size(), file.get()) != text.size() ||
        std::fflush(file.get()) != 0 || fsync(fileno(file.get())) != 0)
      throw std::runtime_error{cannot_write(target_)};
  }

  void publish() const {
    if (std::rename(path_.c_str(), target_.c_str()) != 0) throw std::runtime_error{cannot_write(target_)};
  }

 private:
  fs::path target_;
  fs::path path_;
};

fs::path identify(const std::string& name) {
  std::error_code reported_on_use;
  return fs::weakly_canonical(fs::absolute(name, reported_on_use), reported_on_use);
}

}  // namespace

job_files::job_files(const script& source) {
  for (const auto& x : source.tasks) declare(x.steps, source);
}

void job_files::declare(const element& step, const script& source) {
  for (const auto& child : step.children) declare(child, source);
  if (step.name == "read") inputs_.insert(step.get("file"));
  if (step.name != "write") return;
  const auto& name = step.get("file");
  auto file = outputs_[name] = identify(name);
  if (source.sources.contains(file)) step.refuse("writing " + name + " would replace a script");
  // A job may run for hours, so whatever would keep its result from the disk is found now.
  if (access(name.c_str(), W_OK) != 0 && errno != ENOENT) step.refuse(cannot_write(name));
  if (fs::exists(name) && !fs::is_regular_file(name)) step.refuse(name + " is not a regular file");
  if (access(file.parent_path().c_str(), W_OK) != 0) step.refuse(cannot_write(name));
}

value job_files::read(const std::string& name) const {
  if (!inputs_.contains(name)) throw std::runtime_error{"the script does not read " + name};
  if (auto made = written_.find(identify(name)); made != written_.end())
    return value{parse_matrix(made->second, name)};
  return value{parse_matrix(read_text(name, max_input_mebibytes), name)};
}

void job_files::append(const std::string& name, std::size_t rank, const std::string& text) {
  if (!outputs_.contains(name)) throw std::runtime_error{"the script does not write " + name};
  current_[{outputs_.at(name), rank}] += text;
}

void job_files::end_task() {
  for (const auto& [key, text] : current_) written_[key.first] += text;
  current_.clear();
}

void job_files::commit() const {
  std::list<draft> drafts;
  for (const auto& [file, text] : written_) drafts.emplace_back(file).fill(text);
  for (const auto& x : drafts) x.publish();
}

}  // namespace grp::script
