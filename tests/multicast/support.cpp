#include "tests/multicast/support.hpp"

#include <cstring>
#include <fstream>
#include <random>
#include <thread>

namespace grp::multicast::test {

bytes random_bytes(std::size_t size, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  bytes result(size + 8);
  for (std::size_t i = 0; i < size; i += 8) {
    const auto word = random();
    std::memcpy(&result[i], &word, 8);
  }
  result.resize(size);
  return result;
}

bytes text_bytes(std::size_t size) {
  std::string text;
  for (std::uint64_t i = 1; text.size() < size; ++i)
    text += '#' + std::to_string(i) + "=IFCCARTESIANPOINT((" + std::to_string(i * i % 9973) + ".,0.,1.));\n";
  const auto* begin = reinterpret_cast<const std::byte*>(text.data());
  return {begin, begin + size};
}

bool same(const bytes& a, const bytes& b) { return a == b; }

bytes read_file(const std::filesystem::path& path) {
  bytes contents(std::filesystem::file_size(path));
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(contents.data()), contents.size());
  return contents;
}

void write_file(const std::filesystem::path& path, const bytes& contents) {
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(contents.data()), contents.size());
}

std::vector<std::string> names_in(const std::filesystem::path& folder) {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    names.push_back(entry.path().filename());
  return names;
}

bool eventually(const std::function<bool()>& condition, std::chrono::seconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(2ms);
  }
  return true;
}

scratch_folder::scratch_folder() {
  std::string name = std::filesystem::temp_directory_path() / "grp-multicast-XXXXXX";
  if (!mkdtemp(name.data())) throw std::runtime_error("cannot make " + name);
  path_ = name;
}

scratch_folder::~scratch_folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace grp::multicast::test
