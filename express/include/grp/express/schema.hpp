#pragma once

#include <grp/express/source.hpp>

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace grp::express {

/// The texts of a schema, and of all that it needs.
struct schema_sources {
  std::vector<source> schemas;
  /// Rule schemas: their global rules apply on top of the model's schema.
  std::vector<source> rules = {};
  /// Texts that are here only because the others USE or REFERENCE them.
  std::vector<source> found = {};
  /// The schema that governs the model. If none has this name, it is the one that sees the most.
  std::string root = {};
  /// Known defects beside the built-in ones, in the form of configs/errata.toml.
  std::string errata = {};
};

/// Finds the text of a schema that is named by USE or REFERENCE in the file `user`.
using schema_finder = std::function<std::optional<source>(std::string_view name, const source& user)>;

/// The upper-case name in an entry of FILE_SCHEMA, without its object identifier.
std::string schema_name_in(std::string_view identifier);

struct schema_fault {
  std::string file;
  std::uint64_t line = 0;
  std::uint64_t column = 0;
  std::string message;
};

struct known_defect {
  std::string rule;
  std::string reason;
};

/// The rewrites of rules. None changes a result, except that a rule may finish only with them.
enum class pass : std::uint8_t {
  fold,
  type_tests,
  roles,
  loops,
  closures,
  joins,
  counts,
  hoist,
  memo,
  in_place,
};

class pass_set {
 public:
  static constexpr std::size_t size = static_cast<std::size_t>(pass::in_place) + 1;

  constexpr pass_set() = default;
  constexpr explicit pass_set(std::uint32_t bits) : bits_(bits) {}
  static constexpr pass_set all() { return pass_set((1U << size) - 1); }

  constexpr bool has(pass which) const { return (bits_ & bit(which)) != 0; }
  constexpr pass_set with(pass which) const { return pass_set(bits_ | bit(which)); }
  constexpr pass_set without(pass which) const { return pass_set(bits_ & ~bit(which)); }
  constexpr std::uint32_t bits() const { return bits_; }

 private:
  static constexpr std::uint32_t bit(pass which) { return 1U << static_cast<unsigned>(which); }
  std::uint32_t bits_ = 0;
};

std::string_view name_of(pass which);

/// A compiled schema. Copies share it, and any number of threads may use it at once.
/// Declarations are resolved at once; a rule's body is compiled when a model first needs it.
class schema {
 public:
  /// Faults in the texts do not stop this. Throws input_error only past a limit of size.
  explicit schema(schema_sources texts, const schema_finder& find = {});

  /// The governing schema's name as it declares it, or empty if the texts hold no schema.
  std::string_view name() const;
  /// The file that declares the governing schema.
  std::string_view file() const;
  /// What was compiled, with the texts that were found.
  const schema_sources& sources() const;

  /// Compiles every body, and lists all faults in the order of the texts.
  std::vector<schema_fault> faults() const;
  /// The rules that an erratum corrects. Throws input_error for an erratum that does not fit the text.
  std::vector<known_defect> defects() const;
  /// The IR of the functions, rules, or entity's rules and derived attributes of that name.
  std::string listing(std::string_view declared, pass_set passes) const;

  struct state;
  state& internals() const { return *state_; }

 private:
  std::shared_ptr<state> state_;
};

}  // namespace grp::express
