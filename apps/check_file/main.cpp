#include <grp/express/check_file.hpp>
#include <iostream>

int main(int argc, char** argv) {
  using namespace grp::express;
  schema_library schemas({.folders = schema_library::default_folders()});
  const file_report report = check_file(schemas, argc > 1 ? argv[1] : "-");
  std::cout << summary_line(report);  // The findings are in report.found.
  return report.result() == verdict::valid ? 0 : 1;
}
