// A plug-in whose strategies misbehave, or let a test see what a worker does.

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include "grp/script/strategy.hpp"

namespace {

using namespace grp::script;

void nap() { std::this_thread::sleep_for(std::chrono::milliseconds{2}); }

void mark(const std::string& file) { std::ofstream{file, std::ios::app} << '.'; }

/// Adds to `ticks.RANK` until the file `release` exists, and makes `left.RANK` however it ends.
void spin(context& job) {
  auto rank = std::to_string(job.rank());
  std::shared_ptr<void> on_leaving{nullptr, [&](void*) { mark("left." + rank); }};
  while (!std::filesystem::exists("release")) {
    job.checkpoint();
    mark("ticks." + rank);
    nap();
  }
}

void ignore_cancellation(context&) {
  for (;;) nap();
}

}  // namespace

void grp::script::grp_strategies_1(std::vector<strategy>& offered) {
  offered = {
      {"spin", {}, spin},
      {"stubborn", {}, ignore_cancellation},
      {"mark", {{"file", role::text}}, [](context& job) { mark(job.text("file")); }},
      {"throw", {}, [](context&) { throw std::domain_error{"on purpose"}; }},
      {"clash", {{"on"}}, [](context&) {}},
      {"exit", {}, [](context&) { std::exit(0); }},
      {"signal",
       {{"number", role::number}},
       [](context& job) { raise(static_cast<int>(job.number("number"))); }},
      {"sign",
       {{"word", role::text, "w"}, {"into", role::output}},
       [](context& job) { job.write("into", job.text("word") + std::to_string(job.rank())); }},
  };
}
