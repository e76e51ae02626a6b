#include "groups/script/files/text_file.hpp"

#include <iconv.h>

#include <cstring>
#include <fstream>

#include <fmt/core.h>

namespace grp::script {
namespace {

struct conversion {
  std::string text;
  /// The bytes from the first that is not of the encoding.
  std::size_t unread;
};

conversion to_utf8(std::string_view bytes, const char* encoding) {
  auto* converter = iconv_open("UTF-8", encoding);
  if (converter == reinterpret_cast<iconv_t>(-1))
    throw std::runtime_error{fmt::format("the C library cannot decode {}", encoding)};
  conversion result{std::string(bytes.size() * 3 / 2, '\0'), bytes.size()};
  auto* in = const_cast<char*>(bytes.data());
  auto* out = result.text.data();
  auto room = result.text.size();
  iconv(converter, &in, &result.unread, &out, &room);
  iconv_close(converter);
  result.text.resize(result.text.size() - room);
  return result;
}

void unify_line_ends(std::string& text) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\r' || text[i + 1] != '\n') text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
}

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
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    auto decoded = to_utf8(text, "UTF-16");
    if (decoded.unread > 0) throw failure("its UTF-16 is damaged");
    text = std::move(decoded.text);
  }
  if (text.find('\0') != std::string::npos) throw failure("it is not text; save it as UTF-8");
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  unify_line_ends(text);
  return text;
}

std::size_t end_of_utf8(std::string_view text) { return text.size() - to_utf8(text, "UTF-8").unread; }

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

}  // namespace grp::script
