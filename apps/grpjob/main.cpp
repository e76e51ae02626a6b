#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>

#include "apps/grpjob/commands.hpp"
#include "groups/script/reading/script.hpp"
#include "groups/script/running/crash_notice.hpp"
#include "grp/groups/cli.hpp"

namespace grpjob {
namespace {

constexpr const char* examples = R"(Examples:
  grpjob run examples/jobs/heat.xml
  grpjob run examples/jobs/matrix_product.xml --local-nodes 3 --set size=20

While a job runs, Ctrl-Z pauses or resumes it, and Ctrl-C cancels it.
Exit status: 0 if the job finished, 1 if it failed or was cancelled, 2 if it could not start.)";

void add_script(CLI::App& command, arguments& into) {
  command.add_option("SCRIPT", into.script, "The job's XML file")->required();
  command.add_option("--set", into.settings, "Give a <param> of the script a value; repeatable")
      ->allow_extra_args(false)
      ->type_name("NAME=VALUE");
  command.add_option_function<std::string>(plugin_folder_flag, use_plugin_folder, plugin_folder_help)
      ->type_name("DIR");
}

int dispatch(int argc, char** argv) {
  CLI::App app("Runs one script on every worker of a group.", "grpjob");
  app.require_subcommand(1)->footer(examples);
  app.set_version_flag("--version", "grpjob " GRP_VERSION);
  arguments given;

  auto* running = app.add_subcommand("run", "Run a job");
  add_script(*running, given);
  running->add_option("--workers", given.workers, "Give every task this many workers")
      ->check(CLI::Range(std::size_t{1}, grp::script::max_workers).description(""))
      ->type_name("N");
  grp::add_placement_options(*running, given.where);
  running->get_option("--cluster")->excludes(plugin_folder_flag);

  auto* checking = app.add_subcommand("check", "Check a script without running it");
  add_script(*checking, given);

  grp::list_cluster_commands(app);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& failed) {
    return app.exit(failed) == 0 ? success : could_not_start;
  }
  return *running ? run(given) : check(given);
}

}  // namespace
}  // namespace grpjob

int main(int argc, char** argv) {
  // A file size limit or a closed pipe should fail one write, not end the program.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  grp::script::crash_notice::enable();
  try {
    if (auto status = grpjob::run_node_command(argc, argv)) return *status;
    return grpjob::dispatch(argc, argv);
  } catch (const std::exception& failed) {
    std::fprintf(stderr, "grpjob: %s\n", failed.what());
    return grpjob::could_not_start;
  }
}
