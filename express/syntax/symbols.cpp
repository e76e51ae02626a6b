#include "express/syntax/symbols.hpp"

#include "express/support/text.hpp"

namespace grp::express {

symbol_table::symbol_table() : words_(1) {
#define GRP_SPELLING(word) #word,
  for (const char* word : {GRP_RESERVED_WORDS(GRP_SPELLING) GRP_KNOWN_WORDS(GRP_SPELLING)}) intern(word);
#undef GRP_SPELLING
}

symbol symbol_table::intern(std::string_view any_case) {
  if (folded_.size() < any_case.size()) folded_.resize(any_case.size());
  std::transform(any_case.begin(), any_case.end(), folded_.begin(), to_upper);
  const std::string_view word(folded_.data(), any_case.size());
  if (const symbol known = find(word); known != symbol::none) return known;
  const auto fresh = static_cast<symbol>(words_.size());
  numbers_.emplace(words_.emplace_back(storage_.copy(word)), fresh);
  return fresh;
}

symbol symbol_table::find(std::string_view upper_case) const {
  const auto found = numbers_.find(upper_case);
  return found == numbers_.end() ? symbol::none : found->second;
}

}  // namespace grp::express
