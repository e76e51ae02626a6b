#include "groups/script/reading/files.hpp"

#include <unistd.h>

#include <charconv>
#include <cstdio>
#include <cstring>
#include <list>
#include <sstream>

#include <fmt/core.h>

#include "groups/script/reading/document.hpp"

namespace grp::script {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_input_mebibytes = 1024;

std::string cannot_write(const fs::path& file) {
  return fmt::format("cannot write {}: {}", file.string(), std::strerror(errno));
}

/// Appends the numbers of a line, which blanks or single commas separate.
void parse_row(std::string_view line, std::vector<double>& cells) {
  while (!line.empty()) {
    auto word = line.substr(0, line.find_first_of(" \t,"));
    const auto* digits = word.begin() + (word.starts_with('+') ? 1 : 0);
    auto parsed = std::from_chars(digits, word.end(), cells.emplace_back());
    if (parsed.ec != std::errc{} || parsed.ptr != word.end())
      throw std::runtime_error{fmt::format("{:?} is not a number", word.substr(0, 40))};
    line = trim(line.substr(word.size()));
    if (line.starts_with(',')) line = trim(line.substr(1));
  }
}

value parse_matrix(std::string text, const std::string& file) {
  matrix result{0, 0};
  std::istringstream lines{std::move(text)};
  std::size_t number = 1;
  try {
    for (std::string line; std::getline(lines, line); ++number) {
      auto before = result.cells.size();
      parse_row(trim(std::string_view{line}.substr(0, line.find('#'))), result.cells);
      auto count = result.cells.size() - before;
      if (count == 0) continue;
      if (result.rows++ == 0) result.columns = count;
      if (count != result.columns)
        throw std::runtime_error{fmt::format("this row has {} numbers, the first {}", count, result.columns)};
    }
  } catch (const std::runtime_error& failure) {
    throw std::runtime_error{fmt::format("{}:{}: {}", file, number, failure.what())};
  }
  return value{std::move(result)};
}

/// A file beside its target, which is removed unless it is published.
class draft {
 public:
  explicit draft(fs::path target)
      : target_(std::move(target)), path_(fmt::format("{}.{}.tmp", target_.string(), getpid())) {}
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

  void publish() const { fs::rename(path_, target_); }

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
  if (fs::exists(file) && !fs::is_regular_file(file)) step.refuse(name + " is not a regular file");
  if (access(file.parent_path().c_str(), W_OK) != 0) step.refuse(cannot_write(name));
}

value job_files::read(const std::string& name) const {
  if (!inputs_.contains(name)) throw std::runtime_error{"the script does not read " + name};
  auto made = written_.find(identify(name));
  return parse_matrix(made != written_.end() ? made->second : read_text(name, max_input_mebibytes), name);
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
