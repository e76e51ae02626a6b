// Reads a cluster file, and finds its mistakes.

#include <charconv>
#include <cmath>

#include <fmt/format.h>
#include <toml++/toml.h>

#include "groups/cluster/addresses.hpp"
#include "groups/cluster/files.hpp"
#include "groups/cluster/names.hpp"
#include "groups/cluster/topology.hpp"
#include "grp/groups/cluster.hpp"

namespace grp {
namespace {

constexpr std::size_t max_nodes = 1024;
constexpr std::int64_t max_threads = 1024;
constexpr std::uint64_t default_cache = std::uint64_t{512} << 20;
constexpr const char* default_site = "main";

/// A mistake whose file is not named yet.
struct mistake {
  toml::source_index line;
  std::string text;
};

[[noreturn]] void refuse(const toml::node& at, std::string text) {
  throw mistake{std::max<toml::source_index>(at.source().begin.line, 1), std::move(text)};
}

template <class Entry>
const Entry* find_entry(const std::vector<Entry>& entries, std::string_view name) {
  auto found = std::find_if(entries.begin(), entries.end(), [&](const Entry& x) { return x.name == name; });
  return found != entries.end() ? &*found : nullptr;
}

template <class Entry>
std::string lack_of(const char* kind, const std::vector<Entry>& entries, std::string_view name) {
  std::vector<std::string_view> names;
  names.reserve(entries.size());
  for (const auto& x : entries) names.emplace_back(x.name);
  auto known =
      names.empty() ? "none is defined" : fmt::format("the {}s are {}", kind, fmt::join(names, ", "));
  return fmt::format("there is no {} named '{}'; {}", kind, name, known);
}

template <class Entry>
const Entry& get_entry(const cluster& grid, const char* kind, const std::vector<Entry>& entries,
                       std::string_view name) {
  if (const auto* found = find_entry(entries, name)) return *found;
  throw cluster_error{grid.file.string() + ": " + lack_of(kind, entries, name)};
}

/// Reads "512MiB", "1.5 GB" or "4g". As with systemd, a unit without "B" counts in powers of 1024.
std::optional<std::uint64_t> parse_size(std::string written) {
  for (auto& c : written) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  std::string_view text = written;
  double number = 0;
  auto [rest, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  std::string_view unit{rest, text.end()};
  if (unit.starts_with(' ')) unit.remove_prefix(1);
  auto power = unit.empty() ? std::string_view::npos : std::string_view{"KMGT"}.find(unit[0]);
  if (error != std::errc{} || power == std::string_view::npos) return {};
  unit.remove_prefix(1);
  if (!unit.empty() && unit != "B" && unit != "IB") return {};
  number *= std::pow(unit == "B" ? 1000 : 1024, power + 1);
  return number >= 0 && number < 1e18 ? std::optional{static_cast<std::uint64_t>(number)} : std::nullopt;
}

/// One table, with only the given keys.
class section {
 public:
  section(const toml::table& table, std::initializer_list<std::string_view> keys) : table_(table) {
    for (const auto& [key, value] : table) {
      if (std::find(keys.begin(), keys.end(), key.str()) != keys.end()) continue;
      // TOML counts a key that is added at the end of a file to the last table.
      bool is_misplaced = key == "credentials" || key == "client_site";
      throw mistake{key.source().begin.line,
                    is_misplaced ? fmt::format("'{}' must stand above the first table", key.str())
                                 : fmt::format("unknown key '{}'; the keys here are {}", key.str(),
                                               fmt::join(keys, ", "))};
    }
  }

  bool has(std::string_view key) const { return table_.contains(key); }

  [[noreturn]] void refuse(std::string_view key, std::string text) const {
    grp::refuse(has(key) ? *table_.get(key) : table_, std::move(text));
  }

  std::string text(std::string_view key, std::optional<std::string> fallback = {}) const {
    if (!has(key) && fallback) return *fallback;
    if (!has(key)) refuse(key, fmt::format("'{}' is missing", key));
    auto value = table_[key].value_exact<std::string>();
    if (!value || value->empty()) refuse(key, fmt::format("'{}' must be a string that is not empty", key));
    return *value;
  }

  std::vector<std::string> texts(std::string_view key) const {
    std::vector<std::string> result;
    if (!has(key)) return result;
    const auto* items = table_[key].as_array();
    if (items == nullptr || !(items->empty() || items->is_homogeneous<std::string>()))
      refuse(key, fmt::format("'{}' must be a list of strings", key));
    for (const auto& item : *items) result.push_back(item.as_string()->get());
    return result;
  }

  unsigned count(std::string_view key, std::int64_t most) const {
    auto value = table_[key].value_exact<std::int64_t>().value_or(0);
    if (has(key) && (value < 1 || value > most))
      refuse(key, fmt::format("'{}' must be a number from 1 to {}, without quotes", key, most));
    return static_cast<unsigned>(value);
  }

  std::uint64_t size(std::string_view key, std::uint64_t fallback) const {
    if (!has(key)) return fallback;
    if (table_[key].value_exact<std::int64_t>() == 0) return 0;
    auto value = parse_size(table_[key].value_or(std::string{}));
    if (!value) refuse(key, fmt::format(R"('{}' must be 0 or a size such as "512MiB" or "8GB")", key));
    return *value;
  }

  /// The tables written as `[[key]]`.
  std::vector<section> sections(std::string_view key, std::initializer_list<std::string_view> keys) const {
    std::vector<section> result;
    if (!has(key)) return result;
    if (!table_[key].is_array_of_tables()) refuse(key, fmt::format("write each {0} under [[{0}]]", key));
    for (const auto& item : *table_[key].as_array()) result.emplace_back(*item.as_table(), keys);
    return result;
  }

  /// The name of a new entry.
  template <class Entry>
  std::string name(const char* kind, const std::vector<Entry>& earlier) const {
    auto result = text("name");
    if (!detail::is_valid_name(result)) refuse("name", fmt::format("a name must have {}", detail::name_rule));
    if (find_entry(earlier, result)) refuse("name", fmt::format("two {}s are named '{}'", kind, result));
    return result;
  }

  /// Checks that `name`, which stands at `key`, is defined.
  template <class Entry>
  std::string defined(std::string_view key, const char* kind, const std::vector<Entry>& entries,
                      std::string name) const {
    if (!find_entry(entries, name)) refuse(key, lack_of(kind, entries, name));
    return name;
  }

 private:
  const toml::table& table_;
};

site_entry read_site(const section& x, const cluster& grid) {
  auto transport = multicast::parse_transport(x.text("transport", "auto"));
  if (!transport) x.refuse("transport", "the transport must be auto, udp, tcp or fabric");
  return {x.name("site", grid.sites), *transport, x.texts("gateways"), {}, x.texts("ssh_options")};
}

node_entry read_node(const section& x, const cluster& grid) {
  node_entry result{x.name("node", grid.nodes), {}};
  if (result.name == detail::client_node_name) x.refuse("name", "the name 'local' stands for the client");
  auto address = detail::split_address(x.text("address"));
  if (!address) x.refuse("address", "an address is HOST or HOST:PORT, with a host's name or IPv4 address");
  result.host = address->host;
  result.port = address->port.value_or(default_node_port);
  for (const auto& other : grid.nodes) {
    if (other.host == result.host && other.port == result.port)
      x.refuse("address", fmt::format("node {} has this address and port too", other.name));
  }
  auto only_site = grid.sites.size() == 1 ? std::optional{grid.sites[0].name} : std::nullopt;
  result.site = x.defined("site", "site", grid.sites, x.text("site", only_site));
  if (x.has("domain")) result.domain = x.defined("domain", "domain", grid.domains, x.text("domain"));
  result.threads = x.count("threads", max_threads);
  result.memory_limit = x.size("memory", 0);
  auto room = result.memory_limit > 0 ? result.memory_limit : UINT64_MAX;
  result.cache_limit = x.size("cache", std::min(default_cache, room / 4));
  if (result.cache_limit >= room) x.refuse("cache", "the cache must be smaller than the memory limit");
  result.ssh = x.text("ssh", "");
  if (result.ssh.starts_with('-')) x.refuse("ssh", "'ssh' is a destination, such as user@host");
  return result;
}

void read_link(const section& x, cluster& grid) {
  auto ends = x.texts("between");
  if (ends.size() != 2 || ends[0] == ends[1]) x.refuse("between", "'between' must name two different sites");
  for (const auto& end : ends) x.defined("between", "site", grid.sites, end);
  for (auto& site : grid.sites) {
    if (site.name == ends[0] || site.name == ends[1]) site.neighbours.push_back(ends[site.name == ends[0]]);
  }
}

void check_site(const section& x, const site_entry& site, const cluster& grid) {
  if (detail::nodes_of(grid, site.name).empty())
    x.refuse("name", fmt::format("site '{}' has no nodes", site.name));
  for (const auto& name : site.gateways) {
    if (grid.node(x.defined("gateways", "node", grid.nodes, name)).site != site.name)
      x.refuse("gateways", fmt::format("node '{}' is not at site '{}'", name, site.name));
  }
}

void read(const toml::table& document, cluster& grid) {
  section top{document, {"credentials", "client_site", "ssh", "site", "link", "domain", "node"}};
  grid.credentials_folder = grid.file.parent_path() / top.text("credentials", "credentials");
  if (top.has("ssh")) grid.ssh_command = top.texts("ssh");
  if (grid.ssh_command.empty()) top.refuse("ssh", "'ssh' must begin with a program");

  auto sites = top.sections("site", {"name", "transport", "gateways", "ssh_options"});
  for (const auto& x : sites) grid.sites.push_back(read_site(x, grid));
  if (sites.empty()) grid.sites.push_back({default_site});
  if (top.has("client_site"))
    grid.client_site = top.defined("client_site", "site", grid.sites, top.text("client_site"));
  for (const auto& x : top.sections("domain", {"name", "program", "arguments"})) {
    grid.domains.push_back({x.name("domain", grid.domains), x.text("program", ""), x.texts("arguments")});
  }
  auto nodes =
      top.sections("node", {"name", "address", "site", "domain", "threads", "memory", "cache", "ssh"});
  if (nodes.empty()) top.refuse("node", "a cluster needs at least one [[node]]");
  if (nodes.size() > max_nodes) top.refuse("node", fmt::format("a cluster has at most {} nodes", max_nodes));
  for (const auto& x : nodes) grid.nodes.push_back(read_node(x, grid));
  for (const auto& x : top.sections("link", {"between"})) read_link(x, grid);

  auto reached = detail::parents_from(grid, grid.sites[0].name);
  for (std::size_t i = 0; i < sites.size(); ++i) {
    check_site(sites[i], grid.sites[i], grid);
    if (reached.contains(grid.sites[i].name)) continue;
    sites[i].refuse("name", fmt::format("no link reaches site '{}' from site '{}'; add a [[link]]",
                                        grid.sites[i].name, grid.sites[0].name));
  }
}

}  // namespace

cluster cluster::load(const std::filesystem::path& file) {
  std::error_code unknown;
  auto meant = std::filesystem::is_directory(file, unknown) ? file / detail::cluster_file_name : file;
  return parse(detail::read_file(meant), meant);
}

cluster cluster::parse(std::string text, const std::filesystem::path& file) {
  cluster result;
  result.file = file;
  result.text = std::move(text);
  auto located = [&](toml::source_index line, std::string_view reason) {
    return cluster_error{fmt::format("{}:{}: {}", file.string(), line, reason)};
  };
  try {
    read(toml::parse(result.text), result);
  } catch (const toml::parse_error& error) {
    auto reason = error.description();
    bool is_encoding = reason.find("utf-8") != std::string_view::npos;
    throw located(error.source().begin.line,
                  is_encoding ? "this is not UTF-8 text; save the file as UTF-8" : reason);
  } catch (const mistake& error) {
    throw located(error.line, error.text);
  }
  return result;
}

const node_entry& cluster::node(std::string_view name) const { return get_entry(*this, "node", nodes, name); }

const site_entry& cluster::site(std::string_view name) const { return get_entry(*this, "site", sites, name); }

const domain_entry& cluster::domain(std::string_view name) const {
  return get_entry(*this, "domain", domains, name);
}

}  // namespace grp
