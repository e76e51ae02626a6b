// The BIM Collaboration Format 2.1: a zip archive with a folder for each topic.

#include <fmt/chrono.h>
#include <sys/stat.h>

#include <filesystem>

#include "express/report/formats.hpp"
#include "express/support/archive.hpp"
#include "express/support/sha256.hpp"
#include "express/support/text.hpp"

namespace grp::express {
namespace {

constexpr std::string_view declaration = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";

/// A UUID of version 8, made from a name, so that the same check gives the same topics.
std::string uuid_for(std::string_view name) {
  const std::string hash = sha256(name);
  return fmt::format("{}-{}-8{}-a{}-{}", hash.substr(0, 8), hash.substr(8, 4), hash.substr(12, 3),
                     hash.substr(15, 3), hash.substr(18, 12));
}

bool is_ifc_guid(std::string_view id) {
  return id.size() == 22 && std::ranges::all_of(id, [](char c) { return is_word(c) || c == '$'; });
}

/// A topic must have a date. The model's own keeps the report the same from run to run.
std::string date_of(const std::string& path) {
  struct stat status {};
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}",
                     fmt::gmtime(stat(path.c_str(), &status) == 0 ? status.st_mtime : 0));
}

/// A topic for each listed finding that is new, and one for a file that was not checked in full.
class bcf_writer : public format_writer {
 public:
  explicit bcf_writer(std::ostream& out) : zip_(out) {
    zip_.add("bcf.version",
             fmt::format("{}<Version VersionId=\"2.1\"><DetailedVersion>2.1</DetailedVersion></Version>\n",
                         declaration));
  }

  void add(const file_report& file) override {
    file_name_ = printable_file_name(file.path);
    date_ = date_of(file.path);
    const std::string verdict = file_name_ + ": " + verdict_of(file);
    if (!file.failure.empty() || file.nearest_match)
      add_topic({finding_kind::not_evaluated, {}, {}}, file_name_ + " was not checked against its own schema",
                verdict, nullptr);
    for (const finding_group& group : file.found) {
      if (group.about.known) continue;
      std::string rule = heading_of(group.about) + "\n";
      append_rule(rule, group.about);
      if (group.count > group.listed.size())
        rule += fmt::format("  Only {} of this rule's {} findings are topics.\n", group.listed.size(),
                            group.count);
      for (const finding& each : group.listed) {
        std::string description = rule;
        append_finding(description, file_name_, each);
        const known_object* owner = each.why != nullptr ? each.why->owner.get() : nullptr;
        const std::string& subject = owner != nullptr && !owner->name.empty() ? owner->name : each.entity;
        add_topic(group.about, subject.empty() ? each.message : subject + ": " + each.message,
                  description.append(verdict), owner);
      }
    }
  }

  void finish() override { zip_.finish(); }

 private:
  void add_topic(const topic& about, const std::string& title, const std::string& description,
                 const known_object* owner) {
    const std::string guid = uuid_for(fmt::format("{} {}", ++topics_, description));
    const std::string view_guid = uuid_for(guid);
    const bool selects = owner != nullptr && is_ifc_guid(owner->id);
    zip_.add(
        guid + "/markup.bcf",
        fmt::format(
            "{}<Markup>\n<Header><File isExternal=\"true\"><Filename>{}</Filename></File></Header>\n"
            "<Topic Guid=\"{}\" TopicType=\"{}\" "
            "TopicStatus=\"Open\">\n<Title>{}</Title>\n<Index>{}</Index>\n"
            "<Labels>{}</Labels>\n<CreationDate>{}</CreationDate>\n<CreationAuthor>grpvalidate</"
            "CreationAuthor>\n"
            "<Description>{}</Description>\n</Topic>\n{}</Markup>\n",
            declaration, escape_xml(file_name_), guid,
            std::array{"Error", "Warning", "Info"}.at(static_cast<std::size_t>(about.level())),
            escape_xml(printable(title, 200)), topics_,
            escape_xml(about.rule.empty() ? name_of(about.kind) : about.rule), date_, escape_xml(description),
            selects
                ? fmt::format("<Viewpoints Guid=\"{}\"><Viewpoint>viewpoint.bcfv</Viewpoint></Viewpoints>\n",
                              view_guid)
                : ""));
    if (selects)
      zip_.add(guid + "/viewpoint.bcfv",
               fmt::format("{}<VisualizationInfo Guid=\"{}\"><Components><Selection><Component "
                           "IfcGuid=\"{}\"/></Selection>"
                           "<Visibility DefaultVisibility=\"true\"/></Components></VisualizationInfo>\n",
                           declaration, view_guid, owner->id));
  }

  zip_writer zip_;
  std::string file_name_;
  std::string date_;
  std::uint64_t topics_ = 0;
};

}  // namespace

std::unique_ptr<format_writer> make_bcf_writer(std::ostream& out) {
  return std::make_unique<bcf_writer>(out);
}

}  // namespace grp::express
