#include <grp/express/baseline.hpp>

#include <unistd.h>

#include <iostream>

#include "apps/grpvalidate/commands.hpp"
#include "apps/grpvalidate/output.hpp"
#include "apps/grpvalidate/progress.hpp"

namespace grp::cli {

void check(const check_request& request) {
  const std::vector<std::filesystem::path> files = expand_inputs(request.inputs);
  tune_heap_for(files);
  std::vector<std::filesystem::path> all_inputs = files;
  for (const auto* more : {&request.schemas.schemas, &request.schemas.rules})
    all_inputs.insert(all_inputs.end(), more->begin(), more->end());
  all_inputs.insert(all_inputs.end(), {request.baseline, request.schemas.errata});
  output destination(request.output, all_inputs);
  output trace(request.trace, all_inputs);
  const bool to_stdout = request.output.empty() || request.output == "-";
  const bool on_terminal = to_stdout && isatty(STDOUT_FILENO) != 0;
  if (on_terminal && request.format == express::report_format::bcf)
    throw std::runtime_error("a BCF report is a zip archive; name a file for it with -o FILE.bcf");

  // A finding can be told from the baseline's only if it is listed.
  actors::coordinator_options options = request.group;
  std::optional<express::baseline> earlier;
  if (!request.baseline.empty()) {
    earlier.emplace(express::source::open(request.baseline));
    options.checking.limit = express::finding_limit::none;
  }
  std::optional<progress_bar> bar;
  express::schema_library::settings settings = request.schemas;
  settings.fetch = [&](const express::published_schema& wanted) {
    const auto hidden = bar ? bar->hide() : std::unique_lock<std::mutex>();
    offer_to_fetch(wanted, request.fetching);
  };
  express::schema_library schemas(settings);
  actors::coordinator group(schemas, options);
  express::report_writer report(destination.stream(), request.format);
  const bool is_json = request.format == express::report_format::json;
  const bool is_seen = on_terminal && request.format == express::report_format::text;
  const bool is_watched = !to_stdout && isatty(STDERR_FILENO) != 0;
  {
    progress_bar& shown = bar.emplace();
    const auto add = [&](express::file_report& file) {
      if (earlier) earlier->compare(file, files.size() == 1, request.group.checking.limit);
      const auto hidden = shown.hide();
      // A person who does not see the report must still learn the verdict, or why there is none.
      if (is_watched)
        std::cerr << express::summary_line(file);
      else if (!file.failure.empty() && !is_seen)
        std::cerr << "grpvalidate: " << file.path << ": " << file.failure << '\n';
      report.add(file);
      if (on_terminal) std::cout.flush();
    };
    group.check(files, {add, [&](double share) { shown.set(share); }});
    bar.reset();
  }
  report.finish();
  destination.protect(schemas.files_read());
  destination.commit();
  for (const std::string& line : group.warnings()) std::cerr << "grpvalidate: " << line << '\n';
  if (request.group.trace) {
    group.write_trace(trace.stream());
    trace.commit();
  }
  if (request.group.checking.timed) std::cerr << format_stats(group.stats(), is_json);
  group.stop_nodes();
  const exit_status status = report.result() == express::verdict::invalid      ? exit_status::invalid
                             : report.result() == express::verdict::incomplete ? exit_status::undecided
                                                                               : exit_status::valid;
  std::_Exit(static_cast<int>(status));  // The kernel frees a large model faster than destructors do.
}

}  // namespace grp::cli
