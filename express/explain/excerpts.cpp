#include "express/explain/excerpts.hpp"

#include <absl/container/flat_hash_map.h>

#include <charconv>
#include <numeric>

#include "express/support/text.hpp"

namespace grp::express {
namespace {

/// The source's padding lets a stride start anywhere in the text.
constexpr std::size_t stride = source::padding / 2;
constexpr std::size_t largest_page = std::size_t{2} << 20;
constexpr std::size_t longest_plain_line = 1000;

/// Whether a line starts after this byte. Without branches, so that a stride is a few vector operations.
int ends_line(const char* p) { return int{p[0] == '\n'} | (int{p[0] == '\r'} & int{p[1] != '\n'}); }

std::uint8_t line_ends_in_stride(const char* p) {
  std::uint8_t count = 0;
  for (std::size_t i = 0; i < stride; ++i) count += static_cast<std::uint8_t>(ends_line(p + i));
  return count;
}

/// Finds where lines start. They must be asked for in rising order.
class line_finder {
 public:
  line_finder(const source& file, std::span<const landmark> landmarks)
      : file_(file), text_(file.text()), landmarks_(landmarks) {}

  std::string_view from_line(std::uint64_t line) {
    const auto later = std::partition_point(landmarks_.begin(), landmarks_.end(),
                                            [&](const landmark& each) { return each.line < line; });
    if (later != landmarks_.begin() && later[-1].offset > offset_) {
      offset_ = later[-1].offset;
      line_ = later[-1].line;
    }
    if (offset_ > evicted_ + 2 * largest_page) {
      file_.evict(text_.substr(evicted_, offset_ - evicted_));
      evicted_ = offset_ - largest_page;  // Reading on may map this much before it again.
    }
    for (; offset_ < text_.size() && line_ + line_ends_in_stride(&text_[offset_]) < line; offset_ += stride)
      line_ += line_ends_in_stride(&text_[offset_]);
    for (; offset_ < text_.size() && line_ < line; ++offset_) line_ += ends_line(&text_[offset_]);
    return text_.substr(std::min(offset_, text_.size()));
  }

 private:
  const source& file_;
  std::string_view text_;
  std::span<const landmark> landmarks_;
  std::size_t evicted_ = 0;
  std::size_t offset_ = 0;
  std::uint64_t line_ = 1;
};

/// The name in `#name =`.
std::optional<std::uint64_t> name_defined_by(std::string_view text) {
  std::uint64_t name = 0;
  if (!text.starts_with('#')) return std::nullopt;
  const auto [after, error] = std::from_chars(text.data() + 1, text.data() + text.size(), name);
  const char* sign = std::find_if_not(after, text.data() + text.size(), is_space);
  return error == std::errc() && *sign == '=' ? std::optional(name) : std::nullopt;
}

std::string_view if_short_line(std::string_view text) {
  const std::string_view line = text.substr(0, text.substr(0, longest_plain_line).find_first_of("\r\n"));
  return line.size() < longest_plain_line ? line : std::string_view();
}

std::string excerpt(std::string_view record, std::size_t limit) {
  record = record.substr(0, 4 * limit + 4);
  while (!record.empty() && is_space(record[0])) record.remove_prefix(1);
  bool in_string = false;
  for (std::size_t i = 0; i < record.size(); ++i) {
    in_string = in_string != (record[i] == '\'');
    if (record[i] == ';' && !in_string) return printable(record.substr(0, i + 1), limit);
    if (is_line_break(record[i]) && name_defined_by(record.substr(i + 1)))  // Its end is missing.
      return printable(record.substr(0, record.find_last_not_of("\r\n", i) + 1), limit);
  }
  return printable(record, limit);
}

}  // namespace

std::vector<std::string> excerpts(const source& file, const model& population,
                                  std::span<const wanted_record> wanted, std::size_t limit) {
  std::vector<std::size_t> order(wanted.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return wanted[a].line < wanted[b].line; });
  std::vector<std::string> result(wanted.size());
  line_finder lines(file, population.landmarks());
  for (std::size_t first = 0, last = 0; first < order.size(); first = last) {
    const std::uint64_t line = wanted[order[first]].line;
    while (last < order.size() && wanted[order[last]].line == line) ++last;
    if (line == 0) continue;
    const std::string_view text = lines.from_line(line);
    const std::optional<std::uint64_t> leading = name_defined_by(text);
    // A line may hold any number of records, and is searched only once.
    absl::flat_hash_map<std::uint64_t, std::string_view> inside;
    const std::span<const std::size_t> same_line = std::span(order).subspan(first, last - first);
    for (const std::size_t i : same_line)
      if (const auto name = wanted[i].instance; name && name != leading) inside.try_emplace(*name);
    for (std::size_t at = 0, missing = inside.size();
         missing > 0 && at < text.size() && !is_line_break(text[at]); ++at) {
      const std::optional<std::uint64_t> name =
          text[at] == '#' ? name_defined_by(text.substr(at)) : std::nullopt;
      if (const auto entry = name ? inside.find(*name) : inside.end();
          entry != inside.end() && entry->second.empty()) {
        entry->second = text.substr(at);
        --missing;
      }
    }
    for (const std::size_t i : same_line) {
      const std::optional<std::uint64_t> name = wanted[i].instance;
      const std::string_view record = !name ? std::string_view() : name == leading ? text : inside[*name];
      result[i] = excerpt(record.empty() ? if_short_line(text) : record, limit);
    }
  }
  return result;
}

}  // namespace grp::express
