#pragma once

#include <gmock/gmock.h>

#include <deque>
#include <map>
#include <mutex>

#include "grp/multicast/receiver.hpp"
#include "grp/multicast/sender.hpp"
#include "tests/multicast/support.hpp"

namespace grp::multicast::test {

/// A receiver on loopback that keeps what it gets.
class recording_receiver {
 public:
  struct record {
    std::map<std::string, bytes> payloads;
    std::vector<bytes> reliable;
    std::vector<bytes> best_effort;
    std::vector<status> results;
    key_id last_key{};
  };

  /// Handlers that `options` leaves empty record.
  recording_receiver(const key& secret, receiver_options options) {
    if (!options.on_payload)
      options.on_payload = [this](const transfer_info& info, bytes payload) {
        const std::lock_guard lock(mutex_);
        record_.payloads[info.name] = std::move(payload);
        record_.last_key = info.key;
      };
    if (!options.on_message)
      options.on_message = [this](const transfer_info&, message next) {
        const std::lock_guard lock(mutex_);
        (next.mode == delivery::reliable ? record_.reliable : record_.best_effort)
            .push_back(std::move(next.bytes));
      };
    options.on_finished = [this](const transfer_info&, const status& result) {
      const std::lock_guard lock(mutex_);
      record_.results.push_back(result);
    };
    real.emplace(std::move(options));
    first_key = real->add_key(secret);
    where = real->local_endpoint();
  }

  ~recording_receiver() { real.reset(); }

  record seen() const {
    const std::lock_guard lock(mutex_);
    return record_;
  }

  bool has(const std::string& name, const bytes& payload) const {
    return same(seen().payloads[name], payload);
  }

  std::optional<receiver> real;
  key_id first_key{};
  endpoint where;

 private:
  mutable std::mutex mutex_;
  record record_;
};

class loopback_fixture : public testing::Test {
 protected:
  recording_receiver& add_receiver(receiver_options options = {}) {
    return receivers.emplace_back(secret, std::move(options));
  }

  void add_receivers(int count) {
    while (count-- > 0) add_receiver();
  }

  std::vector<endpoint> endpoints() const {
    std::vector<endpoint> all;
    for (const auto& one : receivers) all.push_back(one.where);
    return all;
  }

  static send_options named(const std::string& name, transport via = transport::automatic) {
    send_options options;
    options.name = name;
    options.via = via;
    options.timeout = 30s;
    return options;
  }

  transfer start(const bytes& payload, send_options options) {
    const auto copy = std::make_shared<bytes>(payload);
    return out.send({*copy, copy}, secret, endpoints(), std::move(options));
  }

  static transfer_report finish(const transfer& running) {
    auto report = running.wait_for(2 * long_wait);
    if (report) return *report;
    ADD_FAILURE() << "the transfer hangs";
    running.cancel();
    return running.wait();
  }

  static std::vector<std::string> codes(const transfer_report& report) {
    std::vector<std::string> all;
    for (const auto& one : report.outcomes) all.emplace_back(to_string(one.result.code));
    return all;
  }

  const key secret = key::generate();
  std::deque<recording_receiver> receivers;
  sender out;
};

}  // namespace grp::multicast::test
