#include "tests/express/mutation.hpp"

namespace grp::express::test {
namespace {

struct stretch {
  std::size_t start;
  std::size_t size;
};

/// A random `#n`: one that names a record, or one that refers to it.
stretch random_name(const std::string& model, std::mt19937& random, bool names_record) {
  while (true) {
    const std::size_t start = model.find('#', random() % model.size());
    if (start == std::string::npos) continue;
    const std::size_t end = model.find_first_not_of("0123456789", start + 1);
    if ((model[model.find_first_not_of(' ', end)] == '=') == names_record) return {start, end - start};
  }
}

}  // namespace

std::string mutated(std::string model, std::mt19937& random, int changes) {
  for (int i = 0; i < changes; ++i) {
    const stretch other = random_name(model, random, true);
    const stretch reference = random_name(model, random, false);
    const auto kind = random() % 8;
    model.replace(reference.start, reference.size,
                  kind == 0   ? "$"
                  : kind == 1 ? "#999999999"
                              : model.substr(other.start, other.size));
  }
  return model;
}

}  // namespace grp::express::test
