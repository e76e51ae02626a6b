#include "groups/daemon/greeting.hpp"

#include <caf/binary_deserializer.hpp>
#include <caf/binary_serializer.hpp>

#include "groups/cluster/addresses.hpp"

namespace grp {

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, node_activity& x) {
  return f(x.task, x.rule);
}

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, node_status& x) {
  return f(x.name, x.failure, x.program, x.pid, x.threads, x.load, x.cpu_seconds, x.memory_bytes,
           x.cache_bytes, x.descriptors, x.jobs, x.activities);
}

namespace detail {

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, request& x) {
  return f(x.kind, x.home, x.as_gateway, x.client, x.program, x.domain, x.service, x.members_per_node);
}

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, answer& x) {
  return f(x.refusal, x.nodes);
}

namespace {

constexpr std::uint32_t max_size = std::uint32_t{1} << 20;
constexpr std::chrono::seconds request_patience{5};
/// A gateway's answer waits for the sites behind it. Heartbeats find a dead one much sooner.
constexpr std::chrono::seconds answer_patience{60};

template <class T>
std::vector<char> serialise(T value) {
  std::vector<char> data;
  caf::binary_serializer{nullptr, data}(value);
  return data;
}

template <class T>
std::optional<T> take(link& from, std::size_t size, std::chrono::seconds patience) {
  auto data = from.take(size, patience);
  T value{};
  if (!data || caf::binary_deserializer{nullptr, *data}(value)) return {};
  return value;
}

template <class T>
void write_message(link& to, T value) {
  auto body = serialise(std::move(value));
  auto whole = serialise(static_cast<std::uint32_t>(body.size()));
  whole.insert(whole.end(), body.begin(), body.end());
  to.write(std::move(whole));
}

template <class T>
std::optional<T> read_message(link& from, std::chrono::seconds patience) {
  auto size = take<std::uint32_t>(from, sizeof(std::uint32_t), patience);
  return size && *size <= max_size ? take<T>(from, *size, patience) : std::nullopt;
}

}  // namespace

std::shared_ptr<link> dial(link_hub& hub, const node_entry& whom, const std::stop_token& stop) {
  return hub.connect(whom.name, {resolve(whom.host), whom.port}, stop);
}

std::vector<node_status> greet(link& node, request question) {
  write_message(node, std::move(question));
  auto reply = read_message<answer>(node, answer_patience);
  if (reply && reply->refusal.empty()) return std::move(reply->nodes);
  auto reason = reply ? reply->refusal : node.close_reason();
  node.close();
  throw std::runtime_error{reason.empty() ? "it does not answer as a cluster's node" : reason};
}

std::optional<request> read_request(link& client) { return read_message<request>(client, request_patience); }

void write_answer(link& client, answer reply) { write_message(client, std::move(reply)); }

}  // namespace detail
}  // namespace grp
