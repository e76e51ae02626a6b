// The kernel of heat.xml: one Jacobi step on a worker's rows of the plate.

#include <algorithm>
#include <cmath>

#include "grp/script/strategy.hpp"

namespace {

using namespace grp::script;
using row = std::span<const double>;

/// Gives each cell the mean of its four neighbours, and returns the largest change.
double relax(row above, row old, row below, std::span<double> result) {
  double change = 0;
  for (std::size_t j = 0; j < old.size(); ++j) {
    double left = j > 0 ? old[j - 1] : 0, right = j + 1 < old.size() ? old[j + 1] : 0;
    result[j] = (above[j] + below[j] + left + right) / 4;
    change = std::max(change, std::abs(result[j] - old[j]));
  }
  return change;
}

/// The row that a neighbour sent, or the plate's edge if there is none.
std::vector<double> border(const matrix_view& sent, std::size_t columns, double edge) {
  std::vector<double> result(columns, edge);
  if (sent.rows > 0) std::copy_n(sent.cells.begin(), std::min(columns, sent.columns), result.begin());
  return result;
}

void diffuse(context& job) {
  auto plate = job.read("plate");
  matrix next{plate.rows, plate.columns};
  double change = 0;
  // The inner rows come first, while the neighbours' rows are still on their way.
  for (std::size_t i = 1; i + 1 < plate.rows; ++i) {
    job.checkpoint();
    change = std::max(change, relax(plate[i - 1], plate[i], plate[i + 1], next[i]));
  }
  if (plate.rows > 0) {
    auto above = border(job.read("above"), plate.columns, job.number("top"));
    auto below = border(job.read("below"), plate.columns, 0);
    auto last = plate.rows - 1;
    change = std::max(change, relax(above, plate[0], last > 0 ? plate[1] : row{below}, next[0]));
    if (last > 0) change = std::max(change, relax(plate[last - 1], plate[last], below, next[last]));
  }
  job.write("into", std::move(next));
  job.write("change", change);
}

}  // namespace

void grp::script::grp_strategies_1(std::vector<strategy>& offered) {
  offered.push_back({"diffuse",
                     {{"plate"},
                      {"above"},
                      {"below"},
                      {"top", role::number},
                      {"into", role::output},
                      {"change", role::output}},
                     diffuse});
}
