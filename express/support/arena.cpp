#include "express/support/arena.hpp"

#include <algorithm>

namespace grp::express {

std::size_t arena::footprint() const {
  std::size_t total = 0;
  for (std::size_t i = 0; i < used_; ++i) total += blocks_[i].size();
  return total;
}

void arena::grow(std::size_t size) {
  if (used_ == blocks_.size() || blocks_[used_].size() < size) {
    blocks_.resize(used_);
    const std::size_t usual = (std::size_t{32} << 10) << std::min<std::size_t>(used_ * 2, 8);
    blocks_.emplace_back(std::max(size, usual), pages::use::dense);
  }
  top_ = blocks_[used_].data();
  end_ = top_ + blocks_[used_].size();
  ++used_;
}

}  // namespace grp::express
