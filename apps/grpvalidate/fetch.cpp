// The only code of the program that downloads anything.

#include <curl/curl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <iostream>

#include "apps/grpvalidate/commands.hpp"
#include "apps/grpvalidate/output.hpp"
#include "express/support/sha256.hpp"
#include "express/support/shared_library.hpp"
#include "express/support/text.hpp"

#define CURL_CALL(function) GRP_IMPORT(libcurl(), curl_##function)
#include "express/support/contains.hpp"

namespace grp::cli {
namespace {

namespace fs = std::filesystem;
using express::published_schema;

constexpr const char* default_site = "https://raw.githubusercontent.com";
constexpr std::size_t max_download = std::size_t{32} << 20;
constexpr long patience_seconds = 20;

/// No other file would come from that place either.
struct unreachable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

const express::shared_library& libcurl() {
  static const express::shared_library loaded("libcurl.so.4");
  return loaded;
}

std::size_t receive(char* bytes, std::size_t, std::size_t count, void* into) {
  return static_cast<std::string*>(into)->append(bytes, count).size() <= max_download ? count : 0;
}

/// Nothing if the server has no such file. libcurl itself follows https_proxy, http_proxy and no_proxy.
std::optional<std::string> download(const std::string& url) {
  const std::unique_ptr<CURL, void (*)(CURL*)> request(CURL_CALL(easy_init)(), CURL_CALL(easy_cleanup));
  const auto set = [&](CURLoption option, auto setting) {
    CURL_CALL(easy_setopt)(request.get(), option, setting);
  };
  std::string body;
  std::array<char, CURL_ERROR_SIZE> problem{};
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_REDIR_PROTOCOLS_STR, "http,https");
  set(CURLOPT_FOLLOWLOCATION, 1L);
  set(CURLOPT_MAXREDIRS, 5L);
  set(CURLOPT_FAILONERROR, 1L);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, patience_seconds);
  set(CURLOPT_LOW_SPEED_LIMIT, 1000L);
  set(CURLOPT_LOW_SPEED_TIME, patience_seconds);
  set(CURLOPT_ACCEPT_ENCODING, "");
  set(CURLOPT_USERAGENT, "grpvalidate/" GRP_VERSION);
  set(CURLOPT_WRITEFUNCTION, &receive);
  set(CURLOPT_WRITEDATA, &body);
  set(CURLOPT_ERRORBUFFER, problem.data());
  // A proxy that opens TLS needs its own authority trusted.
  for (const char* variable : {"SSL_CERT_FILE", "CURL_CA_BUNDLE"})
    if (const char* file = std::getenv(variable)) set(CURLOPT_CAINFO, file);
  const CURLcode result = CURL_CALL(easy_perform)(request.get());
  long status = 0;
  CURL_CALL(easy_getinfo)(request.get(), CURLINFO_RESPONSE_CODE, &status);
  if (result == CURLE_OK) return body;
  if (status == 404 || result == CURLE_FILE_COULDNT_READ_FILE) return std::nullopt;
  if (body.size() > max_download)
    throw std::runtime_error(fmt::format("it is past the limit of {} MiB", max_download >> 20));
  const std::string reason = problem[0] != 0 ? problem.data() : CURL_CALL(easy_strerror)(result);
  if (status != 0) throw std::runtime_error(reason);
  throw unreachable(reason +
                    ". On a closed network, set https_proxy, or give --mirror or GRPVALIDATE_MIRROR");
}

std::optional<std::string> read_from(const std::string& place) {
  if (place.find("://") != std::string::npos) return download(place);
  if (std::error_code absent; !fs::exists(place, absent)) return std::nullopt;
  return std::string(express::source::open(place).text());
}

/// The site for messages, without any password in it.
std::string site_of(const std::string& mirror) {
  const std::size_t host = mirror.find("://");
  const std::size_t at = host == std::string::npos ? host : mirror.rfind('@', mirror.find('/', host + 3));
  return mirror.empty()            ? default_site
         : at == std::string::npos ? mirror
                                   : mirror.substr(0, host + 3) + mirror.substr(at + 1);
}

/// A mirror holds the files by name, perhaps under schemas/, or under the paths that GitHub has.
std::string published_text(const published_schema& wanted, const std::string& mirror) {
  const std::string site = mirror.empty() ? default_site : mirror;
  if (std::error_code absent; site.find("://") == std::string::npos && !fs::is_directory(site, absent))
    throw unreachable("that is neither a folder nor a URL");
  std::vector<std::string> paths{wanted.origin};
  if (!mirror.empty()) paths = {wanted.file, "schemas/" + wanted.file, wanted.origin};
  std::string problem = "it is not there";
  for (const std::string& path : paths) {
    std::optional<std::string> text =
        read_from(fmt::format("{}{}{}", site, site.ends_with('/') ? "" : "/", path));
    if (!text) continue;
    const std::string hash = express::sha256(*text);
    if (hash == wanted.sha256) return std::move(*text);
    problem = fmt::format("its SHA-256 is {}, but must be {}; nothing was saved", hash, wanted.sha256);
  }
  throw std::runtime_error(problem);
}

/// Returns a line that says what was done.
std::string fetch(const published_schema& wanted, const std::string& mirror) {
  const fs::path cache = express::schema_library::cache_folder();
  if (cache.empty()) throw unreachable("there is no cache, as neither HOME nor XDG_CACHE_HOME is set");
  const fs::path file = cache / wanted.file;
  if (std::error_code absent;
      fs::exists(file, absent) && express::sha256(express::source::open(file).text()) == wanted.sha256)
    return fmt::format("{} is already there\n", file.string());
  const std::string text = published_text(wanted, mirror);
  fs::create_directories(cache);
  output saved(file, {});
  saved.stream() << text;
  saved.commit();
  return fmt::format("fetched {} ({})\n", file.string(), wanted.edition);
}

void report_failure(const published_schema& wanted, const std::string& mirror, const std::exception& error) {
  std::cerr << fmt::format("grpvalidate: cannot fetch {} from {}: {}\n", wanted.file, site_of(mirror),
                           error.what());
}

/// A file's name without its extension, a FILE_SCHEMA name, or what the names of editions start with.
bool is_called(const published_schema& entry, const std::string& name) {
  const std::string wanted = express::upper_case(name);
  const std::string file = express::upper_case(entry.file);
  return file == wanted || file == wanted + ".EXP" || express::contains(entry.names, wanted) ||
         express::contains(entry.nearest_for, wanted) ||
         (file.starts_with(wanted + "E") && express::is_digit(file[wanted.size() + 1]));
}

}  // namespace

void offer_to_fetch(const published_schema& wanted, const fetch_options& options) {
  if (!options.unasked) {
    if (isatty(STDIN_FILENO) == 0 || isatty(STDERR_FILENO) == 0) return;
    std::cerr << fmt::format("The schema {} is missing. Download it from {}? [Y/n] ", wanted.edition,
                             site_of(options.mirror));
    std::string answer;
    if (!std::getline(std::cin, answer) || (!answer.empty() && express::to_upper(answer[0]) != 'Y')) return;
  }
  try {
    std::cerr << fetch(wanted, options.mirror);
  } catch (const std::runtime_error& error) {
    report_failure(wanted, options.mirror, error);
  }
}

exit_status fetch_schemas(const std::vector<std::string>& names, const std::string& mirror) {
  const std::vector<published_schema>& all = express::published_schemas();
  for (const std::string& name : names)
    if (std::ranges::none_of(all, [&](const published_schema& entry) { return is_called(entry, name); }))
      throw std::runtime_error(
          fmt::format("no published schema is called {}; `grpvalidate schemas list` shows them", name));
  exit_status status = exit_status::valid;
  for (const published_schema& entry : all) {
    if (!names.empty() &&
        std::ranges::none_of(names, [&](const std::string& name) { return is_called(entry, name); }))
      continue;
    try {
      std::cout << fetch(entry, mirror) << std::flush;
    } catch (const std::runtime_error& error) {
      report_failure(entry, mirror, error);
      status = exit_status::undecided;
      if (dynamic_cast<const unreachable*>(&error) != nullptr) break;
    }
  }
  return status;
}

}  // namespace grp::cli
