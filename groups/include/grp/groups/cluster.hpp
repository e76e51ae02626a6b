#pragma once

// The cluster file, and the credentials beside it. docs/clusters.md describes both.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "grp/groups/credentials.hpp"
#include "grp/multicast/transport.hpp"

namespace grp {

/// A mistake in a cluster's files, or a failure to read, write or act on them. The functions in this
/// header throw it. For a mistake in the cluster file, the text begins with `FILE:LINE: `.
class cluster_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline constexpr std::uint16_t default_node_port = 7470;

struct node_entry {
  std::string name;
  /// An IPv4 address, or a name that resolves to one.
  std::string host;
  std::uint16_t port = default_node_port;
  std::string site = {};
  /// Empty for none.
  std::string domain = {};
  /// 0 for all its cores.
  unsigned threads = 0;
  /// In bytes; 0 for no limit.
  std::uint64_t memory_limit = 0;
  std::uint64_t cache_limit = 0;
  /// The destination for ssh; empty for the host.
  std::string ssh = {};
};

/// Nodes that all reach each other, on a fast network.
struct site_entry {
  std::string name;
  multicast::transport transport = multicast::transport::automatic;
  /// The only nodes that can use the site's links, best first. If empty, all can.
  std::vector<std::string> gateways = {};
  /// The sites to which it has a link.
  std::vector<std::string> neighbours = {};
  std::vector<std::string> ssh_options = {};
};

/// A class of machines.
struct domain_entry {
  std::string name;
  /// Empty for the path of the program that starts the nodes.
  std::string program = {};
  /// Added to the command line of each node.
  std::vector<std::string> arguments = {};
};

/// What a cluster file says. Every name in it is defined, and links connect all its sites.
struct cluster {
  std::filesystem::path file;
  std::string text;
  std::filesystem::path credentials_folder;
  /// Where the client is. If empty, the site with a node on one of its networks, or else the first.
  std::string client_site;
  std::vector<std::string> ssh_command{"ssh"};
  std::vector<site_entry> sites;
  std::vector<domain_entry> domains;
  std::vector<node_entry> nodes;
  /// If set, this process uses these credentials instead of a file's.
  std::optional<credentials> identity;

  /// A folder stands for its cluster.toml.
  static cluster load(const std::filesystem::path& file);

  /// `file` names the text in errors, and anchors its relative paths.
  static cluster parse(std::string text, const std::filesystem::path& file);

  // Each throws if there is none of that name.
  const node_entry& node(std::string_view name) const;
  const site_entry& site(std::string_view name) const;
  const domain_entry& domain(std::string_view name) const;

  credentials client_credentials() const;
  credentials node_credentials(std::string_view name) const;
};

/// Reads the file of a node or a client, which other users must not be able to read. Damaged or expired
/// credentials are refused.
credentials read_credentials(const std::filesystem::path& file);

/// Where a job runs, besides in its own process. At most one of the first three is set.
struct placement {
  /// This many copies of the program, linked on loopback.
  std::size_t local_nodes = 0;
  /// The running nodes of this cluster.
  std::filesystem::path cluster_file = {};
  /// A node on each other host of the Slurm allocation, for as long as the job lasts.
  bool slurm = false;
  /// If not empty, only the cluster's nodes of this domain work.
  std::string domain = {};

  bool is_alone() const { return local_nodes == 0 && cluster_file.empty() && !slurm; }
};

enum class overwrite : bool { no, yes };

/// Writes FOLDER/cluster.toml, with an authority and the credentials of the nodes and of a first client,
/// which may also stop the nodes. Each node is given as `NAME=HOST` or `NAME=HOST:PORT`.
cluster init_cluster(const std::filesystem::path& folder, std::span<const std::string> nodes,
                     overwrite replace = overwrite::no);

/// Makes whichever credentials a written or edited cluster file lacks, and returns their files.
std::vector<std::filesystem::path> issue_missing_credentials(const cluster& grid);

/// Writes a copy of the cluster file into `folder`, with the credentials of a new client and no others.
void add_client(const cluster& grid, const std::string& name, const std::filesystem::path& folder,
                overwrite replace = overwrite::no);

}  // namespace grp
