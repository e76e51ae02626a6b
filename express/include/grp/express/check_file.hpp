#pragma once

#include <grp/express/checker.hpp>
#include <grp/express/report.hpp>
#include <grp/express/schema_library.hpp>

namespace grp::express {

/// Checks a file in this process, against the schema that it names. Where the file or the schema
/// cannot be read, the report says why, and its verdict is `incomplete`.
file_report check_file(schema_library& schemas, const std::filesystem::path& path,
                       const check_options& options = {});

/// Enters in a report what its file is checked against.
void note_rules(file_report& report, const schema_choice& choice, const rule_selection& selection);

}  // namespace grp::express
