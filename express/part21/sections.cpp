#include "express/part21/sections.hpp"

#include <fmt/core.h>

#include "express/part21/records.hpp"
#include "express/support/parallel.hpp"
#include "express/support/pool.hpp"

namespace grp::express {
namespace {

enum class section { between, data, reference, after_end, finished };

/// A stretch of the file. It is read on the guess that it starts at a record of a DATA section, and
/// kept only if the chunk before it ends just there: strings and comments can imitate records.
struct chunk {
  const char* begin = nullptr;
  const char* limit = nullptr;  ///< Reading stops at the first record that starts here or later.
  section state = section::data;

  const char* stopped = nullptr;
  std::uint64_t line_ends = 0;
  record_run records;
  findings found;
};

/// Reads the structure of sections (ISO 10303-21, clauses 9 to 14).
class section_reader {
 public:
  section_reader(const source& file, const header& start, const dictionary& schema, finding_limit limit)
      : text_(file.text(), limit), records_(text_, schema, memory) {
    text_.allows_utf8 = start.edition_3;
  }

  /// Lines are counted from 1 at the chunk's start.
  void read(chunk& part) {
    text_.next = part.begin;
    text_.line = 1;
    text_.cut_short = false;
    state_ = part.state;
    part.records.rows.reserve((std::max(part.limit, part.begin) - part.begin) / 48);
    while (state_ != section::finished) {
      text_.skip_space();
      if (*text_.next == '#' && state_ == section::data) {
        if (text_.next >= part.limit) break;
        records_.read_instance(part.records);
      } else {
        read_other(part);
      }
    }
    part.state = state_;
    part.stopped = text_.next;
    part.line_ends = text_.line - 1;
    part.found = text_.sink.take();
  }

  bool has_damage() const { return records_.has_damage(); }

  arena memory;

 private:
  void read_other(chunk& part) {
    if (state_ == section::after_end)
      while (!text_.at_end() && (*text_.next == '\0' || *text_.next == '\x1A' || is_space(*text_.next)))
        text_.move_to(text_.next + 1);
    if (text_.at_end()) {
      if (state_ != section::after_end && !text_.cut_short)
        text_.report(finding_kind::syntax, "the file is truncated: it ends here without END-ISO-10303-21;");
      state_ = section::finished;
    } else if (state_ == section::reference && (*text_.next == '#' || *text_.next == '@')) {
      records_.read_external(part.records);
    } else if (state_ == section::between && *text_.next == '#') {
      text_.report(finding_kind::syntax, "an instance outside a DATA section");
      state_ = section::data;
    } else if (state_ != section::after_end && text_.accept(';')) {
      text_.report(finding_kind::syntax, "a stray ';'");
    } else {
      read_marker();
    }
  }

  void read_marker() {
    const char* start = text_.next;
    const std::string written(text_.take_keyword());
    std::string keyword = upper_case(written);
    const bool inside = state_ == section::data || state_ == section::reference;
    if (keyword.starts_with("SIGNATURE") && !inside) return skip_section(start, false);
    if (state_ == section::after_end) {
      text_.move_to(start);
      text_.report(finding_kind::syntax,
                   fmt::format("{} after END-ISO-10303-21; was not read", text_.describe_next()));
      state_ = section::finished;
      return;
    }
    if (keyword == "ANCHOR" && !inside) return skip_section(start, true);
    if (keyword.starts_with("ENDSEC") &&
        keyword != "ENDSEC") {  // Its ';' is missing, and a line break joined two.
      text_.move_to(start + (keyword = "ENDSEC").size());
    } else if (keyword != "ENDSEC" && keyword != "DATA" && keyword != "REFERENCE" &&
               keyword != "END-ISO-10303-21") {
      text_.move_to(start);
      return records_.resynchronise(fmt::format(
          "expected {}, found {}", inside ? "an instance or ENDSEC;" : "a section", text_.describe_next()));
    } else if (written != keyword) {
      text_.report(finding_kind::syntax, fmt::format("{} must be in upper case", keyword));
    }
    if (inside != (keyword == "ENDSEC"))
      text_.report(finding_kind::syntax,
                   inside ? "the section is not closed by ENDSEC;" : "ENDSEC closes no section");
    if (keyword == "DATA" && text_.accept('(')) records_.skip_parameters();
    const std::uint64_t line = text_.line;
    if (!text_.accept(';'))
      text_.report(finding_kind::syntax, line, fmt::format("a missing ';' after {}", keyword));
    state_ = keyword == "DATA"        ? section::data
             : keyword == "REFERENCE" ? section::reference
             : keyword == "ENDSEC"    ? section::between
                                      : section::after_end;
  }

  /// Anchors and signatures say nothing about the model's validity.
  void skip_section(const char* start, bool has_tokens) {
    text_.move_to(start);
    const std::uint64_t line = text_.line;
    std::string recent;
    while (!text_.at_end()) {
      if (has_tokens && *text_.next == '\'' && text_.take_string()) continue;
      if (has_tokens && *text_.next == '<') text_.take_while([](char c) { return c != '>'; });
      if (recent.size() > 64) recent.erase(0, 32);
      if (!text_.at_end()) recent += *text_.next;
      text_.move_to(std::min(text_.next + 1, text_.end));
      if (recent.ends_with("ENDSEC;")) return;
      text_.skip_space();
    }
    if (!std::exchange(text_.cut_short, true))
      text_.report(finding_kind::syntax, line,
                   "this section is never closed by ENDSEC; so reading stopped here");
  }

  scanner text_;
  record_reader records_;
  section state_ = section::between;
};

std::vector<chunk> guess_chunks(const source& file, const header& start, std::size_t chunk_size) {
  const char* end = file.text().data() + file.text().size();
  std::vector<chunk> chunks(1);
  chunks[0].begin = file.text().data() + start.length;
  chunks[0].state = start.cut_short ? section::finished : section::between;
  const auto size = static_cast<std::size_t>(end - chunks[0].begin);
  std::vector<const char*> guesses(size > chunk_size ? (size - chunk_size / 2 - 1) / chunk_size : 0);
  parallel_for_each(guesses.size(), [&](std::size_t i) {
    const char* from = chunks[0].begin + (i + 1) * chunk_size;
    guesses[i] = find_record_start(from, from + std::min<std::size_t>(chunk_size, end - from), false);
  });
  for (const char* guess : guesses) {
    if (guess == nullptr) continue;
    chunks.back().limit = guess;
    chunks.emplace_back().begin = guess;
  }
  chunks.back().limit = end;
  return chunks;
}

}  // namespace

std::unique_ptr<model> read_sections(const source& file, const header& start, const dictionary& schema,
                                     findings& found, finding_limit limit, std::size_t chunk_size) {
  std::vector<chunk> chunks = guess_chunks(file, start, chunk_size);
  pool<section_reader> readers;
  const auto read = [&](chunk& part) {
    readers.borrow([&] { return std::make_unique<section_reader>(file, start, schema, limit); },
                   [&](section_reader& reader) { reader.read(part); });
    file.evict({part.begin, part.stopped});
  };
  parallel_for_each(chunks.size(), [&](std::size_t i) { read(chunks[i]); });

  std::vector<record_run> runs;
  std::uint64_t lines_before = start.last_line - 1;
  for (std::size_t i = 0; i < chunks.size(); ++i) {
    chunk& part = chunks[i];
    if (i > 0 && chunks[i - 1].state == section::finished) break;
    if (i > 0 && chunks[i - 1].stopped != part.begin) {
      const char* part_limit = part.limit;
      part = chunk();
      part.begin = chunks[i - 1].stopped;
      part.limit = part_limit;
      read(part);
    }
    for (finding_group& group : part.found)
      for (finding& each : group.listed) each.at.line += lines_before;
    merge(found, std::move(part.found), limit);
    part.records.lines_before = lines_before;
    part.records.offset = part.begin - file.text().data();
    runs.push_back(std::move(part.records));
    lines_before += part.line_ends;
  }

  std::vector<arena> memory;
  bool has_damage = false;
  for (const auto& reader : readers.idle()) {
    memory.push_back(std::move(reader->memory));
    has_damage |= reader->has_damage();
  }
  auto result = std::make_unique<model>(schema, std::move(runs), std::move(memory), found, limit);
  if (has_damage) result->note_damage();
  return result;
}

}  // namespace grp::express
