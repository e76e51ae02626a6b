#include "groups/script/reading/document.hpp"

#include <cstring>
#include <fstream>
#include <sstream>

#include <fmt/core.h>
#include <pugixml.hpp>

namespace grp::script {
namespace {

std::string trim_lines(const std::string& text) {
  std::string result;
  std::istringstream lines{text};
  for (std::string line; std::getline(lines, line);) result.append(trim(line)) += '\n';
  return std::string{trim(result)};
}

class converter {
 public:
  converter(const std::string& text, std::string file) : file_(std::move(file)) {
    for (auto at = text.find('\n'); at != std::string::npos; at = text.find('\n', at + 1))
      line_ends_.push_back(static_cast<std::ptrdiff_t>(at));
  }

  std::string place(std::ptrdiff_t offset) const {
    auto lines_before = std::lower_bound(line_ends_.begin(), line_ends_.end(), offset) - line_ends_.begin();
    return fmt::format("{}:{}", file_, lines_before + 1);
  }

  element convert(pugi::xml_node node, std::size_t depth) const {
    element result{node.name(), place(node.offset_debug())};
    if (depth > max_depth) result.refuse(fmt::format("elements nest more than {} deep", max_depth));
    for (auto x : node.attributes()) {
      if (!result.attributes.emplace(x.name(), x.value()).second)
        result.refuse(fmt::format("the parameter {} is given twice", x.name()));
    }
    for (auto child : node.children()) {
      if (child.type() == pugi::node_element) {
        result.children.push_back(convert(child, depth + 1));
      } else {
        result.text += child.value();
      }
    }
    if (!result.text.empty()) result.text = trim_lines(result.text);
    return result;
  }

 private:
  std::string file_;
  std::vector<std::ptrdiff_t> line_ends_;
};

}  // namespace

std::string read_text(const std::filesystem::path& file, std::size_t max_mebibytes) {
  auto failure = [&](const std::string& reason) {
    return std::runtime_error{fmt::format("cannot read {}: {}", file.string(), reason)};
  };
  std::ifstream in{file, std::ios::binary};
  std::string text;
  for (char piece[16384]; in.read(piece, sizeof piece).gcount() > 0;) {
    text.append(piece, in.gcount());
    if (text.size() > max_mebibytes << 20) throw failure(fmt::format("it exceeds {} MiB", max_mebibytes));
  }
  if (!in.eof()) throw failure(std::strerror(errno));
  if (text.find('\0') != std::string::npos) throw failure("it is binary or UTF-16; save it as UTF-8");
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

element parse_document(const std::string& text, const std::string& file) {
  converter reader{text, file};
  pugi::xml_document document;
  auto parsed = document.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!parsed)
    throw script_error{reader.place(parsed.offset) + ": not well-formed XML: " + parsed.description()};
  auto root = document.document_element();
  if (auto second = root.next_sibling())
    throw script_error{reader.place(second.offset_debug()) + ": a file has only one outermost element"};
  return reader.convert(root, 0);
}

}  // namespace grp::script
