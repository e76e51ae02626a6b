#include "apps/grpcast/progress_line.hpp"

#include <fmt/core.h>
#include <unistd.h>

namespace grpcast {

using namespace std::chrono_literals;

progress_line::progress_line(bool forced)
    : on_terminal_(isatty(STDERR_FILENO)), enabled_(forced || on_terminal_) {}

void progress_line::show(const std::string& name, std::uint64_t done, std::uint64_t total) {
  constexpr std::size_t width = 24;
  const auto now = std::chrono::steady_clock::now();
  if (!enabled_ || (done < total && now - shown_at_ < (on_terminal_ ? 100ms : 1s))) return;
  shown_at_ = now;
  const double share = total == 0 ? 1 : std::min(1.0, static_cast<double>(done) / total);
  const auto line = fmt::format("{:.28} [{:{}}] {:3.0f}% of {}", name, std::string(share * width, '#'), width,
                                100 * share, format_size(total));
  std::fputs((on_terminal_ ? "\r" + line + "\033[K" : line + '\n').c_str(), stderr);
  visible_ = on_terminal_;
}

void progress_line::clear() {
  if (visible_) std::fputs("\r\033[K", stderr);
  visible_ = false;
}

std::string format_size(double bytes) {
  if (bytes < 1e3) return fmt::format("{:.0f} B", bytes);
  if (bytes < 1e6) return fmt::format("{:.1f} kB", bytes / 1e3);
  if (bytes < 1e9) return fmt::format("{:.1f} MB", bytes / 1e6);
  return fmt::format("{:.2f} GB", bytes / 1e9);
}

}  // namespace grpcast
