#include "express/rules/errata.hpp"

#include <fmt/core.h>

#include <map>
#include <mutex>

#include "express/library/configs.hpp"
#include "express/rules/names.hpp"
#include "express/support/sha256.hpp"
#include "express/support/text.hpp"
#include "express/syntax/code_parser.hpp"

namespace grp::express {
namespace {

/// A copy that was saved with other line ends is the same schema.
std::vector<std::string> hashes_of(std::string_view text) {
  std::string with_lf;
  std::string with_crlf;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t end = std::min(rest.find('\n'), rest.size());
    const std::string_view line = rest.substr(0, end - (end > 0 && rest[end - 1] == '\r' ? 1 : 0));
    with_lf.append(line).append(end < rest.size() ? "\n" : "");
    with_crlf.append(line).append(end < rest.size() ? "\r\n" : "");
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return {sha256(with_lf), sha256(with_crlf)};
}

/// The statements of a function, as written.
std::string_view statements_of(const algorithm& function, const source& file) {
  const char* begin = function.statements->word.text.data();
  symbol_table scratch;
  lexer tokens({begin, file.text().data() + file.text().size()}, scratch);
  while (!tokens.at_end() && !tokens.at(symbol::kw_END_FUNCTION)) tokens.take();
  return {begin, tokens.previous_end()};
}

}  // namespace

struct errata::state {
  explicit state(const dictionary& declared) : schema(declared) {}

  const std::vector<erratum>& listed() {
    if (entries) return *entries;
    std::vector<erratum> found = read_errata(schema.sources().errata, "errata");
    found.insert(found.end(), published_errata().begin(), published_errata().end());
    return entries.emplace(std::move(found));
  }

  /// Finds the rule of each erratum that is for one of the schema's files, and corrects it.
  void apply() {
    if (applied) return;
    const std::vector<erratum>& all = listed();
    for (const code& rule : schema.all().codes) {
      for (const erratum& entry : all) {
        if (!is_named(rule, entry) || !is_for(entry, *rule.names->unit)) continue;
        try {
          correct(rule, entry);
        } catch (const text_fault& fault) {
          throw input_error(fmt::format("the erratum for {} does not fit: {}", entry.rule, fault.message));
        }
        defects.emplace(&rule, &entry.reason);
      }
    }
    applied = true;
  }

  static bool is_named(const code& rule, const erratum& entry) {
    return rule.owner.size() + 1 + rule.name.text.size() == entry.rule.size() &&
           entry.rule[rule.owner.size()] == '.' && upper_case(name_of_rule(rule)) == upper_case(entry.rule);
  }

  bool is_for(const erratum& entry, const schema_unit& unit) {
    std::vector<std::string>& known = hashes[unit.file];
    const auto has_match = [&] {
      return std::find_first_of(known.begin(), known.end(), entry.schemas.begin(), entry.schemas.end()) !=
             known.end();
    };
    const std::string_view text = schema.file_of(unit).text();
    if (known.empty()) known.push_back(sha256(text));
    if (known.size() == 1 && !is_published(known[0]) && !has_match())
      for (std::string& other : hashes_of(text)) known.push_back(std::move(other));
    return has_match();
  }

  void correct(const code& rule, const erratum& entry) {
    if (entry.function.empty()) {
      const ast* expression = reparse(rule.text, entry, &code_parser::expression);
      codes.emplace_back(rule).expression = expression;
      return;
    }
    const algorithm* published =
        rule.names->find<algorithm>(schema.all().symbols.find(upper_case(entry.function)));
    if (published == nullptr || published->kind != algorithm_kind::function ||
        published->compiled->fault != nullptr)
      throw text_fault{nullptr, fmt::format("there is no function {}", entry.function)};
    algorithm& function = algorithms.emplace_back(*published);
    function.statements = reparse(statements_of(*published, schema.file_of(*published->names.unit)), entry,
                                  &code_parser::statements);
    function.compiled = &codes.emplace_back(*published->compiled);
    function.compiled->body = &function;
  }

  const ast* reparse(std::string_view published, const erratum& entry, const ast* (code_parser::*parse)()) {
    std::string& text = texts.emplace_back(without_remarks(published));
    for (const auto& [wrong, right] : entry.replacements) {
      const std::size_t at = text.find(wrong);
      if (at == std::string::npos || text.find(wrong, at + 1) != std::string::npos)
        throw text_fault{nullptr, fmt::format("the text must hold \"{}\" exactly once", wrong)};
      text.replace(at, wrong.size(), right);
    }
    symbol_table scratch;
    lexer tokens(text, scratch);
    code_parser parser(tokens, trees);
    const ast* tree = (parser.*parse)();
    if (!tokens.at_end()) tokens.fail_expecting("the end");
    return in_schema_words(tree);
  }

  /// Other threads read the schema's table of words, so a correction may use only what it holds.
  const ast* in_schema_words(const ast* tree) {
    if (tree == nullptr) return nullptr;
    identifier word = tree->word;
    if (word && (word.id = schema.all().symbols.find(upper_case(word.text))) == symbol::none)
      throw text_fault{nullptr, fmt::format("the schema does not have the word {}", word.text)};
    std::vector<const ast*> operands;
    for (const ast* operand : tree->operands) operands.push_back(in_schema_words(operand));
    return trees.make(ast{tree->kind, tree->height, word, trees.copy(std::span<const ast* const>(operands))});
  }

  const dictionary& schema;
  std::mutex mutex;
  std::optional<std::vector<erratum>> entries;
  bool applied = false;
  std::map<std::size_t, std::vector<std::string>> hashes;  ///< By file.
  absl::flat_hash_map<const code*, const std::string*> defects;
  // A corrected copy keeps the number of the published code.
  std::deque<std::string> texts;
  arena trees;
  std::deque<code> codes;
  std::deque<algorithm> algorithms;
  std::map<std::uint32_t, program> programs;
};

errata::errata(const dictionary& schema) : state_(std::make_unique<state>(schema)) {}
errata::~errata() = default;

const std::string* errata::defect_of(const code& rule) {
  const std::lock_guard lock(state_->mutex);
  const std::vector<erratum>& entries = state_->listed();
  if (std::ranges::none_of(entries, [&](const erratum& each) { return state::is_named(rule, each); }))
    return nullptr;
  state_->apply();
  const auto found = state_->defects.find(&rule);
  return found == state_->defects.end() ? nullptr : found->second;
}

std::vector<known_defect> errata::all() {
  const std::lock_guard lock(state_->mutex);
  state_->apply();
  std::vector<known_defect> result;
  for (const code& rule : state_->schema.all().codes)
    if (const auto found = state_->defects.find(&rule); found != state_->defects.end())
      result.push_back({name_of_rule(rule), *found->second});
  return result;
}

program& errata::corrected(pass_set passes) {
  const std::lock_guard lock(state_->mutex);
  const auto [entry, fresh] = state_->programs.try_emplace(passes.bits(), state_->schema, passes);
  // A program compiles whichever code it first sees under a number.
  if (fresh)
    for (const code& correction : state_->codes)
      for (std::size_t kind = 0; kind < program::variants; ++kind)
        entry->second.find(correction, static_cast<variant>(kind));
  return entry->second;
}

}  // namespace grp::express
