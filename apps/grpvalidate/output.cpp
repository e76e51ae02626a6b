#include "apps/grpvalidate/output.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstring>
#include <iostream>

namespace grp::cli {

namespace fs = std::filesystem;

output::output(const fs::path& path, std::span<const fs::path> inputs) {
  if (path.empty() || path == "-") return;
  std::error_code absent;
  for (const fs::path& input : inputs)
    if (fs::equivalent(path, input, absent))
      throw std::runtime_error(fmt::format("the report would overwrite the input {}", input.string()));
  const bool special = fs::exists(path, absent) && !fs::is_regular_file(path, absent);
  target_ = special ? path : fs::weakly_canonical(path);
  if (!special) draft_ = fmt::format("{}.{}.tmp", target_.string(), getpid());
  file_.open(special ? target_ : draft_, std::ios::binary);
  if (!file_)
    throw std::runtime_error(fmt::format("cannot write {}: {}", path.string(), std::strerror(errno)));
  if (!special && fs::exists(target_, absent))
    fs::permissions(draft_, fs::status(target_).permissions(), absent);
}

output::~output() {
  if (std::error_code absent; !draft_.empty()) fs::remove(draft_, absent);
}

std::ostream& output::stream() { return target_.empty() ? std::cout : file_; }

void output::commit() {
  if (!stream().flush())
    throw std::runtime_error(fmt::format("cannot write the report: {}", std::strerror(errno)));
  if (!draft_.empty()) fs::rename(draft_, target_);
}

}  // namespace grp::cli
