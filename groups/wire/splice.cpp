#include "groups/wire/splice.hpp"

#include <mutex>
#include <unordered_map>

#include <caf/binary_serializer.hpp>
#include <caf/detail/message_data.hpp>

#include "grp/groups/input.hpp"

namespace grp::detail {
namespace {

struct serialised_argument {
  std::once_flag once;
  std::vector<char> bytes;
  caf::error error;
};

struct element : argument_ref {
  /// Null unless other messages share the argument.
  std::shared_ptr<serialised_argument> cache = {};
};

class spliced_data final : public caf::detail::message_data {
 public:
  explicit spliced_data(std::vector<element> elements) : elements_(std::move(elements)) {
    for (const auto& x : elements_) token_ = caf::add_to_type_token(token_, x.source.type_nr(x.position));
  }

  spliced_data* copy() const override { return new spliced_data{elements_}; }

  /// Makes CAF copy an argument before a handler changes it or moves from it.
  bool shared() const noexcept override { return true; }

  void* get_mutable(std::size_t i) override { return unshare(i).get_mutable(0); }
  caf::error load(std::size_t i, caf::deserializer& source) override { return unshare(i).load(0, source); }
  std::size_t size() const noexcept override { return elements_.size(); }
  std::uint32_t type_token() const noexcept override { return token_; }
  caf::rtti_pair type(std::size_t i) const noexcept override { return source(i).type(position(i)); }
  const void* get(std::size_t i) const noexcept override { return source(i).get(position(i)); }
  std::string stringify(std::size_t i) const override { return source(i).stringify(position(i)); }
  caf::type_erased_value_ptr copy(std::size_t i) const override { return source(i).copy(position(i)); }

  caf::error save(std::size_t i, caf::serializer& sink) const override {
    auto* cache = elements_[i].cache.get();
    if (cache == nullptr || dynamic_cast<caf::binary_serializer*>(&sink) == nullptr) {
      return source(i).save(position(i), sink);
    }
    std::call_once(cache->once, [&] {
      caf::binary_serializer writer{sink.context(), cache->bytes};
      cache->error = source(i).save(position(i), writer);
    });
    return cache->error ? cache->error : sink.apply_raw(cache->bytes.size(), cache->bytes.data());
  }

 private:
  const caf::message& source(std::size_t i) const { return elements_[i].source; }
  std::size_t position(std::size_t i) const { return elements_[i].position; }

  caf::message& unshare(std::size_t i) {
    if (source(i).size() > 1) elements_[i] = {{caf::message::copy(splice({elements_[i]})), 0}};
    elements_[i].cache.reset();
    return elements_[i].source;
  }

  std::vector<element> elements_;
  std::uint32_t token_ = caf::make_type_token<>();
};

caf::message make_spliced(std::vector<element> elements) {
  return caf::message{caf::message::data_ptr{new spliced_data{std::move(elements)}, false}};
}

}  // namespace

caf::message splice(std::vector<argument_ref> arguments) {
  std::vector<element> elements;
  elements.reserve(arguments.size());
  for (auto& x : arguments) elements.push_back({std::move(x)});
  return make_spliced(std::move(elements));
}

caf::message replace_argument(const caf::message& whole, std::size_t position, caf::message value) {
  std::vector<element> elements(whole.size(), {{whole, 0}});
  for (std::size_t i = 0; i < elements.size(); ++i) elements[i].position = i;
  elements[position] = {{std::move(value), 0}};
  return make_spliced(std::move(elements));
}

void serialise_once(std::span<caf::message* const> messages) {
  struct use {
    std::size_t count = 0;
    std::shared_ptr<serialised_argument> cache;
  };
  std::unordered_map<const void*, use> uses;
  for (const auto* x : messages) {
    for (std::size_t i = 0; i < x->size(); ++i) {
      if (auto& u = uses[x->get(i)]; ++u.count == 2) u.cache = std::make_shared<serialised_argument>();
    }
  }
  for (auto* x : messages) {
    std::vector<element> elements;
    elements.reserve(x->size());
    for (std::size_t i = 0; i < x->size(); ++i) elements.push_back({{*x, i}, uses[x->get(i)].cache});
    *x = make_spliced(std::move(elements));
  }
}

}  // namespace grp::detail
