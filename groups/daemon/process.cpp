#include "groups/daemon/process.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <fstream>

#include <fmt/core.h>

namespace grp::detail {
namespace {

constexpr const char* restart_variable = "GRP_NODE_RESTARTED";
constexpr int exit_patience_ms = 5000;

std::atomic<bool> logs_to_syslog = false;
std::string restart_input;

/// A socket with no file, whose name vanishes with its process.
struct mark {
  explicit mark(const std::string& text) {
    fmt::format_to_n(address.sun_path + 1, sizeof address.sun_path - 1, "grp-node/{}", text);
  }

  const sockaddr* generic() const { return reinterpret_cast<const sockaddr*>(&address); }

  sockaddr_un address{AF_UNIX, {}};
  int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
};

}  // namespace

std::uint64_t resident_bytes() {
  std::uint64_t mapped = 0;
  std::uint64_t resident = 0;
  std::ifstream{"/proc/self/statm"} >> mapped >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

void measure_process(node_status& into) {
  into.pid = getpid();
  getloadavg(&into.load, 1);
  timespec used{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  into.cpu_seconds = static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
  into.memory_bytes = resident_bytes();
  std::error_code unknown;
  into.descriptors = std::distance(std::filesystem::directory_iterator{"/proc/self/fd", unknown}, {});
}

void release_memory() { malloc_trim(0); }

void prepare_process() {
  for (int number : {SIGTERM, SIGINT}) std::signal(number, [](int) { _exit(0); });
  std::signal(SIGPIPE, SIG_IGN);
  rlimit none{0, 0};
  setrlimit(RLIMIT_CORE, &none);
  raise_descriptor_limit();
}

void raise_descriptor_limit() {
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

void yield_to_other_programs() {
  constexpr int lowest = 19;
  setpriority(PRIO_PROCESS, 0, lowest);
  // Linux may share time among sessions first, and only then by priority. A terminal's is not ours to change.
  if (getsid(0) == getpid()) std::ofstream{"/proc/self/autogroup"} << lowest;
}

void detach_process() {
  if (is_restarted()) return;
  auto child = fork();
  if (child < 0) throw cluster_error{std::string{"cannot leave the foreground: "} + std::strerror(errno)};
  if (child > 0) _exit(0);
  setsid();
  std::error_code ignored;
  std::filesystem::current_path("/", ignored);
}

void close_standard_streams() {
  logs_to_syslog = true;
  int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  for (int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing, stream);
  close(nothing);
}

void log_line(const std::string& text) {
  if (logs_to_syslog) return syslog(LOG_DAEMON | LOG_NOTICE, "%s", text.c_str());
  std::fputs((text + '\n').c_str(), stderr);
}

void set_restart_input(std::string text) { restart_input = std::move(text); }

void restart_process() {
  std::vector<std::string> words;
  std::ifstream line{"/proc/self/cmdline"};
  for (std::string word; std::getline(line, word, '\0');) words.push_back(word);
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  std::string flag = std::string{restart_variable} + "=1";
  std::vector<char*> environment;
  if (!is_restarted()) environment.push_back(flag.data());
  for (char** x = environ; *x != nullptr; ++x) environment.push_back(*x);
  environment.push_back(nullptr);
  if (!restart_input.empty()) {
    int memory = memfd_create("input", 0);
    if (pwrite(memory, restart_input.data(), restart_input.size(), 0) > 0) dup2(memory, STDIN_FILENO);
  }
  // By its path where that still exists, so that the process keeps its name.
  std::error_code unknown;
  auto program = std::filesystem::read_symlink("/proc/self/exe", unknown);
  close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
  execve(program.c_str(), arguments.data(), environment.data());
  execve("/proc/self/exe", arguments.data(), environment.data());
  _exit(1);
}

bool is_restarted() { return std::getenv(restart_variable) != nullptr; }

std::string mark_of(const node_entry& x) { return fmt::format("{}:{}:{}", x.port, x.host, x.name); }

void mark_process(const std::string& text) {
  mark own{text};
  if (bind(own.descriptor, own.generic(), sizeof own.address) == 0) listen(own.descriptor, SOMAXCONN);
}

void kill_marked(const std::string& text) {
  mark other{text};
  ucred owner{};
  socklen_t size = sizeof owner;
  int failure = 0;
  if (connect(other.descriptor, other.generic(), sizeof other.address) == 0 &&
      getsockopt(other.descriptor, SOL_SOCKET, SO_PEERCRED, &owner, &size) == 0) {
    pollfd gone{other.descriptor, POLLIN, 0};
    if (owner.pid <= 0 || kill(owner.pid, SIGKILL) != 0) failure = EPERM;
    if (failure == 0 && poll(&gone, 1, exit_patience_ms) == 0) failure = ETIMEDOUT;
  }
  close(other.descriptor);
  if (failure != 0) throw cluster_error{fmt::format("cannot kill the node: {}", std::strerror(failure))};
}

}  // namespace grp::detail
