// The strategies that need no plug-in.

#include <numeric>

#include <fmt/core.h>

#include "groups/script/running/catalogue.hpp"

namespace grp::script {
namespace {

void multiply(context& job) {
  auto left = job.read("left"), right = job.read("right");
  if (left.columns != right.rows) {
    throw std::runtime_error{fmt::format("cannot multiply a {} x {} by a {} x {} matrix", left.rows,
                                         left.columns, right.rows, right.columns)};
  }
  matrix product{left.rows, right.columns};
  for (std::size_t i = 0; i < left.rows; ++i) {
    job.checkpoint();
    auto sums = product[i];
    for (std::size_t k = 0; k < right.rows; ++k) {
      auto factor = left[i][k];
      auto terms = right[k];
      for (std::size_t j = 0; j < terms.size(); ++j) sums[j] += factor * terms[j];
    }
  }
  job.write("into", std::move(product));
}

void sum(context& job) {
  auto terms = job.read("value");
  job.write("into", std::accumulate(terms.cells.begin(), terms.cells.end(), 0.0));
}

void shape(context& job) {
  auto measured = job.read("value");
  job.write("rows", static_cast<double>(measured.rows));
  job.write("columns", static_cast<double>(measured.columns));
}

}  // namespace

std::vector<strategy> built_in_strategies() {
  return {
      {"multiply", {{"left"}, {"right"}, {"into", role::output}}, multiply},
      {"shape", {{"value"}, {"rows", role::output, "rows"}, {"columns", role::output, "columns"}}, shape},
      {"sum", {{"value"}, {"into", role::output}}, sum},
  };
}

}  // namespace grp::script
