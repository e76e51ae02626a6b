#pragma once

#include <grp/express/checker.hpp>

#include <gmock/gmock.h>

namespace grp::express::test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

using lines = std::vector<std::string>;

/// Compiles declarations as the schema `s`.
schema compile(const std::string& declarations);

/// A whole file around records, which start on line 8.
std::string model_of(const std::string& records, const std::string& implementation_level = "2;1");

/// Each finding as "kind rule #instance", without the parts that it lacks.
lines summarise(const findings& found);
/// Each finding with its line and message too.
lines spell_out(const findings& found);

/// Checks a file's text with every pass and with none, and expects the same from both.
findings check_text(const schema& rules, const std::string& text);

/// The summary of checking records against declarations, which must compile without a fault.
lines check_records(const std::string& declarations, const std::string& records);

std::string read_file(const std::filesystem::path& path);
/// Replaces the first `old`, which must be there.
std::string replaced(std::string text, const std::string& old, const std::string& replacement);

}  // namespace grp::express::test
