#include <unistd.h>

#include <iostream>

#include "apps/grpvalidate/commands.hpp"
#include "apps/grpvalidate/output.hpp"
#include "apps/grpvalidate/progress.hpp"

namespace grp::cli {

void check(const check_request& request) {
  const std::vector<std::filesystem::path> files = expand_inputs(request.inputs);
  std::vector<std::filesystem::path> all_inputs = files;
  for (const auto* more : {&request.schemas.schemas, &request.schemas.rules})
    all_inputs.insert(all_inputs.end(), more->begin(), more->end());
  output destination(request.output, all_inputs);
  output trace(request.trace, all_inputs);
  express::schema_library schemas(request.schemas);
  express::report_writer report(destination.stream(), request.format);
  const bool is_json = request.format == express::report_format::json;
  const bool on_terminal = request.output.empty() && isatty(STDOUT_FILENO) != 0;
  actors::coordinator group(schemas, request.group);
  {
    progress_bar bar;
    const auto add = [&](const express::file_report& file) {
      const auto hidden = bar.hide();
      // A person who does not see the report must still learn why a file was passed over.
      if (!file.failure.empty() && (is_json || !on_terminal))
        std::cerr << "grpvalidate: " << file.path << ": " << file.failure << '\n';
      report.add(file);
      if (on_terminal) std::cout.flush();
    };
    group.check(files, {add, [&](double share) { bar.set(share); }});
  }
  report.finish();
  destination.commit();
  for (const std::string& line : group.warnings()) std::cerr << "grpvalidate: " << line << '\n';
  if (request.group.trace) {
    group.write_trace(trace.stream());
    trace.commit();
  }
  if (request.group.checking.timed) std::cerr << format_stats(group.stats(), is_json);
  group.stop_nodes();
  const exit_status status = report.count(express::verdict::invalid) > 0      ? exit_status::invalid
                             : report.count(express::verdict::incomplete) > 0 ? exit_status::undecided
                                                                              : exit_status::valid;
  std::_Exit(static_cast<int>(status));  // The kernel frees a large model faster than destructors do.
}

}  // namespace grp::cli
