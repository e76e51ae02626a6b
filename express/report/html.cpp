#include <ostream>

#include "express/report/formats.hpp"

namespace grp::express {
namespace {

constexpr std::string_view page =
#include "page.html.inc"
    ;
constexpr std::string_view marker = "REPORT_GOES_HERE";

/// The page holds the JSON report, and draws only the findings that are in view.
class html_writer : public format_writer {
 public:
  explicit html_writer(std::ostream& out) : out_(out), data_(make_json_writer(out, true)) {
    out_ << page.substr(0, page.find(marker));
  }

  void add(const file_report& file) override { data_->add(file); }

  void finish() override {
    data_->finish();
    out_ << page.substr(page.find(marker) + marker.size());
  }

 private:
  std::ostream& out_;
  std::unique_ptr<format_writer> data_;
};

}  // namespace

std::unique_ptr<format_writer> make_html_writer(std::ostream& out) {
  return std::make_unique<html_writer>(out);
}

}  // namespace grp::express
