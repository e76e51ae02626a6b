#include "multicast/blocks/parity.hpp"

#include <isa-l/erasure_code.h>

namespace grp::multicast::detail {
namespace {

using matrix = std::vector<unsigned char>;
using shard_list = std::vector<unsigned char*>;

/// ISA-L takes its sources without const, but only reads them.
unsigned char* raw(byte_view bytes) {
  return reinterpret_cast<unsigned char*>(const_cast<std::byte*>(bytes.data()));
}

/// An element of a Cauchy matrix, every square part of which can be inverted.
unsigned char coefficient(std::size_t parity_index, std::size_t data_index) {
  return gf_inv(static_cast<unsigned char>(parity_index ^ data_index));
}

/// Computes outputs = rows × sources.
void multiply(matrix rows, shard_list sources, shard_list outputs, std::size_t shard_size) {
  matrix tables(32 * rows.size());
  ec_init_tables(sources.size(), outputs.size(), rows.data(), tables.data());
  ec_encode_data(shard_size, sources.size(), outputs.size(), tables.data(), sources.data(), outputs.data());
}

}  // namespace

std::vector<parity_shard> make_parity(const block& whole, geometry cut, std::size_t first,
                                      std::size_t count) {
  std::vector<parity_shard> parity(count);
  shard_list sources(cut.count), outputs(count);
  matrix rows(count * cut.count);
  for (std::size_t column = 0; column < cut.count; ++column) sources[column] = raw(whole.shard(cut, column));
  for (std::size_t row = 0; row < count; ++row) {
    parity[row] = {first + row, std::vector<std::byte>(cut.size)};
    outputs[row] = raw(parity[row].bytes);
    for (std::size_t column = 0; column < cut.count; ++column)
      rows[row * cut.count + column] = coefficient(first + row, column);
  }
  multiply(std::move(rows), std::move(sources), std::move(outputs), cut.size);
  return parity;
}

// Taking the known shards out of each parity shard leaves as many equations as there are losses, so
// only that small a matrix is inverted.
void restore(block& partial, geometry cut, const shard_set& present, std::span<const parity_shard> parity) {
  const auto losses = parity.size();
  std::vector<std::byte> remainder_bytes(losses * cut.size);
  shard_list sources(cut.count), remainders(losses), missing(losses);
  matrix rows(losses * cut.count), square(losses * losses), inverse(losses * losses);
  for (std::size_t column = 0, lost = 0; column < cut.count; ++column) {
    auto* shard = raw(partial.shard(cut, column));
    if (present[column]) {
      sources[column] = shard;
      for (std::size_t row = 0; row < losses; ++row)
        rows[row * cut.count + column] = coefficient(parity[row].index, column);
      continue;
    }
    // The column of a lost shard carries one of the parity shards instead.
    sources[column] = raw(parity[lost].bytes);
    rows[lost * cut.count + column] = 1;
    for (std::size_t row = 0; row < losses; ++row)
      square[row * losses + lost] = coefficient(parity[row].index, column);
    remainders[lost] = raw(remainder_bytes) + lost * cut.size;
    missing[lost++] = shard;
  }
  multiply(std::move(rows), std::move(sources), remainders, cut.size);
  gf_invert_matrix(square.data(), inverse.data(), losses);
  multiply(std::move(inverse), std::move(remainders), std::move(missing), cut.size);
}

}  // namespace grp::multicast::detail
