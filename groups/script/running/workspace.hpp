#pragma once

#include <chrono>
#include <map>

#include "groups/script/running/gate.hpp"
#include "groups/script/running/matcher.hpp"

namespace grp::script {

/// The results of a communicator step, set under the worker's gate when they are there.
using pending_results = std::shared_ptr<std::optional<std::vector<value>>>;

/// The rest of the job, as a worker's thread sees it. The functions may block, and throw `cancellation`.
class outside {
 public:
  virtual pending_results start(const step_label& label, collective plan) = 0;

  // On the client.
  virtual void print(const std::string& text) = 0;
  virtual void write(const std::string& file, const std::string& text) = 0;
  virtual value read(const std::string& file) = 0;

 protected:
  ~outside() = default;
};

/// A worker's local context: its named values, some of which may still be on their way.
class workspace {
 public:
  workspace(seat self, gate& control, outside& world) : self(self), control(control), world(world) {}

  /// Whether every worker has this value, and none may write it.
  static bool is_built_in(const std::string& name);

  /// Waits for a value that is on its way. Throws `std::runtime_error` if there is none.
  value get(const std::string& name);
  double number(const std::string& name);
  void set(const std::string& name, value content);

  /// Gives the results of a step these names, in order. An empty name drops its result.
  void expect(const std::vector<std::string>& names, const pending_results& results);
  void await(const pending_results& results) const;

  const seat self;
  gate& control;
  outside& world;

 private:
  struct slot {
    value content;
    pending_results coming = {};
    std::size_t position = 0;
  };

  std::map<std::string, slot> slots_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

}  // namespace grp::script
