#include <grp/express/check_file.hpp>

namespace grp::express {

file_report check_file(schema_library& schemas, const std::filesystem::path& path,
                       const check_options& options) {
  file_report report;
  report.path = path.string();
  try {
    const source text = source::open(path);
    const schema_choice& choice = schemas.choose_for(text);
    note_rules(report, choice, options.selection);
    const checker loaded(choice.rules, text, options);
    report.instances = loaded.instances();
    report.found = loaded.check_all(text);
  } catch (const input_error& error) {
    report.failure = error.what();
  }
  return report;
}

void note_rules(file_report& report, const schema_choice& choice, const rule_selection& selection) {
  report.schema = schema_name_in(choice.rules.name());
  report.schema_file = std::filesystem::path(choice.rules.file()).filename().string();
  report.schema_edition = choice.edition;
  report.nearest_match = choice.nearest_match;
  for (const source& rules : choice.rules.sources().rules)
    report.rule_files.push_back(std::filesystem::path(rules.name()).filename().string());
  report.selection = selection;
}

}  // namespace grp::express
