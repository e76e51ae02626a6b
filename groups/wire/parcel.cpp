// Parcels, and the wire format of `bytes`, which depends on whether they travel in one.

#include "groups/wire/parcel.hpp"

#include <xxhash.h>

#include <map>
#include <unordered_map>

#include <caf/binary_deserializer.hpp>
#include <caf/binary_serializer.hpp>
#include <caf/scoped_execution_unit.hpp>

#include "groups/wire/splice.hpp"
#include "grp/groups/error.hpp"

namespace grp {
namespace {

/// Tells `inspect` that it works for a parcel.
struct parcel_context : caf::scoped_execution_unit {
  using scoped_execution_unit::scoped_execution_unit;

  std::vector<bytes> pieces;
  std::map<std::pair<const void*, std::size_t>, std::uint32_t> positions;
};

caf::error damaged() { return make_error(errc::dropped, "a message was damaged on its way"); }

}  // namespace

bytes::bytes(std::string text) {
  auto owner = std::make_shared<const std::string>(std::move(text));
  *this = bytes{*owner, owner};
}

bytes::bytes(std::vector<std::byte> data) {
  auto owner = std::make_shared<const std::vector<std::byte>>(std::move(data));
  *this = bytes{*owner, owner};
}

digest digest_of(std::string_view content) {
  auto hash = XXH3_128bits(content.data(), content.size());
  return {hash.high64, hash.low64};
}

std::string to_string(const bytes& x) { return "bytes(" + std::to_string(x.size()) + ")"; }

caf::error inspect(caf::serializer& sink, bytes& x) {
  auto* context = dynamic_cast<parcel_context*>(sink.context());
  if (context != nullptr && x.size() >= detail::parcel::min_piece_size) {
    auto next = static_cast<std::uint32_t>(context->pieces.size());
    auto [known, is_new] = context->positions.try_emplace({x.data().data(), x.size()}, next);
    if (is_new) context->pieces.push_back(x);
    return sink(known->second);
  }
  if (auto error = sink(std::uint32_t{0}, std::uint64_t{x.size()})) return error;
  return x.size() == 0 ? caf::error{} : sink.apply_raw(x.size(), const_cast<char*>(x.text().data()));
}

caf::error inspect(caf::deserializer& source, bytes& x) {
  std::uint32_t piece = 0;
  if (auto error = source(piece)) return error;
  if (piece > 0) {
    auto* context = dynamic_cast<parcel_context*>(source.context());
    if (context == nullptr || piece >= context->pieces.size()) return damaged();
    x = context->pieces[piece];
    return {};
  }
  std::uint64_t size = 0;
  if (auto error = source(size)) return error;
  auto* binary = dynamic_cast<caf::binary_deserializer*>(&source);
  if (binary != nullptr && size > binary->remaining()) return damaged();
  std::string text(size, '\0');
  if (auto error = source.apply_raw(size, text.data())) return error;
  x = bytes{std::move(text)};
  return {};
}

namespace detail {

caf::expected<parcel> pack(caf::actor_system& system, std::span<const caf::message> messages) {
  parcel_context context{&system};
  context.pieces.resize(1);
  auto body = std::make_shared<std::vector<char>>();
  caf::binary_serializer sink{&context, *body};
  std::unordered_map<const void*, std::uint64_t> offsets;
  parcel result;
  for (const auto& message : messages) {
    auto& contents = result.contents.emplace_back();
    for (std::size_t i = 0; i < message.size(); ++i) {
      auto [known, is_new] = offsets.try_emplace(message.get(i), body->size());
      contents.push_back(known->second);
      if (!is_new) continue;
      if (auto error = splice({{message, i}}).save(sink)) return error;
    }
  }
  context.pieces[0] = bytes{std::as_bytes(std::span{*body}), body};
  result.pieces = std::move(context.pieces);
  return result;
}

caf::expected<std::vector<caf::message>> unpack(caf::actor_system& system, caf::proxy_registry* proxies,
                                                const parcel& packed) {
  parcel_context context{&system};
  context.proxy_registry_ptr(proxies);
  context.pieces = packed.pieces;
  auto body = packed.pieces.at(0).text();
  std::unordered_map<std::uint64_t, caf::message> loaded;
  std::vector<caf::message> result;
  for (const auto& contents : packed.contents) {
    std::vector<argument_ref> arguments;
    for (auto offset : contents) {
      auto& argument = loaded[offset];
      if (argument.empty()) {
        if (offset >= body.size()) return damaged();
        caf::binary_deserializer source{&context, body.data() + offset, body.size() - offset};
        if (auto error = argument.load(source)) return error;
        if (argument.size() != 1) return damaged();
      }
      arguments.push_back({argument, 0});
    }
    result.push_back(splice(std::move(arguments)));
  }
  return result;
}

}  // namespace detail
}  // namespace grp
