// A cluster's folder holds cluster.toml and, in credentials/, authority.pem, client.pem and node-NAME.pem.

#include "groups/cluster/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <set>

#include <fmt/core.h>

#include "groups/cluster/addresses.hpp"
#include "groups/cluster/names.hpp"
#include "groups/link/principal.hpp"

namespace grp {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_file_size = std::size_t{4} << 20;
constexpr const char* first_client = "operator";
constexpr mode_t owner_only = 0600;

[[noreturn]] void fail(const char* action, const fs::path& file, int code = errno) {
  throw cluster_error{fmt::format("cannot {} {}: {}", action, file.string(), std::strerror(code))};
}

fs::path authority_file(const cluster& grid) { return grid.credentials_folder / "authority.pem"; }

fs::path client_file(const cluster& grid) { return grid.credentials_folder / "client.pem"; }

fs::path node_file(const cluster& grid, std::string_view name) {
  return grid.credentials_folder / fmt::format("node-{}.pem", name);
}

bool is_present(const fs::path& file) {
  std::error_code unknown;
  return fs::exists(fs::symlink_status(file, unknown));
}

/// Replaces the file in one step, so that a failure leaves the old one.
void write_file(const fs::path& file, std::string_view text, mode_t mode) {
  std::error_code error;
  if (file.has_parent_path() && fs::create_directories(file.parent_path(), error) && mode == owner_only)
    fs::permissions(file.parent_path(), fs::perms::owner_all, error);
  if (error) fail("make", file.parent_path(), error.value());
  auto draft = fmt::format("{}.{}", file.string(), getpid());
  int descriptor = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor < 0) fail("write", file);
  errno = ENOSPC;
  bool written = write(descriptor, text.data(), text.size()) == static_cast<ssize_t>(text.size());
  if (close(descriptor) == 0 && written && rename(draft.c_str(), file.c_str()) == 0) return;
  int code = errno;
  unlink(draft.c_str());
  fail("write", file, code);
}

void write_cluster_file(const cluster& grid) { write_file(grid.file, grid.text, 0644); }

void require_absent(const std::vector<fs::path>& files, overwrite replace) {
  for (const auto& file : files) {
    if (replace == overwrite::no && is_present(file))
      throw cluster_error{file.string() + " exists; --force replaces it"};
  }
}

std::string read_secret(const fs::path& file) {
  std::error_code unknown;
  auto status = fs::status(file, unknown);
  if (status.type() == fs::file_type::not_found) {
    throw cluster_error{file.string() +
                        " is missing; `cluster credentials` makes it where the cluster's authority is"};
  }
  auto text = detail::read_file(file);
  if ((status.permissions() & fs::perms::others_read) != fs::perms::none)
    throw cluster_error{fmt::format("every user can read the key in {0}; run chmod 600 {0}", file.string())};
  return text;
}

std::vector<std::string> split_pem(std::string_view text, std::size_t count, const std::string& origin) {
  std::vector<std::string> blocks;
  for (auto first = text.find("-----BEGIN"); first != std::string_view::npos;) {
    auto next = text.find("-----BEGIN", first + 1);
    blocks.emplace_back(text.substr(first, next - first));
    first = next;
  }
  if (blocks.size() != count) throw cluster_error{origin + " does not hold the credentials of a cluster"};
  return blocks;
}

authority load_authority(const cluster& grid) {
  auto file = authority_file(grid);
  if (!is_present(file))
    throw cluster_error{file.string() + " is missing; only the cluster's authority can issue credentials"};
  auto blocks = split_pem(read_secret(file), 2, file);
  return {blocks[0], blocks[1]};
}

std::vector<fs::path> credential_files(const cluster& grid) {
  std::vector<fs::path> files{authority_file(grid), client_file(grid)};
  for (const auto& x : grid.nodes) files.push_back(node_file(grid, x.name));
  return files;
}

std::vector<fs::path> issue(const cluster& grid, const authority& issuer, overwrite replace) {
  std::vector<fs::path> made;
  auto save = [&](const fs::path& file, const std::string& text) {
    if (replace == overwrite::no && is_present(file)) return;
    write_file(file, text, owner_only);
    made.push_back(file);
  };
  save(authority_file(grid), issuer.certificate + issuer.private_key);
  save(client_file(grid), detail::to_text(issuer.issue(first_client, role::operator_client)));
  for (const auto& x : grid.nodes) save(node_file(grid, x.name), detail::to_text(issuer.issue(x.name)));
  return made;
}

std::string draft_cluster_file(std::span<const std::string> nodes) {
  std::string text =
      "# A node may also have a site, a domain, threads = 8, memory = \"16GiB\" and ssh = \"user@host\".\n";
  std::set<std::string> names;
  std::set<std::pair<std::string, std::uint16_t>> taken;
  for (const auto& given : nodes) {
    auto refuse = [&](const std::string& reason) {
      throw cluster_error{fmt::format("node '{}': {}", given, reason)};
    };
    auto sign = given.find('=');
    auto name = given.substr(0, sign);
    auto address = sign == std::string::npos ? std::nullopt : detail::split_address(given.substr(sign + 1));
    if (!address) refuse("expected NAME=HOST or NAME=HOST:PORT, with a host's name or IPv4 address");
    if (!detail::is_valid_name(name)) refuse(std::string{"a name must have "} + detail::name_rule);
    if (!names.insert(name).second || name == detail::client_node_name) refuse("that name is taken");
    auto port = address->port.value_or(default_node_port);
    while (!taken.emplace(address->host, port).second) {
      if (address->port) refuse("another node has that address and port");
      port += 10;  // The port just above the default is that of multicast.
    }
    text += fmt::format("\n[[node]]\nname = \"{}\"\naddress = \"{}:{}\"\n", name, address->host, port);
  }
  return text;
}

}  // namespace

std::string detail::read_file(const fs::path& file) {
  std::ifstream in{file, std::ios::binary};
  std::string text;
  for (char block[4096]; in.read(block, sizeof block), in.gcount() > 0;) {
    text.append(block, in.gcount());
    if (text.size() > max_file_size) fail("read", file, EFBIG);
  }
  if (!in.eof()) fail("read", file);
  return text;
}

std::string detail::to_text(const credentials& x) {
  return x.authority_certificate + x.certificate + x.private_key;
}

credentials detail::parse_credentials(std::string_view text, const std::string& origin) {
  auto blocks = split_pem(text, 3, origin);
  credentials result{blocks[0], blocks[1], blocks[2]};
  if (auto flaw = flaw_in(result); !flaw.empty())
    throw cluster_error{fmt::format("the credentials in {} are not usable: {}", origin, flaw)};
  return result;
}

credentials read_credentials(const fs::path& file) {
  return detail::parse_credentials(read_secret(file), file);
}

credentials cluster::client_credentials() const {
  if (identity) return *identity;
  return read_credentials(client_file(*this));
}

credentials cluster::node_credentials(std::string_view name) const {
  if (identity) return *identity;
  return read_credentials(node_file(*this, node(name).name));
}

cluster init_cluster(const fs::path& folder, std::span<const std::string> nodes, overwrite replace) {
  auto grid = cluster::parse(draft_cluster_file(nodes), folder / detail::cluster_file_name);
  require_absent({grid.file}, replace);
  require_absent(credential_files(grid), replace);
  write_cluster_file(grid);
  issue(grid, authority::generate(), overwrite::yes);
  return grid;
}

std::vector<fs::path> issue_missing_credentials(const cluster& grid) {
  auto files = credential_files(grid);
  bool is_new = std::none_of(files.begin(), files.end(), is_present);
  return issue(grid, is_new ? authority::generate() : load_authority(grid), overwrite::no);
}

void add_client(const cluster& grid, const std::string& name, const fs::path& folder, overwrite replace) {
  if (!detail::is_valid_name(name)) throw cluster_error{std::string{"a name must have "} + detail::name_rule};
  auto issuer = load_authority(grid);
  auto copy = cluster::parse(grid.text, folder / detail::cluster_file_name);
  if (is_present(authority_file(copy))) {
    throw cluster_error{
        copy.credentials_folder.string() +
        " holds an authority; a client needs a folder of its own, and a relative 'credentials'"};
  }
  require_absent({copy.file, client_file(copy)}, replace);
  write_cluster_file(copy);
  write_file(client_file(copy), detail::to_text(issuer.issue(name, role::client)), owner_only);
}

}  // namespace grp
