#include <fmt/core.h>

#include "express/check/jobs.hpp"
#include "express/eval/equality.hpp"

namespace grp::express {
namespace {

constexpr std::size_t partition_size = 32'768;
constexpr std::size_t most_partitions = 16;

/// One UNIQUE rule on one model. Its partitions share the work of hashing: whichever run at the
/// same time take pieces of it in turn.
class unique_check {
 public:
  unique_check(const unique_rule& rule, std::size_t size, std::size_t partitions)
      : key_(*rule.key),
        owner_(*rule.owner),
        partitions_(partitions),
        hashes_(size),
        hashed_(size / piece_size + 1) {}

  void run(inspector& worker, std::size_t partition) {
    const std::span<const cell> extent = worker.population.extent(owner_);
    for (std::size_t piece = 0; (piece = next_piece_++) < hashed_.size();) hash_piece(worker, extent, piece);
    for (std::size_t piece = 0; piece < hashed_.size(); ++piece)
      hash_piece(worker, extent, piece);  // Waits for others'.

    // Nearly every hash is alone in its place of a table, and needs no sorting.
    const auto is_mine = [&](std::uint64_t hash) {
      return hash > faulty && ((hash >> 32) * partitions_ >> 32) == partition;
    };
    std::vector<std::uint8_t> crowding(std::bit_ceil(extent.size() / partitions_ * 8));
    const auto crowd = [&](std::uint64_t hash) -> std::uint8_t& {
      return crowding[hash >> 2 & (crowding.size() - 1)];
    };
    for (const std::uint64_t hash : std::span(hashes_.data(), hashes_.size()))
      if (is_mine(hash)) crowd(hash) += crowd(hash) < 2;
    std::vector<std::pair<std::uint64_t, const row*>> mine;
    for (std::size_t i = 0; i < extent.size(); ++i) {
      if (hashes_[i] == faulty && partition == 0) report_fault(worker, *extent[i].target());
      if (is_mine(hashes_[i]) && crowd(hashes_[i]) == 2) mine.emplace_back(hashes_[i], extent[i].target());
    }
    std::sort(mine.begin(), mine.end(), [](const auto& a, const auto& b) {
      return a.first != b.first ? a.first < b.first : a.second->index < b.second->index;
    });
    for (std::size_t first = 0, last = 0; first < mine.size(); first = last) {
      while (last < mine.size() && mine[last].first == mine[first].first) ++last;
      if (last - first > 1) compare(worker, std::span(mine).subspan(first, last - first));
    }
  }

 private:
  static constexpr std::size_t piece_size = 4096;
  // In place of a hash.
  static constexpr std::uint64_t equals_nothing = 0;
  static constexpr std::uint64_t faulty = 1;

  value key_of(machine& m, const row& instance) const {
    return m.call(m.code.find(key_), value::of(instance));
  }

  void hash_piece(inspector& worker, std::span<const cell> extent, std::size_t piece) {
    std::call_once(hashed_[piece], [&] {
      machine& m = worker.m;
      for (std::size_t i = piece * piece_size; i < std::min(extent.size(), (piece + 1) * piece_size); ++i) {
        if (m.next_element(value::of(extent, value_kind::set), i).instance().damaged) continue;
        const machine::scratch_scope scope(m);
        m.begin();
        const value key = key_of(m, *extent[i].target());
        // A key with an unset member is UNKNOWN to equal any other.
        const bool complete = equal(m, key, key, sameness::instance) == logical::yes;
        hashes_[i] = m.raised != nullptr ? faulty
                     : complete          ? hash_of(m, key, sameness::instance) | 2
                                         : equals_nothing;
        scope.release();
      }
    });
  }

  void report_fault(inspector& worker, const row& instance) const {
    const machine::scratch_scope scope(worker.m);
    worker.evaluate(key_, [&] { return key_of(worker.m, instance); });
    worker.m.raise(faults::out_of_steps);  // If not the key, then comparing it did.
    worker.report_rule(finding_kind::unique, key_, &instance, no_subject,
                       [&](machine& other) { return key_of(other, instance); });
    scope.release();
  }

  /// The first of each group names the second, and every other names the first.
  void compare(inspector& worker, std::span<const std::pair<std::uint64_t, const row*>> same_hash) const {
    machine& m = worker.m;
    const auto report = [&](const row& instance, const row& other) {
      const topic& about = worker.topic_of(finding_kind::unique, key_);
      worker.report(about, &instance, [&] {
        return fmt::format("has the same {} as {} on line {}", about.text,
                           other.named ? fmt::format("#{}", other.name) : "the record", other.line);
      });
    };
    struct group {
      value key;
      const row* first;
      bool reported;
    };
    const machine::scratch_scope scope(m);
    std::vector<group> groups;
    for (const auto& entry : same_hash) {
      m.begin();
      const value key = key_of(m, *entry.second);
      const auto match = std::find_if(groups.begin(), groups.end(), [&](const group& each) {
        return equal(m, key, each.key, sameness::instance) == logical::yes;
      });
      if (match == groups.end()) {
        groups.push_back({key, entry.second, false});
        continue;
      }
      if (!std::exchange(match->reported, true)) report(*match->first, *entry.second);
      report(*entry.second, *match->first);
    }
    scope.release();
  }

  const code& key_;
  const entity& owner_;
  std::size_t partitions_;
  zeroed_array<std::uint64_t> hashes_;
  std::vector<std::once_flag> hashed_;
  std::atomic<std::size_t> next_piece_ = 0;
};

}  // namespace

void add_unique_jobs(std::vector<job>& jobs, const model& population, const rule_selection& selection) {
  for (const unique_rule& rule : population.schema().all().unique_rules) {
    const std::size_t size = population.extent_size(*rule.owner);
    if (size < 2 || !selects(selection, finding_kind::unique, *rule.key)) continue;
    const std::size_t partitions = std::min(size / partition_size + 1, most_partitions);
    const auto shared = std::make_shared<unique_check>(rule, size, partitions);
    for (std::size_t partition = 0; partition < partitions; ++partition)
      jobs.push_back(
          {[shared, partition](inspector& worker) { shared->run(worker, partition); }, partitions});
  }
}

}  // namespace grp::express
