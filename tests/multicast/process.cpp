#include "tests/multicast/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace grp::multicast::test {

words operator+(words first, const words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

process::process(const words& command) {
  std::vector<char*> arguments;
  for (const auto& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (folder_ / "output").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  const int failed = posix_spawnp(&id_, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failed != 0) throw std::system_error(failed, std::generic_category(), "cannot run " + command[0]);
}

process::~process() {
  signal(SIGKILL);
  wait();
}

int process::wait(std::chrono::seconds limit) {
  eventually(
      [this] {
        int raw = 0;
        if (!status_ && waitpid(id_, &raw, WNOHANG) == id_)
          status_ = WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
        return status_.has_value();
      },
      limit);
  return status_.value_or(-1);
}

void process::signal(int number) const {
  if (!status_) kill(id_, number);
}

std::string process::output() const {
  const auto contents = read_file(folder_ / "output");
  return {reinterpret_cast<const char*>(contents.data()), contents.size()};
}

bool process::prints(const std::string& text) const {
  return eventually([&] { return output().find(text) != std::string::npos; });
}

}  // namespace grp::multicast::test
