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
#include <utility>

namespace grp::detail {
namespace {

/// Far more than a certificate needs.
constexpr std::size_t max_message_size = 16'384;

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
  auto far_end = connect(line_, type);
  // Apart from the output, because srun tests a socket that it writes to by reading a byte from it.
  auto far_input = how == wiring::standard_streams ? connect(input_, type) : owned_socket{};
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const auto& x : command) arguments.push_back(const_cast<char*>(x.c_str()));
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (how == wiring::standard_streams) {
    posix_spawn_file_actions_adddup2(&actions, *far_input, STDIN_FILENO);
    for (int stream : {STDOUT_FILENO, STDERR_FILENO})
      posix_spawn_file_actions_adddup2(&actions, *far_end, stream);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  } else {
    posix_spawn_file_actions_adddup2(&actions, *far_end, lifeline::inherited);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, lifeline::inherited + 1);
  }
  int failure = posix_spawnp(&pid_, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw std::system_error{failure, std::generic_category(), "cannot run " + command[0]};
}

child_process::owned_socket child_process::connect(owned_socket& near_end, int type) {
  int ends[2];
  if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends) != 0) {
    throw std::system_error{errno, std::generic_category(), "cannot make a socket pair"};
  }
  near_end.reset(new int{ends[0]});
  return owned_socket{new int{ends[1]}};
}

void child_process::closer::operator()(const int* descriptor) const {
  close(*descriptor);
  delete descriptor;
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

}  // namespace grp::detail
