#include <gmock/gmock.h>

#include <random>

#include "groups/cluster/topology.hpp"
#include "groups/node/content_cache.hpp"

namespace grp {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

const std::string one_node = "[[node]]\nname = 'n1'\naddress = '10.0.0.1'\n";

std::string mistake_in(const std::string& text) {
  try {
    cluster::parse(text, "f.toml");
    return "none";
  } catch (const cluster_error& error) {
    return error.what();
  }
}

TEST(cluster_file, a_mistake_is_reported_with_its_line) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "1: a cluster needs at least one [[node]]"},
      {one_node + "thread = 2", "4: unknown key 'thread'"},
      {one_node + "client_site = 'main'", "4: 'client_site' must stand above the first table"},
      {one_node + "# M\xFCnchen", "4: this is not UTF-8 text"},
      {"\xFF\xFE" + one_node, "1: this is not UTF-8 text"},
      {one_node + "threads = '2'", "4: 'threads' must be a number"},
      {one_node + "memory = 'lots'", "4: 'memory' must be 0 or a size"},
      {one_node + "memory = '1GB'\ncache = '2GB'", "5: the cache must be smaller"},
      {one_node + "domain = 'gpu'", "4: there is no domain named 'gpu'"},
      {one_node + "ssh = '-oProxyCommand=x'", "4: 'ssh' is a destination"},
      {one_node + "name = 'again'", "4: "},
      {one_node + one_node, "5: two nodes are named 'n1'"},
      {"[[node]]\nname = '../n'\naddress = 'h'", "2: a name must have"},
      {"[[node]]\nname = 'n'\naddress = 'h:70000'", "3: an address is"},
      {"[[node]]\nname = 'n'", "1: 'address' is missing"},
      {"[[site]]\nname = 'a'\ntransport = 'pigeon'\n" + one_node, "3: the transport must be"},
      {"[[site]]\nname = 'a'\n[[site]]\nname = 'b'\n" + one_node +
           "site = 'a'\n[[node]]\nname = 'n2'\naddress = 'h'\nsite = 'b'",
       "4: no link reaches site 'b'"},
  };
  for (const auto& [text, expected] : cases)
    EXPECT_THAT(mistake_in(text), StartsWith("f.toml:" + expected)) << text;
}

TEST(cluster_file, reads_a_file_as_windows_saves_it) {
  auto grid =
      cluster::parse("\xEF\xBB\xBF[[node]]\r\nname = 'n1'\r\naddress = 'h:9'\r\nmemory = '1.5 GiB'\r\n", "f");
  EXPECT_EQ(grid.node("n1").port, 9);
  EXPECT_EQ(grid.node("n1").memory_limit, 3U << 29);
}

TEST(cluster_file, a_size_may_be_in_any_letter_case) {
  for (const auto& [text, size] :
       {std::pair{"2gb", 2'000'000'000U}, {"2g", 2U << 30}, {"64kB", 64'000U}, {"1mib", 1U << 20}})
    EXPECT_EQ(cluster::parse(one_node + "cache = '" + text + "'", "f").nodes[0].cache_limit, size) << text;
}

TEST(cluster_file, the_examples_are_sound) {
  EXPECT_EQ(cluster::load(GRP_SOURCE_DIR "/configs/cluster-one-site.toml").sites.size(), 1U);
  auto grid = cluster::load(GRP_SOURCE_DIR "/configs/cluster-three-sites.toml");
  EXPECT_THAT(grid.site("campus").neighbours, ElementsAre("office", "partner"));
  EXPECT_THAT(grid.domain("workstation").arguments, ElementsAre("--nice"));
}

/// Follows the first gateway of each branch, and lists every node that it meets.
void walk(const cluster& grid, const std::string& home, const std::string& gateway,
          std::multiset<std::string>& met) {
  const auto& here = grid.site(gateway.empty() ? home : grid.node(gateway).site);
  for (const auto& way : detail::branches_below(grid, home, gateway)) {
    const auto& site = grid.node(way.entries.at(0)).site;
    EXPECT_TRUE(site == here.name || std::count(here.neighbours.begin(), here.neighbours.end(), site) > 0);
    std::multiset<std::string> below{way.entries[0]};
    if (!way.site.empty()) walk(grid, home, way.entries[0], below);
    EXPECT_THAT(below, testing::UnorderedElementsAreArray(way.nodes));
    met.merge(below);
  }
}

TEST(cluster_topology, a_job_reaches_each_node_once_and_only_over_links) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 chance{seed};
    std::ostringstream text;
    const unsigned sites = 1 + chance() % 6;
    for (unsigned i = 0; i < sites; ++i) {
      text << "[[site]]\nname = 's" << i << "'\n";
      if (chance() % 3 == 0) text << "gateways = ['s" << i << "n0']\n";
      for (unsigned k = i == 0 ? 0 : 1 + chance() % 2; k > 0; --k)
        text << "[[link]]\nbetween = ['s" << i << "', 's" << chance() % i << "']\n";
      for (unsigned k = 1 + chance() % 3; k-- > 0;)
        text << "[[node]]\nname = 's" << i << 'n' << k << "'\naddress = 'h" << i << k << "'\nsite = 's" << i
             << "'\n";
    }
    auto grid = cluster::parse(text.str(), "f");
    std::multiset<std::string> met;
    walk(grid, grid.sites[chance() % sites].name, "", met);
    EXPECT_EQ(met.size(), grid.nodes.size()) << text.str();
    for (const auto& x : grid.nodes) EXPECT_EQ(met.count(x.name), 1U) << text.str();
  }
}

TEST(content_cache, drops_what_was_used_longest_ago_and_keeps_clients_apart) {
  detail::content_cache cache{100};
  auto key = [](const char* client, const char* content) {
    return detail::content_cache::key{client, digest_of(content), typeid(int)};
  };
  auto value = std::make_shared<int>();
  cache.keep(key("ann", "a"), value, 40);
  cache.keep(key("ann", "b"), value, 40);
  EXPECT_EQ(cache.recall(key("bob", "a")), nullptr);
  EXPECT_EQ(cache.recall(key("ann", "a")), value);
  cache.keep(key("bob", "c"), value, 40);
  cache.keep(key("bob", "huge"), value, 101);
  EXPECT_EQ(cache.recall(key("ann", "b")), nullptr);
  EXPECT_EQ(cache.recall(key("ann", "a")), value);
  EXPECT_EQ(cache.size(), 80U);
  cache.keep(key("bob", "c"), value, 40);
  cache.keep(key("bob", "d"), value, 40);
  EXPECT_EQ(cache.recall(key("bob", "c")), value) << "keeping it again must count as a use";
}

}  // namespace
}  // namespace grp
