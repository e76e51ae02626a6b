#include "groups/launch/child_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>

namespace grp::detail {
namespace {

using multicast::detail::descriptor;

/// Far more than a certificate needs.
constexpr std::size_t max_message_size = 16'384;

/// Makes a socket pair, and returns the child's end.
descriptor open_line(descriptor& near_end, int type) {
  int ends[2];
  if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends) != 0)
    throw std::system_error{errno, std::generic_category(), "cannot make a socket pair"};
  near_end = descriptor{ends[0]};
  return descriptor{ends[1]};
}

}  // namespace

bool lifeline::is_valid() const {
  int type = 0;
  socklen_t size = sizeof type;
  return getsockopt(descriptor_, SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type == SOCK_SEQPACKET;
}

void lifeline::send(const std::string& message) const {
  TEMP_FAILURE_RETRY(::send(descriptor_, message.data(), message.size(), MSG_NOSIGNAL));
}

std::optional<std::string> lifeline::receive() const {
  std::string message(max_message_size, '\0');
  auto size = TEMP_FAILURE_RETRY(recv(descriptor_, message.data(), message.size(), 0));
  if (size <= 0) return {};
  message.resize(size);
  return message;
}

bool lifeline::wait_until(std::chrono::steady_clock::time_point deadline) const {
  auto remaining = [deadline] {
    auto time = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    return static_cast<int>(std::max<std::int64_t>(time.count(), 0));
  };
  pollfd wanted{descriptor_, POLLIN, 0};
  return TEMP_FAILURE_RETRY(poll(&wanted, 1, remaining())) > 0;
}

child_process::child_process(const std::vector<std::string>& command, wiring how) {
  auto type = how == wiring::own_descriptor ? SOCK_SEQPACKET : SOCK_STREAM;
  auto far_end = open_line(line_, type);
  // Apart from the output, because srun tests a socket that it writes to by reading a byte from it.
  auto far_input = how == wiring::standard_streams ? open_line(input_, type) : descriptor{};
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const auto& x : command) arguments.push_back(const_cast<char*>(x.c_str()));
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (how == wiring::standard_streams) {
    posix_spawn_file_actions_adddup2(&actions, far_input.get(), STDIN_FILENO);
    for (int stream : {STDOUT_FILENO, STDERR_FILENO})
      posix_spawn_file_actions_adddup2(&actions, far_end.get(), stream);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  } else {
    posix_spawn_file_actions_adddup2(&actions, far_end.get(), lifeline::inherited);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, lifeline::inherited + 1);
  }
  int failure = posix_spawnp(&pid_, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw std::system_error{failure, std::generic_category(), "cannot run " + command[0]};
}

child_process::~child_process() {
  if (pid_ != 0) finish();
}

std::string child_process::read_output(std::chrono::steady_clock::time_point deadline) const {
  std::string output;
  while (std::chrono::steady_clock::now() < deadline && line().wait_until(deadline)) {
    auto more = line().receive();
    if (!more) break;
    output += *more;
  }
  return output;
}

void child_process::kill() const {
  if (pid_ != 0) ::kill(pid_, SIGKILL);
}

std::string child_process::finish() {
  kill();
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(pid_, &status, 0));
  pid_ = 0;
  return WIFSIGNALED(status) ? "it was ended by signal " + std::to_string(WTERMSIG(status))
                             : "it exited with status " + std::to_string(WEXITSTATUS(status));
}

std::string as_reason(std::string output) {
  constexpr std::size_t most = 400;
  std::replace_if(
      output.begin(), output.end(), [](unsigned char c) { return std::iscntrl(c) != 0; }, ' ');
  output.erase(output.find_last_not_of(' ') + 1);
  if (output.size() > most) output = "..." + output.substr(output.size() - most);
  return output.empty() ? "its command printed nothing" : output;
}

}  // namespace grp::detail
