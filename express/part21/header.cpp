#include "express/part21/header.hpp"

#include <fmt/core.h>

#include "express/part21/records.hpp"

namespace grp::express {
namespace {

using namespace std::string_view_literals;

constexpr std::array required_records{"file_description"sv, "file_name"sv, "file_schema"sv};

void refuse_other_formats(std::string_view text) {
  const auto refuse = [](std::string_view what) { throw input_error(fmt::format("this is {}", what)); };
  const bool wide =
      text.size() >= 4 && ((text[0] == 0) != (text[1] == 0)) && ((text[2] == 0) != (text[3] == 0));
  if (has_utf16_mark(text) || wide)
    refuse("UTF-16 text, which Part 21 does not allow; save it as ASCII or UTF-8");
  if (text.starts_with("PK\x03\x04")) refuse("a zip archive inside an archive; unpack the outer one");
  if (text.starts_with("\x1F\x8B")) refuse("a gzip archive inside an archive; unpack the outer one");
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t\r\n")));
  if (text.starts_with("version https://git-lfs"))
    refuse("a Git LFS pointer, not the model; fetch it with: git lfs pull");
  if (text.starts_with('<') && !text.starts_with(conflict_marker))
    refuse("XML (such as ifcXML), not a Part 21 file; export the model as .ifc or .stp");
  if (text.starts_with('{') || text.starts_with('['))
    refuse("JSON (such as IFC5), not a Part 21 file; export the model as .ifc or .stp");
}

/// Takes `keyword;` if it comes next.
bool accept_marker(scanner& text, std::string_view keyword) {
  text.skip_space();
  const char* start = text.next;
  const std::string found(text.take_while([taken = std::size_t{0}, keyword](char c) mutable {
    return taken < keyword.size() && to_upper(c) == keyword[taken++];
  }));
  if (found.size() != keyword.size()) {
    text.move_to(start);
    return false;
  }
  if (found != keyword) text.report(finding_kind::syntax, fmt::format("{} must be in upper case", keyword));
  if (!text.accept(';')) text.report(finding_kind::syntax, fmt::format("a missing ';' after {}", keyword));
  return true;
}

/// Returns whether a header section was found.
bool read_opening(scanner& text) {
  const std::string_view all(text.begin, text.end);
  if (all.starts_with(byte_order_mark)) {
    text.report(finding_kind::syntax,
                "the file starts with a UTF-8 byte order mark, which Part 21 does not allow");
    text.next += byte_order_mark.size();
  }
  const bool opened = accept_marker(text, "ISO-10303-21");
  if (!opened) {
    text.report(finding_kind::syntax,
                all.empty() ? "the file is empty"
                            : fmt::format("expected ISO-10303-21; found {}", text.describe_next()));
    const std::size_t section = all.substr(0, 4096).find("HEADER;");
    text.cut_short = section == std::string_view::npos;
    if (text.cut_short) return false;
    text.move_to(text.begin + section);
  }
  if (accept_marker(text, "HEADER")) return true;
  if (!text.cut_short)
    text.report(finding_kind::syntax, fmt::format("expected HEADER; found {}", text.describe_next()));
  text.cut_short = text.at_end();
  return std::string_view(text.next, 5) == "FILE_";
}

void read_records(scanner& text, record_reader& reader, record_run& into) {
  while (!text.cut_short && !accept_marker(text, "ENDSEC")) {
    const std::string_view ahead(text.next, 5);
    if (ahead == "DATA;" || ahead.starts_with('#'))
      return text.report(finding_kind::syntax, "the header section is not closed by ENDSEC;");
    if (text.at_end())
      reader.resynchronise("the file ends inside the header section");
    else if (text.accept(';'))
      text.report(finding_kind::syntax, "a stray ';'");
    else
      reader.read_header_record(into);
  }
}

void check_order(scanner& text, const std::vector<row*>& rows) {
  std::size_t position = 0;
  for (const std::string_view name : required_records) {
    const auto named = [&](const row* record) { return record->type->name == name; };
    const auto count = std::ranges::count_if(rows, named);
    if (count != 1) {
      if (!text.cut_short)
        text.report(finding_kind::header,
                    fmt::format("the header needs one {} record, but has {}", upper_case(name), count));
      position = rows.size();
    } else if (position < rows.size() && !named(rows[position++])) {
      text.report(finding_kind::header, rows[position - 1]->line,
                  "the header must start with FILE_DESCRIPTION, FILE_NAME and FILE_SCHEMA, in that order");
      position = rows.size();
    }
  }
}

void collect_strings(cell from, std::vector<std::string>& into) {
  if (from.is(cell_kind::string)) into.emplace_back(from.text());
  if (from.is(cell_kind::list))
    for (const cell element : from.elements()) collect_strings(element, into);
}

header read_as(const source& file, const dictionary& header_schema, finding_limit limit, bool edition_3) {
  scanner text(file.text(), limit);
  text.allows_utf8 = edition_3;
  std::vector<arena> memory(1);
  std::vector<record_run> runs(1);
  record_reader reader(text, header_schema, memory[0]);
  if (read_opening(text)) {
    read_records(text, reader, runs[0]);
    check_order(text, runs[0].rows);
  }
  header result;
  for (const row* record : runs[0].rows) {
    const cell* cells = record->cells();
    if (record->type->name == "file_schema" && result.schema_names.empty())
      collect_strings(cells[0], result.schema_names);
    if (record->type->name == "file_description")
      result.edition_3 = cells[1].is(cell_kind::string) && cells[1].text().starts_with("4;");
  }
  result.found = text.sink.take();
  result.cut_short = text.cut_short;
  result.length = text.next - text.begin;
  result.last_line = text.line;
  result.records =
      std::make_unique<model>(header_schema, std::move(runs), std::move(memory), result.found, limit);
  return result;
}

}  // namespace

std::string_view header_schema_text() {
  return R"(SCHEMA header_section;
ENTITY file_description; description : LIST [1:?] OF STRING(256); implementation_level : STRING(256); END_ENTITY;
ENTITY file_name;
  name, time_stamp : STRING(256);
  author, organization : LIST [1:?] OF STRING(256);
  preprocessor_version, originating_system, authorization : STRING(256);
END_ENTITY;
ENTITY file_schema; schema_identifiers : LIST [1:?] OF UNIQUE STRING(1024); END_ENTITY;
ENTITY file_population;
  governing_schema : STRING(1024); determination_method : STRING; governed_sections : OPTIONAL SET [1:?] OF STRING;
END_ENTITY;
ENTITY schema_population; external_file_identifications : SET [1:?] OF LIST [1:3] OF OPTIONAL STRING; END_ENTITY;
ENTITY section_language; section : OPTIONAL STRING; default_language : STRING; UNIQUE ur1 : section; END_ENTITY;
ENTITY section_context;
  section : OPTIONAL STRING; context_identifiers : LIST [1:?] OF STRING; UNIQUE ur1 : section;
END_ENTITY;
END_SCHEMA;)";
}

header read_header(const source& file, const dictionary& header_schema, finding_limit limit) {
  refuse_other_formats(file.text());
  header result = read_as(file, header_schema, limit, false);
  // The edition, which decides what a string may hold, is known only after the first strings.
  return result.edition_3 ? read_as(file, header_schema, limit, true) : std::move(result);
}

}  // namespace grp::express
