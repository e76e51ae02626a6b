#include "multicast/host/intake.hpp"

namespace grp::multicast::detail {

const std::optional<status>& intake::open() {
  return attempt([this] { destination_ = choose_destination(); });
}

std::unique_ptr<destination> intake::choose_destination() {
  if (!info_.size) {
    if (!options_.on_message) throw failure(status_code::refused, "it takes no messages");
    return to_messages([this](auto bytes) {
      options_.on_message(info_, {std::move(bytes), delivery::reliable});
    });
  }
  if (options_.output_directory) return to_file(folder_, info_.name, *info_.size, options_.overwrite);
  if (!options_.on_payload) throw failure(status_code::refused, "it takes no payloads");
  if (*info_.size > options_.max_payload_size)
    throw failure(status_code::refused,
                  "it takes at most " + std::to_string(options_.max_payload_size) + " bytes");
  return to_memory(*info_.size, [this](auto bytes) { options_.on_payload(info_, std::move(bytes)); });
}

const std::optional<status>& intake::add(const block& next) {
  return attempt([&] {
    const auto bytes = unpacker_.unpack(next);
    stored_ += bytes.size();
    if (info_.size && (stored_ > *info_.size || (unpacker_.at_end() && stored_ < *info_.size)))
      throw failure(status_code::corrupt, "the payload is not of the size that was offered");
    destination_->write(bytes);
    if (info_.size && options_.on_progress) options_.on_progress(info_, stored_);
    if (!unpacker_.at_end()) return;
    destination_->commit();
    result_.emplace();
  });
}

const std::optional<status>& intake::add_loose(std::vector<std::byte> bytes) {
  return attempt([&] {
    if (!info_.size) options_.on_message(info_, {std::move(bytes), delivery::best_effort});
  });
}

void intake::finish(const status& reason) {
  destination_.reset();
  if (options_.on_finished) options_.on_finished(info_, result_.value_or(reason));
}

const std::optional<status>& intake::attempt(const std::function<void()>& step) {
  if (result_ || abandoned_) return result_;
  try {
    step();
  } catch (const failure& failed) {
    result_ = failed.to_status();
  } catch (const std::bad_alloc&) {
    result_ = {status_code::write_failed, "out of memory"};
  } catch (const std::exception& failed) {
    result_ = {status_code::write_failed, failed.what()};
  } catch (...) {
    result_ = {status_code::write_failed, "a handler threw an unknown exception"};
  }
  if (result_) destination_.reset();
  return result_;
}

}  // namespace grp::multicast::detail
