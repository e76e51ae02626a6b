#include <grp/groups/cli.hpp>

#include <CLI/CLI.hpp>

#include <algorithm>

#include "apps/grpvalidate/commands.hpp"

namespace grp::cli {
namespace {

constexpr const char* examples = R"(Examples:
  grpvalidate check house.ifc --fetch -o report.html
  grpvalidate check house.ifc --rules exit_doors.exp --baseline accepted.json
  grpvalidate explain house.ifc '#123'
  grpvalidate check part.stp --schema AP242e2.exp --format json -o report.json
  grpvalidate check models/ --local-nodes 3 --stats
  grpvalidate schemas check my_schema.exp

Exit status: 0 if every file is valid, 1 if any has an error, and otherwise 2: bad usage, a missing
file or schema, or a check that is incomplete.)";

struct format_entry {
  std::string_view name;
  std::string_view extension;  ///< Or how it starts.
  express::report_format format;
  std::int64_t max_findings;
};

constexpr std::array<format_entry, 5> formats{{
    {"text", ".txt", express::report_format::text, 20},
    {"json", ".json", express::report_format::json, 1000},
    {"html", ".htm", express::report_format::html, 1000},
    {"junit", ".xml", express::report_format::junit, 100},
    {"bcf", ".bcf", express::report_format::bcf, 100},
}};

/// The options as typed, before they become a request.
struct arguments {
  check_request request;
  std::string format;
  std::optional<std::int64_t> max_findings;
  bool plain = false;
  std::vector<std::string> skipped_passes;
  std::string declared;
  std::string instance;
  std::vector<std::string> schema_names;

  const format_entry& chosen_format() const {
    const std::string extension = CLI::detail::to_lower(request.output.extension().string());
    for (const format_entry& each : formats)
      if (format.empty() ? extension.starts_with(each.extension) : format == each.name) return each;
    return formats[0];
  }

  express::pass_set passes() const {
    express::pass_set result = plain ? express::pass_set() : express::pass_set::all();
    for (std::size_t i = 0; i < express::pass_set::size; ++i)
      if (const auto each = static_cast<express::pass>(i);
          std::ranges::count(skipped_passes, name_of(each)) > 0)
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

void add_mirror_option(CLI::App& command, arguments& into) {
  command.add_option("--mirror", into.request.fetching.mirror, "Fetch schemas from here instead of GitHub")
      ->type_name("URL|DIR")
      ->envname("GRPVALIDATE_MIRROR");
}

void add_schema_options(CLI::App& command, arguments& into) {
  check_request& request = into.request;
  command
      .add_option("--schema", request.schemas.schemas,
                  "Use this schema instead of the one that FILE_SCHEMA names; repeatable")
      ->type_name("FILE.exp")
      ->allow_extra_args(false);
  add_folder_option(command, into);
  command.add_flag("--fetch", request.fetching.unasked, "Download a missing schema without asking");
  add_mirror_option(command, into);
  command.add_option("--rules", request.schemas.rules, "Also apply this schema's global rules; repeatable")
      ->type_name("FILE.exp")
      ->allow_extra_args(false);
  command.add_option("--errata", request.schemas.errata, "More known defects of schemas")
      ->type_name("FILE.toml");
}

void add_selection_options(CLI::App& command, arguments& into) {
  express::check_options& checking = into.request.group.checking;
  const auto add_patterns = [&](const char* name, std::vector<std::string>& patterns, const char* help) {
    command.add_option(name, patterns, help)
        ->type_name("RULE|KIND,...")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->transform([](const std::string& pattern) { return CLI::detail::trim_copy(pattern); })
        ->check([](const std::string& pattern) {
          return pattern == name_of(express::finding_kind::not_evaluated)
                     ? "name the rule that is not evaluated instead"
                     : "";
        });
  };
  add_patterns(
      "--only", checking.selection.only,
      "Apply only these: rules such as IfcWall.WR1 or 'IfcDoor*', a rule schema, or the kinds syntax, "
      "header, entity, attribute, inverse, where, unique and global");
  add_patterns("--skip", checking.selection.skip, "Leave these out");
  command
      .add_option("--baseline", into.request.baseline,
                  "Fail only on findings that this JSON report does not have")
      ->type_name("REPORT.json");
  command.add_flag("--strict", checking.strict, "Count findings of known schema defects as errors");
}

CLI::App& add_check(CLI::App& app, arguments& into) {
  check_request& request = into.request;
  CLI::App& command =
      *app.add_subcommand("check", "Check models against every rule of their schema")->footer(examples);
  command.add_option("models", request.inputs, "Part 21 files, folders of them, or - for standard input")
      ->type_name("FILE|DIR")
      ->required();
  add_schema_options(command, into);
  add_selection_options(command, into);
  command
      .add_option("--format", into.format,
                  "The report's format (default: by the extension after -o, or text)")
      ->type_name("")
      ->transform(CLI::IsMember({"text", "json", "html", "junit", "bcf"}, CLI::ignore_case));
  command.add_option("-o,--output", request.output, "Write the report here, not to standard output")
      ->type_name("FILE");
  command
      .add_option("--max-findings", into.max_findings,
                  "How many are listed for each rule (text: 20, junit and bcf: 100, json and html: 1000); 0 "
                  "lists all")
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
  CLI::App& explanation =
      *app.add_subcommand("explain", "Show an instance, its neighbours and each rule's outcome");
  explanation.add_option("model", given.request.inputs, "A Part 21 file")
      ->type_name("FILE")
      ->required()
      ->expected(1)
      ->allow_extra_args(false);
  explanation
      .add_option("instance", given.instance,
                  "Its name: 123, or '#123' in quotes, as a shell takes # for a comment")
      ->type_name("'#N'")
      ->required();
  add_schema_options(explanation, given);
  CLI::App& schemas = *app.add_subcommand("schemas", "Work with EXPRESS schemas")->require_subcommand(1);
  CLI::App& inventory = *schemas.add_subcommand("list", "Show the published schemas, and which are present");
  add_folder_option(inventory, given);
  CLI::App& download = *schemas.add_subcommand("fetch", "Download published schemas into the cache");
  download
      .add_option("names", given.schema_names, "As `schemas list` or FILE_SCHEMA gives them (default: all)")
      ->type_name("NAME");
  add_mirror_option(download, given);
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
  if (explanation) return static_cast<int>(explain(request, given.instance));
  if (inventory) return static_cast<int>(list_schemas(request.schemas));
  if (download) return static_cast<int>(fetch_schemas(given.schema_names, request.fetching.mirror));
  if (!check_command)
    return static_cast<int>(compile ? check_schemas(request.schemas)
                                    : show_ir(request.schemas, given.declared, given.passes()));
  request.format = given.chosen_format().format;
  request.group.checking.passes = given.passes();
  request.group.checking.limit =
      static_cast<express::finding_limit>(given.max_findings.value_or(given.chosen_format().max_findings));
  request.group.trace = !request.trace.empty();
  if (is_spare_task(request.group.where)) return 0;
  check(request);
}

}  // namespace
}  // namespace grp::cli

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  try {
    if (const auto status = grp::actors::run_node_command(argc, argv)) return *status;
    return grp::cli::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "grpvalidate: " << error.what() << '\n';
    return static_cast<int>(grp::cli::exit_status::undecided);
  }
}
