#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace grp::multicast::test {

using namespace std::chrono_literals;
using bytes = std::vector<std::byte>;

/// Long enough for a loaded machine; a passing test never waits it out.
inline constexpr auto long_wait = 60s;

/// Bytes that do not compress.
bytes random_bytes(std::size_t size, std::uint64_t seed = 1);

/// Bytes that compress about as well as a model does.
bytes text_bytes(std::size_t size);

/// Far quicker than `==` in unoptimised code, and prints no megabytes on failure.
bool same(const bytes& a, const bytes& b);

bytes read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, const bytes& contents);
std::vector<std::string> names_in(const std::filesystem::path& folder);

/// Returns whether the condition came true in time.
bool eventually(const std::function<bool()>& condition, std::chrono::seconds limit = long_wait);

/// A folder that is removed with its contents.
class scratch_folder {
 public:
  scratch_folder();
  ~scratch_folder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace grp::multicast::test
