#include "express/part21/records.hpp"

#include <fmt/core.h>

#include <charconv>

#include "express/part21/runs.hpp"

namespace grp::express {
namespace {

constexpr std::size_t max_parts = 1000;
/// Keeps a file of nothing but unknown keywords from filling memory with their layouts.
constexpr std::size_t max_layouts = 20'000;

/// The place after the first semicolon that ends a section's last record or a header record.
const char* find_keyword_start(const char* from, const char* limit, bool any_keyword) {
  for (const char* p = from; p < limit; ++p) {
    if (*p != ';' && !is_line_break(*p)) continue;
    const bool after_semicolon = *p == ';';
    while (is_space(p[1])) ++p;
    const std::string_view ahead(p + 1, source::padding - 1);
    if (ahead.starts_with("ENDSEC") || ahead.starts_with("END-ISO") || ahead.starts_with("DATA;") ||
        (any_keyword && (after_semicolon ? is_letter(p[1]) : ahead.starts_with("FILE_"))))
      return std::min(p + 1, limit);
  }
  return limit;
}

}  // namespace

void record_reader::resynchronise(std::string problem) {
  const char* from = std::exchange(parameters_.restart, nullptr);
  if (from != nullptr && *from == '\'') {
    text_.move_to(from);
    problem = "this string is never closed";
  }
  if (from == nullptr) from = text_.next;
  const char* record = find_record_start(from, text_.end, true);
  const bool in_header = record_start_ != nullptr && *record_start_ != '#';
  const char* resume = find_keyword_start(from, record != nullptr ? record : text_.end, in_header);
  if (resume == text_.end) problem += ", so reading stopped here";
  if (!text_.cut_short) text_.report(finding_kind::syntax, std::move(problem));
  text_.cut_short = resume == text_.end;
  text_.move_to(resume);
  has_damage_ = true;
}

bool record_reader::read_name() {
  record_start_ = text_.next++;
  __builtin_prefetch(record_start_ + 1024);
  record_line_ = text_.line;
  parameters_.reset();
  std::uint64_t name = 0;
  const char* after = read_digits(text_.next, name);
  if ((*after == '=' || *after == ' ') && after > text_.next && after - text_.next < 20) {
    text_.next = after;
  } else if (const std::string_view digits = text_.take_while(is_digit);
             std::from_chars(digits.begin(), digits.end(), name).ec != std::errc()) {
    resynchronise("an instance name must be # and a number of up to 64 bits");
    return false;
  }
  text_.instance = name;
  if (name == 0) text_.report(finding_kind::syntax, "#0 is not an instance name: they start at #1");
  if (!text_.accept('=')) text_.report(finding_kind::syntax, "a missing '=' after the instance name");
  text_.skip_space();
  return true;
}

void record_reader::read_instance(record_run& into) {
  if (read_name()) read_body(into);
  text_.instance.reset();
  text_.entity = {};
}

void record_reader::read_header_record(record_run& into) {
  record_start_ = text_.next;
  record_line_ = text_.line;
  parameters_.reset();
  read_body(into);
  text_.entity = {};
}

void record_reader::read_external(record_run& into) {
  const bool entity = *text_.next == '#';
  if (!read_name()) return;
  if (!entity) text_.instance.reset();
  const std::string resource(text_.take_while([](char c) { return c != '>'; }));
  if (resource.starts_with('<') && text_.accept('>') && text_.accept(';')) {
    text_.report(finding_kind::not_evaluated, record_line_,
                 fmt::format("the external reference {}> was not followed", printable(resource, 200)));
  } else {
    text_.move_to(record_start_);
    resynchronise("expected <resource>; in the REFERENCE section");
  }
  if (entity) mark_damaged(add_row(into, schema_.unknown_shape()), into);
  text_.instance.reset();
}

void record_reader::skip_parameters() {
  parameters_.reset();
  if (!parameters_.read_list()) resynchronise(parameters_.problem);
}

inline row& record_reader::add_row(record_run& into, const shape& type) {
  const std::uint64_t name = text_.instance.value_or(0);
  auto* added = new (memory_.allocate(sizeof(row) + sizeof(cell) * type.slots))
      row{&type,
          0,
          0,
          name,
          static_cast<std::uint32_t>(record_line_),
          false,
          false,
          text_.instance.has_value(),
          parameters_.has_references()};
  into.rows.push_back(added);
  into.largest_name = std::max(into.largest_name, name);
  return *added;
}

void record_reader::mark_damaged(row& added, record_run& into) {
  added.damaged = has_damage_ = true;
  for (const char* p = record_start_ + 1; p < text_.next; ++p)
    if (std::uint64_t name = 0; *p == '#' && std::from_chars(p + 1, text_.next, name).ec == std::errc())
      into.mentions.push_back(name);
}

inline const record_reader::layout& record_reader::layout_of(std::string_view keywords) {
  if (const auto known = layouts_.find(absl::string_view(keywords.data(), keywords.size()));
      known != layouts_.end())
    return *known->second;
  if (layouts_.size() == max_layouts) {
    layouts_.clear();
    recent_layouts_ = {};
  }
  return *layouts_.emplace(keywords, std::make_unique<layout>(make_layout(keywords))).first->second;
}

inline bool record_reader::read_simple(const layout*& found) {
  if (const char* after = skip_keyword(text_.next); after != text_.next && (*after == '(' || *after == ' ')) {
    const std::string_view regular(std::exchange(text_.next, after), after);
    const layout*& recent = recent_layouts_[quick_hash(regular) % recent_layouts_.size()];
    if (recent == nullptr || !same_token(recent->keywords, regular)) recent = &layout_of(regular);
    found = recent;
  } else if (const std::string_view keyword = parameters_.take_keyword(); !keyword.empty()) {
    found = &layout_of(keyword);
  }
  if (found != nullptr) text_.entity = found->label;
  if (found != nullptr && text_.accept('(')) return parameters_.read_list();
  parameters_.problem = fmt::format("expected {}, found {}", found != nullptr ? "'('" : "an entity name",
                                    text_.describe_next());
  return false;
}

bool record_reader::read_complex(const layout*& found) {
  keywords_.clear();
  part_ends_.clear();
  do {
    text_.skip_space();
    const std::string_view keyword = parameters_.take_keyword();
    keywords_.append(" ").append(keyword);
    if (keyword.empty() || !text_.accept('(') || part_ends_.size() == max_parts) {
      parameters_.problem =
          fmt::format("expected ENTITY(...) in a complex instance of up to {} parts, found {}", max_parts,
                      text_.describe_next());
      return false;
    }
    if (!parameters_.read_list()) return false;
    part_ends_.push_back(parameters_.cells().size());
  } while (!text_.accept(')'));
  found = &layout_of(keywords_);
  text_.entity = found->label;
  return true;
}

void record_reader::read_body(record_run& into) {
  const layout* found = nullptr;
  const bool complex = *text_.next == '(';
  text_.next += complex;
  const bool whole = complex ? read_complex(found) : read_simple(found);
  row& added = add_row(into, found != nullptr ? *found->type : schema_.unknown_shape());
  if (!whole) {
    std::fill_n(added.cells(), added.type->slots, cell(cell_kind::damaged));
    resynchronise(parameters_.problem);
    return mark_damaged(added, into);
  }
  if (!found->problem.empty()) text_.report(found->problem_kind, record_line_, found->problem);
  const std::span<const cell> read = parameters_.cells();
  if (!complex && read.size() == added.type->slots && found->trusted) {
    for (std::size_t i = 0; i < read.size(); ++i) added.cells()[i] = read[i];
  } else {
    if (!complex) part_ends_.assign(1, read.size());
    if (!fill_irregular(added, *found)) mark_damaged(added, into);
  }
  const std::uint64_t last_line = text_.line;
  if (text_.accept(';') || text_.cut_short) return;
  if (*text_.next == '#' || is_upper(*text_.next))
    return text_.report(finding_kind::syntax, last_line, "a missing ';' after the record");
  resynchronise(fmt::format("expected ';', found {}", text_.describe_next()));
}

/// Fills a row part by part. Returns whether its values can be trusted.
bool record_reader::fill_irregular(row& added, const layout& found) {
  std::fill_n(added.cells(), added.type->slots, cell(cell_kind::damaged));
  bool trusted = found.trusted;
  std::size_t first_parameter = 0;
  std::size_t first_slot = 0;
  for (std::size_t part = 0; part < found.counts.size(); ++part) {
    std::span<cell> given = parameters_.cells().subspan(first_parameter, part_ends_[part] - first_parameter);
    const std::size_t expected = found.counts[part];
    if (given.size() != expected)
      given = given.first(std::remove(given.begin(), given.end(), parameter_reader::gap) - given.begin());
    if (given.size() != expected && std::exchange(trusted, false) && !parameters_.has_gap)
      text_.report(finding_kind::attribute, record_line_,
                   fmt::format("{} has {}, but the record gives {}", found.parts[part],
                               counted(expected, "attribute"), given.size()));
    for (std::size_t i = 0; i < std::min(expected, given.size()); ++i)
      added.cells()[found.slots[first_slot + i]] = given[i];
    first_parameter = part_ends_[part];
    first_slot += expected;
  }
  return trusted;
}

/// A complex record lists every entity of the instance once, in alphabetical order (12.2.5.3).
void record_reader::map_parts(layout& result, const std::vector<const entity*>& parts) const {
  for (const entity* part : parts) {
    result.parts.emplace_back(part->name.text);
    result.counts.push_back(static_cast<std::uint32_t>(part->own_stored().size()));
    for (const attribute* stored : part->own_stored()) result.slots.push_back(result.type->slot_of(*stored));
  }
  for (const entity* needed : result.type->entities) {
    const auto times = std::ranges::count(parts, needed);
    if (times == 1) continue;
    result.problem = times == 0
                         ? fmt::format("the complex instance lacks its supertype {}", needed->name.text)
                         : fmt::format("the complex instance lists {} twice", needed->name.text);
    result.trusted = result.trusted && needed->own_stored().empty();
  }
}

record_reader::layout record_reader::make_layout(std::string_view keywords) const {
  layout result;
  result.keywords = keywords;
  const bool complex = keywords.starts_with(' ');
  std::vector<std::string_view> words;
  std::vector<const entity*> parts;
  for (std::string_view rest = keywords.substr(complex); !rest.empty();) {
    const std::string_view word = words.emplace_back(rest.substr(0, rest.find(' ')));
    rest.remove_prefix(std::min(rest.size(), word.size() + 1));
    const type* named = schema_.find_keyword(word);
    if (named != nullptr && named->of_entity != nullptr) {
      parts.push_back(named->of_entity);
      continue;
    }
    result.type = &schema_.unknown_shape();
    result.label = printable(word, 200);
    result.trusted = false;
    // The header may hold records of the writer's own, whose keywords start with "!".
    if (text_.instance || !word.starts_with('!'))
      result.problem = fmt::format("unknown entity {}: schema {} does not define it", result.label,
                                   schema_.root()->name.text);
    return result;
  }
  result.type = &schema_.shape_of(parts);
  result.label = result.type->name;
  result.problem = result.type->illegal;
  if (complex) {
    map_parts(result, parts);
  } else {
    result.parts = {result.label};
    result.counts = {result.type->slots};
    for (std::uint32_t slot = 0; slot < result.type->slots; ++slot) result.slots.push_back(slot);
  }
  if (result.type->fault != nullptr) {
    result.problem_kind = finding_kind::not_evaluated;
    result.problem =
        fmt::format("its entity has a fault in the schema: {}", schema_.describe(*result.type->fault));
    result.trusted = false;
  } else if (result.problem.empty() && !std::is_sorted(words.begin(), words.end())) {
    result.problem_kind = finding_kind::syntax;
    result.problem = "the parts of a complex instance must be in alphabetical order";
  }
  return result;
}

}  // namespace grp::express
