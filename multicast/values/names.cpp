#include "grp/multicast/status.hpp"
#include "grp/multicast/transport.hpp"

namespace grp::multicast {

std::string_view to_string(status_code code) {
  switch (code) {
    case status_code::delivered: return "delivered";
    case status_code::unreachable: return "unreachable";
    case status_code::transport_failed: return "transport failed";
    case status_code::refused: return "refused";
    case status_code::write_failed: return "write failed";
    case status_code::read_failed: return "read failed";
    case status_code::corrupt: return "corrupt";
    case status_code::cancelled: return "cancelled";
  }
  return "unknown";
}

std::string to_string(const status& value) {
  std::string text(to_string(value.code));
  return value.detail.empty() ? text : text + ": " + value.detail;
}

std::string_view to_string(transport value) {
  switch (value) {
    case transport::automatic: return "auto";
    case transport::udp: return "udp";
    case transport::tcp: return "tcp";
    case transport::fabric: return "fabric";
  }
  return "unknown";
}

std::optional<transport> parse_transport(std::string_view text) {
  for (const auto value : {transport::automatic, transport::udp, transport::tcp, transport::fabric})
    if (text == to_string(value)) return value;
  return {};
}

}  // namespace grp::multicast
