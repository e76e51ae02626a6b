#pragma once

// The data files in configs/, which are compiled in. Each is read when it is first needed, and
// says itself what its members mean.

#include <grp/express/schema_library.hpp>

namespace grp::express {

struct catalogue_match {
  const published_schema* entry;
  bool exact;
};

/// The published schema files for an entry of FILE_SCHEMA, best first.
std::vector<catalogue_match> catalogue_matches(std::string_view identifier);
bool is_published(std::string_view sha256);

struct erratum {
  std::vector<std::string> schemas;
  std::string rule;
  std::string reason;
  std::string function;
  std::vector<std::pair<std::string, std::string>> replacements;
};

/// Throws input_error.
std::vector<erratum> read_errata(std::string_view text, const std::string& file);
const std::vector<erratum>& published_errata();

struct object_conventions {
  std::vector<std::string> identifiers, names, owners, links;
};

const object_conventions& published_conventions();

}  // namespace grp::express
