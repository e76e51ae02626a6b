#include <grp/express/source.hpp>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <utility>

#include "express/support/archive.hpp"
#include "express/support/pages.hpp"
#include "express/support/text.hpp"
#include "express/support/truncation_guard.hpp"

namespace grp::express {
namespace {

/// Smaller files are copied: that is as quick as mapping them, and holds no descriptor.
constexpr std::size_t smallest_mapped_file = std::size_t{4} << 20;

/// A stream may be endless, so one that is plainly something else is not read to the limit.
constexpr std::size_t longest_opening = std::size_t{4} << 20;

}  // namespace

struct source::state {
  std::string name;
  std::string_view text;
  std::string copy;
  std::unique_ptr<growing_text> streamed;
  int descriptor = -1;  ///< Open for as long as the file is mapped.
  struct stat opened {};
  bool changed_while_copied = false;
  void* mapping = nullptr;
  truncation_guard guard;

  ~state() {
    guard.forget();
    if (mapping != nullptr) munmap(mapping, opened.st_size + padding);
    if (descriptor >= 0) close(descriptor);
  }

  [[noreturn]] void fail() const {
    throw input_error(fmt::format("cannot read {}: {}", name, std::strerror(errno)));
  }

  void pad() {
    copy.append(padding, '\0');
    text = {copy.data(), copy.size() - padding};
  }

  /// The file is laid over a longer run of zero pages, which gives the padding.
  bool map() {
    const auto size = static_cast<std::size_t>(opened.st_size);
    void* zeros = mmap(nullptr, size + padding, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (zeros == MAP_FAILED) fail();
    mapping = zeros;
    if (mmap(mapping, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, descriptor, 0) == MAP_FAILED) fail();
    text = {static_cast<const char*>(mapping), size};
    return guard.watch(text);
  }

  /// Returns 0 only at the end.
  std::size_t read_into(std::span<char> room) const {
    while (true) {
      const ssize_t count = read(descriptor, room.data(), room.size());
      if (count >= 0) return static_cast<std::size_t>(count);
      if (errno != EINTR) fail();
    }
  }

  void read_stream() {
    fcntl(descriptor, F_SETPIPE_SZ, 1 << 20);  // Fewer turns with the writer, where it is a pipe.
    streamed = std::make_unique<growing_text>();
    while (const std::size_t count = read_into(streamed->room())) {
      streamed->add(count);
      const std::string_view so_far = streamed->text();
      if (so_far.size() > longest_opening && so_far.size() - count <= longest_opening &&
          !is_archive(so_far) && so_far.find_first_of(";<{") == std::string_view::npos)
        throw input_error(fmt::format("{} is not a model or a schema: no statement ends in its first {} MiB",
                                      name, longest_opening >> 20));
    }
    text = streamed->text();
  }

  void read_file() {
    const auto size = static_cast<std::size_t>(opened.st_size);
    copy.resize(size + padding);
    std::size_t filled = 0;
    while (const std::size_t count = read_into({copy.data() + filled, size - filled})) filled += count;
    text = {copy.data(), filled};
  }

  void read_to_end() {
    if (S_ISREG(opened.st_mode) && opened.st_size > 0)
      read_file();
    else
      read_stream();
    changed_while_copied = differs();
    close(std::exchange(descriptor, -1));
  }

  bool differs() const {
    struct stat now {};
    if (descriptor < 0 || !S_ISREG(opened.st_mode)) return changed_while_copied;
    return fstat(descriptor, &now) != 0 || now.st_size != opened.st_size ||
           now.st_mtim.tv_sec != opened.st_mtim.tv_sec || now.st_mtim.tv_nsec != opened.st_mtim.tv_nsec;
  }
};

bool has_model_name(const std::filesystem::path& file) {
  // ifcXML is taken too, so that it is refused by name and not passed over.
  static constexpr std::array extensions{".IFC", ".STP",    ".STEP", ".P21",   ".210",
                                         ".SPF", ".IFCZIP", ".STPZ", ".IFCXML"};
  const std::filesystem::path name = upper_case(file.filename().string());
  const bool packed = name.extension() == ".GZ" || name.extension() == ".ZIP";
  // macOS leaves a ._ file beside each one that it copies to a foreign disk.
  return !name.string().starts_with("._") &&
         std::find(extensions.begin(), extensions.end(), (packed ? name.stem() : name).extension()) !=
             extensions.end();
}

source source::open(const std::filesystem::path& path) {
  auto file = std::make_shared<state>();
  file->name = path.string();
  file->descriptor = path == "-" ? dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file->descriptor < 0 || fstat(file->descriptor, &file->opened) != 0) file->fail();
  const bool large = static_cast<std::size_t>(file->opened.st_size) >= smallest_mapped_file;
  if (!S_ISREG(file->opened.st_mode) || !large || !file->map()) file->read_to_end();
  if (!is_archive(file->text)) return source(std::move(file));
  auto unpacked = std::make_shared<state>();
  unpacked->name = file->name;
  unpacked->streamed = unpack(file->text);
  unpacked->text = unpacked->streamed->text();
  unpacked->changed_while_copied = file->differs();
  return source(std::move(unpacked));
}

source source::from_text(std::string name, std::string text) {
  auto memory = std::make_shared<state>();
  memory->name = std::move(name);
  memory->copy = std::move(text);
  memory->pad();
  return source(std::move(memory));
}

const std::string& source::name() const { return state_->name; }

std::string_view source::text() const { return state_->text; }

bool source::mapped() const { return state_->descriptor >= 0; }

bool source::changed() const { return state_->differs(); }

void source::evict(std::string_view part) const {
  if (!mapped()) return;
  const auto begin = reinterpret_cast<std::uintptr_t>(part.data());
  const std::uintptr_t first = (begin + page_size() - 1) / page_size() * page_size();
  const std::uintptr_t last = (begin + part.size()) / page_size() * page_size();
  if (first < last) madvise(reinterpret_cast<void*>(first), last - first, MADV_DONTNEED);
}

}  // namespace grp::express
