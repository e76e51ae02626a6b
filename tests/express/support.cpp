#include "tests/express/support.hpp"

namespace grp::express::test {
namespace {

std::string summary_of(const topic& about, const finding& found) {
  std::string text(name_of(about.kind));
  if (!about.rule.empty()) text += " " + about.rule;
  if (found.instance) text += " #" + std::to_string(*found.instance);
  return text;
}

}  // namespace

schema compile(const std::string& declarations) {
  return schema({{source::from_text("s.exp", "SCHEMA s;\n" + declarations + "\nEND_SCHEMA;")}, {}, {}, {}});
}

std::string model_of(const std::string& records, const std::string& implementation_level) {
  return "ISO-10303-21;\nHEADER;\nFILE_DESCRIPTION((''),'" + implementation_level +
         "');\nFILE_NAME('','',(''),(''),'','','');\nFILE_SCHEMA(('S'));\nENDSEC;\nDATA;\n" + records +
         "\nENDSEC;\nEND-ISO-10303-21;\n";
}

lines summarise(const findings& found) {
  lines result;
  for (const finding_group& group : found)
    for (const finding& each : group.listed) result.push_back(summary_of(group.about, each));
  return result;
}

lines spell_out(const findings& found) {
  lines result;
  for (const finding_group& group : found)
    for (const finding& each : group.listed)
      result.push_back(summary_of(group.about, each) + " line " + std::to_string(each.at.line) + ": " +
                       each.message);
  return result;
}

findings check_text(const schema& rules, const std::string& text) {
  const source file = source::from_text("model.stp", text);
  findings found = check(rules, file);
  EXPECT_EQ(spell_out(found), spell_out(check(rules, file, {.passes = pass_set()})));
  return found;
}

lines check_records(const std::string& declarations, const std::string& records) {
  const schema rules = compile(declarations);
  for (const schema_fault& fault : rules.faults()) ADD_FAILURE() << fault.line << ": " << fault.message;
  return summarise(check_text(rules, model_of(records)));
}

std::string read_file(const std::filesystem::path& path) { return std::string(source::open(path).text()); }

std::string replaced(std::string text, const std::string& old, const std::string& replacement) {
  const std::size_t at = text.find(old);
  if (at == std::string::npos) throw std::invalid_argument("the text lacks " + old);
  return text.replace(at, old.size(), replacement);
}

}  // namespace grp::express::test
