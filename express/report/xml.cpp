#include "express/report/formats.hpp"

namespace grp::express {

std::string escape_xml(std::string_view text) {
  std::string escaped;
  escaped.reserve(text.size());
  for (const char c : text) {
    switch (c) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      case '\xBE':
      case '\xBF':
        escaped += escaped.ends_with("\xEF\xBF") ? '\xBD' : c;
        break;  // XML has no U+FFFE or U+FFFF.
      default: escaped += static_cast<unsigned char>(c) < ' ' && c != '\n' ? ' ' : c;
    }
  }
  return escaped;
}

}  // namespace grp::express
