#include <grp/groups/cli.hpp>

#include <CLI/CLI.hpp>

#include "apps/grpvalidate/commands.hpp"

namespace grp::cli {
namespace {

constexpr const char* examples = R"(Examples:
  grpvalidate check house.ifc --schema-dir ~/schemas
  grpvalidate check part.stp --schema AP242e2.exp --format json -o report.json
  grpvalidate check models/ --local-nodes 3 --stats
  grpvalidate schemas check my_schema.exp

Exit status: 0 if every file is valid, 1 if any has an error, and otherwise 2: bad usage, a missing
file or schema, or a check that is incomplete.)";

/// The options as typed, before they become a request.
struct arguments {
  check_request request;
  std::string format = "text";
  std::optional<std::int64_t> max_findings;
  bool plain = false;
  std::vector<std::string> skipped_passes;
  std::string declared;

  express::pass_set passes() const {
    express::pass_set result = plain ? express::pass_set() : express::pass_set::all();
    for (std::size_t i = 0; i < express::pass_set::size; ++i)
      if (const auto each = static_cast<express::pass>(i);
          std::count(skipped_passes.begin(), skipped_passes.end(), name_of(each)) > 0)
        result = result.without(each);
    return result;
  }
};

void add_folder_option(CLI::App& command, arguments& into) {
  command
      .add_option("--schema-dir", into.request.schemas.folders,
                  "Look for schemas here, before $GRPVALIDATE_SCHEMA_PATH and the cache")
      ->type_name("DIR")
      ->check(CLI::ExistingDirectory.description(""))
      ->allow_extra_args(false);
}

void add_pass_options(CLI::App& command, arguments& into) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < express::pass_set::size; ++i)
    names.emplace_back(name_of(static_cast<express::pass>(i)));
  command.add_flag("--plain", into.plain, "Turn every optimisation off: the reference evaluation");
  command.add_option("--no-pass", into.skipped_passes, "Turn one optimisation off; repeatable")
      ->type_name("PASS")
      ->check(CLI::IsMember(names))
      ->allow_extra_args(false);
}

CLI::App& add_check(CLI::App& app, arguments& into) {
  check_request& request = into.request;
  CLI::App& command =
      *app.add_subcommand("check", "Check models against every rule of their schema")->footer(examples);
  command.add_option("models", request.inputs, "Part 21 files, folders of them, or - for standard input")
      ->type_name("FILE|DIR")
      ->required();
  command
      .add_option("--schema", request.schemas.schemas,
                  "Use this schema instead of the one that FILE_SCHEMA names; repeatable")
      ->type_name("FILE.exp")
      ->allow_extra_args(false);
  add_folder_option(command, into);
  command.add_option("--rules", request.schemas.rules, "Also apply this schema's global rules; repeatable")
      ->type_name("FILE.exp")
      ->allow_extra_args(false);
  command.add_option("--format", into.format, "The report's format")
      ->type_name("")
      ->check(CLI::IsMember({"text", "json"}));
  command.add_option("-o,--output", request.output, "Write the report here, not to standard output")
      ->type_name("FILE");
  command
      .add_option("--max-findings", into.max_findings,
                  "How many are listed for each rule (text: 20, JSON: 1000); 0 lists all")
      ->type_name("N")
      ->check(CLI::Range(std::int64_t{0}, INT64_MAX).description(""));
  command.add_option("--threads", request.group.threads, "Threads on each node (default: all cores)")
      ->type_name("N")
      ->check(CLI::Range(1, 1024).description(""));
  add_placement_options(command, request.group.where);
  command.add_option("--trace", request.trace, "Write a timeline of all nodes in Chrome's trace format")
      ->type_name("FILE");
  command.add_flag("--stats", request.group.checking.timed,
                   "Show phases, expensive rules and nodes on standard error");
  add_pass_options(command, into);
  return command;
}

int run(int argc, char** argv) {
  arguments given;
  CLI::App app("Checks STEP and IFC models (ISO 10303-21) against their EXPRESS schema (ISO 10303-11).",
               "grpvalidate");
  app.footer(examples)->require_subcommand(1);
  app.set_version_flag("--version", "grpvalidate " GRP_VERSION);
  const CLI::App& check_command = add_check(app, given);
  CLI::App& schemas = *app.add_subcommand("schemas", "Work with EXPRESS schemas")->require_subcommand(1);
  CLI::App& compile =
      *schemas.add_subcommand("check", "Compile every declaration and body, and list the faults");
  CLI::App& listing = *schemas.add_subcommand("ir", "Show how a function, rule, entity or type is compiled");
  listing.add_option("--of", given.declared, "Its name")->type_name("NAME")->required();
  add_pass_options(listing, given);
  for (CLI::App* command : {&compile, &listing}) {
    command->add_option("schemas", given.request.schemas.schemas, "Files that are compiled together")
        ->type_name("FILE.exp")
        ->required();
    add_folder_option(*command, given);
  }
  list_cluster_commands(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : static_cast<int>(exit_status::undecided);
  }

  check_request& request = given.request;
  for (const std::filesystem::path& folder : express::schema_library::default_folders())
    request.schemas.folders.push_back(folder);
  if (!check_command)
    return static_cast<int>(compile ? check_schemas(request.schemas)
                                    : show_ir(request.schemas, given.declared, given.passes()));
  const bool is_json = given.format == "json";
  request.format = is_json ? express::report_format::json : express::report_format::text;
  request.group.checking.passes = given.passes();
  request.group.checking.limit =
      static_cast<express::finding_limit>(given.max_findings.value_or(is_json ? 1000 : 20));
  request.group.trace = !request.trace.empty();
  if (is_spare_task(request.group.where)) return 0;
  check(request);
}

}  // namespace
}  // namespace grp::cli

int main(int argc, char** argv) {
  grp::cli::prepare_heap();
  std::ios::sync_with_stdio(false);
  try {
    if (const auto status = grp::actors::run_node_command(argc, argv)) return *status;
    return grp::cli::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "grpvalidate: " << error.what() << '\n';
    return static_cast<int>(grp::cli::exit_status::undecided);
  }
}
