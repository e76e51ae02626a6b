#pragma once

#include <grp/express/report.hpp>

namespace grp::express {

void write_text(std::ostream& out, const file_report& file);
/// One element of the "files" array.
void write_json(std::ostream& out, const file_report& file);

}  // namespace grp::express
