#include "multicast/payload/payload_source.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "multicast/io/descriptor.hpp"

namespace grp::multicast::detail {
namespace {

constexpr block_index blocks_ahead = 6;

bool is_unchanged(int file, const struct stat& before) {
  struct stat now {};
  return fstat(file, &now) == 0 && now.st_size == before.st_size &&
         now.st_mtim.tv_sec == before.st_mtim.tv_sec && now.st_mtim.tv_nsec == before.st_mtim.tv_nsec;
}

}  // namespace

readable open_file(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const auto file = std::make_shared<descriptor>(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat opened {};
  if (!*file || fstat(file->get(), &opened) != 0) throw error(with_reason("cannot read " + path, errno));
  if (!S_ISREG(opened.st_mode)) throw error("cannot send " + path + ": it is not a regular file");
  // Files under /proc claim to be empty.
  if (char beyond = 0; pread(file->get(), &beyond, 1, opened.st_size) > 0)
    throw error("cannot send " + path + ": it is growing, or its size is not known");
  auto read = [file, opened, path](std::uint64_t offset, std::size_t length,
                                   std::vector<std::byte>& scratch) {
    scratch.resize(length);
    std::size_t done = 0;
    while (done < length) {
      const auto got = pread(file->get(), &scratch[done], length - done, offset + done);
      if (got < 0 && errno == EINTR) continue;
      if (got < 0) throw failure(status_code::read_failed, with_reason("cannot read " + path, errno));
      if (got == 0) break;
      done += got;
    }
    if (done < length || !is_unchanged(file->get(), opened))
      throw failure(status_code::read_failed, path + " changed while it was being sent");
    return byte_view(scratch);
  };
  return {static_cast<std::uint64_t>(opened.st_size), std::move(read)};
}

payload_source::payload_source(readable payload, event_loop& worker)
    : worker_(worker),
      size_(payload.size),
      block_count_(std::max<block_index>(1, (size_ + block_capacity - 1) / block_capacity)),
      payload_(std::move(payload)) {}

void payload_source::start(std::function<void()> wake) {
  wake_ = std::move(wake);
  const std::lock_guard lock(mutex_);
  read_ahead(0);
}

void payload_source::stop() {
  const std::scoped_lock lock(packing_, mutex_);
  payload_ = {};
  wake_ = {};
  scratch_ = {};
  ahead_.clear();
}

block_ptr payload_source::fetch(block_index index) {
  if (index >= block_count_) return nullptr;
  const std::lock_guard lock(mutex_);
  read_ahead(index);
  auto ready = std::move(ahead_[index]);
  if (ready) ahead_.erase(index);
  awaited_ = awaited_ || !ready;
  return ready;
}

void payload_source::read_ahead(block_index from) {
  // What was packed for lanes that have since ended would otherwise pile up.
  if (ahead_.size() > block_span)
    std::erase_if(ahead_, [](const auto& entry) { return entry.second != nullptr; });
  for (auto index = from; index < std::min(from + blocks_ahead, block_count_); ++index)
    if (ahead_.try_emplace(index).second)
      worker_.post([self = shared_from_this(), index] { self->pack(index); });
}

void payload_source::pack(block_index index) {
  const std::lock_guard packing(packing_);
  if (!payload_.read) return;
  block_ptr packed;
  std::optional<status> fault;
  try {
    const auto offset = index * block_capacity;
    const auto plain =
        payload_.read(offset, std::min<std::uint64_t>(block_capacity, size_ - offset), scratch_);
    const bool is_new = index == hashed_;
    if (is_new) hash_.add(plain);
    packed = pack_block(plain, index + 1 == block_count_ ? std::optional(hash_.result()) : std::nullopt);
    if (is_new) {
      ++hashed_;
      packed_bytes_ += packed->size();
    }
  } catch (const failure& failed) {
    fault = failed.to_status();
  }
  std::unique_lock lock(mutex_);
  ahead_[index] = std::move(packed);
  if (!fault_) fault_ = std::move(fault);
  if (!std::exchange(awaited_, false) && !fault_) return;
  lock.unlock();
  wake_();
}

std::optional<status> payload_source::fault() const {
  const std::lock_guard lock(mutex_);
  return fault_;
}

std::uint64_t payload_source::progress_at(block_index blocks) const {
  return blocks >= block_count_ ? size_ : blocks * block_capacity;
}

}  // namespace grp::multicast::detail
