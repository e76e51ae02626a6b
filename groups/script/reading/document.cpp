#include "groups/script/reading/document.hpp"

#include <sstream>

#include <fmt/core.h>
#include <pugixml.hpp>

#include "groups/script/files/text_file.hpp"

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

element parse_document(const std::string& text, const std::string& file) {
  converter reader{text, file};
  if (auto end = end_of_utf8(text); end < text.size())
    throw script_error{reader.place(static_cast<std::ptrdiff_t>(end)) +
                       ": this is not UTF-8; save the file as UTF-8"};
  pugi::xml_document document;
  auto parsed = document.load_buffer(text.data(), text.size(), pugi::parse_default | pugi::parse_ws_pcdata,
                                     pugi::encoding_utf8);
  if (!parsed)
    throw script_error{reader.place(parsed.offset) + ": not well-formed XML: " + parsed.description()};
  auto root = document.document_element();
  if (auto second = root.next_sibling())
    throw script_error{reader.place(second.offset_debug()) + ": a file has only one outermost element"};
  return reader.convert(root, 0);
}

}  // namespace grp::script
