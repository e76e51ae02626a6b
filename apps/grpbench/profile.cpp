// A saved profile is text: "grpbench-profile 1", "payload-bytes N", then each task's nanoseconds.

#include "apps/grpbench/profile.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <numeric>
#include <random>

#include <fmt/core.h>

namespace grp::bench {
namespace {

constexpr std::string_view magic = "grpbench-profile 1";
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::string_view payload_label = "payload-bytes ";

std::optional<std::uint64_t> parse_number(std::string_view text, std::uint64_t limit) {
  std::uint64_t value = 0;
  auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end() || value > limit) return {};
  return value;
}

}  // namespace

profile generate(const recipe& how) {
  auto mean = how.mean.count();
  auto stddev = how.stddev.value_or(how.mean * (how.kind == shape::heavy_tailed ? 2 : 0.25)).count();
  auto sigma = mean > 0 ? std::sqrt(std::log1p(stddev * stddev / (mean * mean))) : 0;
  std::mt19937_64 random{how.seed};
  std::normal_distribution<double> standard;
  auto draw = [&](std::size_t i) {
    switch (how.kind) {
      case shape::equal: break;
      case shape::normal: return mean + stddev * standard(random);
      case shape::growing: return mean * static_cast<double>(2 * i + 1) / static_cast<double>(how.tasks);
      case shape::heavy_tailed: return mean * std::exp(sigma * standard(random) - sigma * sigma / 2);
    }
    return mean;
  };
  profile result{{}, how.payload_bytes};
  result.tasks.reserve(how.tasks);
  for (std::size_t i = 0; i < how.tasks; ++i) {
    auto time = std::clamp<milliseconds>(milliseconds{draw(i)}, {}, profile::max_duration);
    result.tasks.push_back(std::chrono::round<std::chrono::nanoseconds>(time));
  }
  return result;
}

void save(const profile& x, const std::filesystem::path& file) {
  auto text = fmt::format("{}\n{}{}\n", magic, payload_label, x.payload_bytes);
  for (auto time : x.tasks) text += fmt::format("{}\n", time.count());
  auto* out = std::fopen(file.c_str(), "wx");
  bool written = out != nullptr && std::fwrite(text.data(), 1, text.size(), out) == text.size();
  if (out == nullptr || std::fclose(out) != 0 || !written) {
    throw std::runtime_error{fmt::format("cannot write {}: {}", file.string(), std::strerror(errno))};
  }
}

profile load(const std::filesystem::path& file) {
  std::ifstream in{file};
  if (!in) throw std::runtime_error{fmt::format("cannot read {}: {}", file.string(), std::strerror(errno))};
  std::size_t line_number = 0;
  char buffer[64];
  auto next_line = [&]() -> std::string_view {
    ++line_number;
    if (!in.getline(buffer, sizeof buffer)) return {};
    std::string_view line = buffer;
    if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
    return line.substr(0, line.find_last_not_of(" \r") + 1);
  };
  auto expected = [&](std::string_view what) {
    return std::runtime_error{fmt::format("{}:{}: expected {}", file.string(), line_number, what)};
  };

  if (next_line() != magic) throw expected(fmt::format("\"{}\"", magic));
  auto header = next_line();
  auto payload = header.starts_with(payload_label)
                     ? parse_number(header.substr(payload_label.size()), profile::max_payload_bytes)
                     : std::nullopt;
  if (!payload)
    throw expected(fmt::format("\"{}N\", with N up to {}", payload_label, profile::max_payload_bytes));
  profile result{{}, *payload};
  while (result.tasks.empty() || in.peek() != EOF) {
    auto line = next_line();
    if (line.empty() && in) continue;
    auto time = parse_number(line, std::chrono::nanoseconds{profile::max_duration}.count());
    if (!time) throw expected("a task's nanoseconds, up to an hour");
    if (result.tasks.size() == profile::max_tasks)
      throw expected(fmt::format("at most {} tasks", profile::max_tasks));
    result.tasks.emplace_back(*time);
  }
  return result;
}

milliseconds ideal_time(const profile& x, std::span<const double> slowdowns) {
  std::vector<milliseconds> busy_until(slowdowns.size());
  for (milliseconds time : x.tasks) {
    auto finish = [&](std::size_t worker) { return busy_until[worker] + time * slowdowns[worker]; };
    std::size_t best = 0;
    for (std::size_t i = 1; i < slowdowns.size(); ++i) best = finish(i) < finish(best) ? i : best;
    busy_until[best] = finish(best);
  }
  return *std::max_element(busy_until.begin(), busy_until.end());
}

milliseconds serial_time(const profile& x) {
  return std::accumulate(x.tasks.begin(), x.tasks.end(), milliseconds{});
}

}  // namespace grp::bench
