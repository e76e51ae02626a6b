#pragma once

#include <chrono>
#include <string>

namespace grp::detail {

/// Something that a node did, for a trace. Times are since the job began.
struct trace_span {
  std::string node;
  std::string kind;
  std::string text;
  std::chrono::nanoseconds begin{};
  std::chrono::nanoseconds end{};
};

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, trace_span& x) {
  return f(x.node, x.kind, x.text, x.begin, x.end);
}

}  // namespace grp::detail
