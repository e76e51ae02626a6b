// Builds a model from its runs in three parallel sweeps: number the rows, resolve their references,
// and index the uses of each block of rows. No two threads count in the same place, so none waits.

#include <absl/container/inlined_vector.h>
#include <fmt/core.h>
#include <malloc.h>

#include <numeric>

#include "express/model/model.hpp"
#include "express/model/name_table.hpp"
#include "express/report/finding_sink.hpp"
#include "express/support/parallel.hpp"
#include "express/support/pool.hpp"

namespace grp::express {
namespace {

constexpr std::uint64_t max_count = 4'000'000'000;

void check_count(std::uint64_t count, std::string_view what) {
  if (count > max_count) throw input_error(fmt::format("past the limit of {} {}", max_count, what));
}

/// Sorts shapes like paths in the inheritance tree, so that most extents are one run of ranks.
bool ranks_before(const shape& a, const shape& b) {
  return std::lexicographical_compare(a.entities.begin(), a.entities.end(), b.entities.begin(),
                                      b.entities.end(),
                                      [](const entity* x, const entity* y) { return x->id < y->id; });
}

/// A reference, on its way from its user's run to its target's block.
struct use {
  std::uint32_t user;
  std::uint16_t role;
  std::uint16_t target;  ///< Counted from the start of its block.
};

/// The uses that one run makes of one block, in the order of the file.
struct delivery {
  std::size_t block;
  std::span<const use> uses;
};

/// What one thread needs while it resolves runs.
struct resolver {
  arena delivered;
  std::vector<std::pair<std::uint32_t, use>> uses;  ///< Each after its block.
};

}  // namespace

class model::linker {
 public:
  linker(model& result, std::vector<record_run>& runs)
      : result_(result), runs_(runs), tallies_(runs.size()), sent_(runs.size()) {
    for (const record_run& run : runs) {
      starts_.push_back(starts_.back() + run.rows.size());
      result.landmarks_.push_back({run.offset, run.lines_before + 1});
      largest_name_ = std::max(largest_name_, run.largest_name);
    }
    check_count(starts_.back(), "instances");
    block_bits_ = std::clamp<int>(static_cast<int>(std::bit_width(starts_.back() / 64)), 12, 16);
    received_.resize((starts_.back() >> block_bits_) + 1);
  }

  findings link(finding_limit limit) {
    finding_sink sink(limit);
    pool<resolver> resolvers;
    result_.rows_ = zeroed_array<row*>(starts_.back());
    {
      name_table names({result_.rows_.data(), result_.rows_.size()}, largest_name_);
      parallel_for_each(runs_.size(), [&](std::size_t run) { number(run, names); });
      // The runs' lists of rows were many small blocks, which the heap would keep.
      if (result_.size() > 100'000) malloc_trim(0);
      if (has_duplicates(names)) disown_duplicates(names, sink);
      mark_mentions(names);
      allot_ranks();
      parallel_for_each(runs_.size(), [&](std::size_t run) {
        resolvers.borrow([] { return std::make_unique<resolver>(); },
                         [&](resolver& scratch) {
                           resolve(run, names, scratch);
                           deliver(run, scratch);
                         });
      });
    }
    allot_uses();
    parallel_for_each(received_.size(), [&](std::size_t block) { index_uses(block); });
    return sink.take();
  }

 private:
  /// For one run and one shape: how many rows, and later the next rank to give out.
  struct tally {
    const shape* type = nullptr;
    std::uint32_t number = 0;
  };

  std::span<row*> rows_of(std::size_t run) const {
    return {result_.rows_.data() + starts_[run], starts_[run + 1] - starts_[run]};
  }

  row* find(const name_table& names, std::uint64_t name) const {
    const std::uint32_t index = names.find(name);
    return index != name_table::absent ? result_.rows_[index] : nullptr;
  }

  void count(std::size_t run, const shape& type) {
    std::vector<tally>& tallies = tallies_[run];
    if (type.id >= tallies.size()) tallies.resize(type.id + 1);
    tallies[type.id].type = &type;
    ++tallies[type.id].number;
  }

  void number(std::size_t run, name_table& names) {
    auto index = static_cast<std::uint32_t>(starts_[run]);
    std::size_t named = 0;
    for (row* each : std::exchange(runs_[run].rows, {})) {
      each->index = index;
      each->line += static_cast<std::uint32_t>(runs_[run].lines_before);
      result_.rows_[index++] = each;
      count(run, *each->type);
      named += each->named;
      if (each->named) names.insert(*each);
    }
    named_ += named;
  }

  bool has_duplicates(const name_table& names) const {
    std::atomic<std::size_t> different = 0;
    parallel_for_each(received_.size(),
                      [&](std::size_t part) { different += names.count(part, received_.size()); });
    return different != named_;
  }

  /// The first row of each name keeps it.
  void disown_duplicates(name_table& names, finding_sink& sink) {
    for (std::size_t i = result_.size(); i-- > 0;)
      if (result_.rows_[i]->named) names.insert(*result_.rows_[i]);
    for (row* each : std::span(result_.rows_.data(), result_.rows_.size())) {
      const row* first = find(names, each->name);
      if (first == each || !each->named) continue;
      if (finding* added = sink.add(plain_topic(finding_kind::syntax), {each->line, each->index})) {
        added->instance = each->name;
        added->entity = each->type->name;
        added->message = fmt::format("duplicate instance name: #{} is already defined on line {}", each->name,
                                     first->line);
      }
      for (cell& slot : std::span(each->cells(), each->type->slots))
        for_each_leaf(slot, [&](cell leaf) {
          if (leaf.is_name()) runs_[0].mentions.push_back(leaf.name());
        });
      each->type = &result_.schema_.unknown_shape();
      each->damaged = true;
      result_.note_damage();
    }
    for (std::size_t run = 0; run < runs_.size(); ++run) {
      tallies_[run].clear();
      for (const row* each : rows_of(run)) count(run, *each->type);
    }
  }

  void mark_mentions(const name_table& names) {
    for (const record_run& run : runs_)
      for (const std::uint64_t name : run.mentions)
        if (row* target = find(names, name)) target->mentioned = true;
  }

  void allot_ranks() {
    std::vector<const shape*> present;
    for (const std::vector<tally>& tallies : tallies_) {
      present.resize(std::max(present.size(), tallies.size()));
      for (const tally& each : tallies)
        if (each.type != nullptr) present[each.type->id] = each.type;
    }
    result_.places_.resize(present.size());
    std::erase(present, nullptr);
    std::sort(present.begin(), present.end(),
              [](const shape* a, const shape* b) { return ranks_before(*a, *b); });
    result_.by_rank_ = zeroed_array<cell>(result_.size());
    std::uint32_t rank = 0;
    for (const shape* type : present) {
      const std::uint32_t first = rank;
      for (std::vector<tally>& tallies : tallies_)
        if (type->id < tallies.size()) rank += std::exchange(tallies[type->id].number, rank);
      result_.places_[type->id] = static_cast<std::uint32_t>(result_.populations_.size());
      result_.populations_.push_back({type,
                                      {result_.by_rank_.data() + first, rank - first},
                                      std::vector<std::uint64_t>(type->positions.size() / 64 + 1)});
      for (const entity* part : type->entities)
        if (auto& cached = result_.extents_[part]; cached == nullptr)
          cached = std::make_unique<cached_extent>();
    }
  }

  /// Ranks the rows, turns names into references, and lists those in `scratch`.
  void resolve(std::size_t run, const name_table& names, resolver& scratch) {
    scratch.uses.clear();
    for (row* each : rows_of(run)) {
      const shape& type = *each->type;
      each->rank = tallies_[run][type.id].number++;
      result_.by_rank_[each->rank] = cell(each);
      if (!each->refers) continue;
      for (std::uint32_t slot = 0; slot < type.slots; ++slot) {
        cell& stored = each->cells()[slot];
        if (!stored.is_name() && !stored.holds_references()) continue;
        const auto role = static_cast<std::uint16_t>(type.members[slot].effective->key);
        for_each_leaf(
            stored, [&, user = each->index ](cell & leaf) __attribute__((always_inline)) {
              if (!leaf.is_name()) return;
              const std::uint32_t target = names.find(leaf.name());
              if (target == name_table::absent) return result_.note_damage();
              leaf = cell(result_.rows_[target]);
              const auto in_block = static_cast<std::uint16_t>(target & ((1U << block_bits_) - 1));
              scratch.uses.emplace_back(target >> block_bits_, use{user, role, in_block});
            });
      }
    }
  }

  /// Groups a run's uses by the block of their target.
  void deliver(std::size_t run, resolver& scratch) {
    auto* grouped = static_cast<use*>(scratch.delivered.allocate(sizeof(use) * scratch.uses.size()));
    std::vector<std::size_t> next(received_.size());
    for (const auto& [block, each] : scratch.uses) ++next[block];
    for (std::size_t block = 0, start = 0; block < next.size(); ++block) {
      if (next[block] != 0) sent_[run].push_back({block, {grouped + start, next[block]}});
      start += std::exchange(next[block], start);
    }
    for (const auto& [block, each] : scratch.uses) grouped[next[block]++] = each;
  }

  void allot_uses() {
    first_of_block_.resize(received_.size() + 1);
    for (std::vector<delivery>& from_run : sent_) {
      for (const delivery& each : std::exchange(from_run, {})) {
        received_[each.block].push_back(each.uses);
        first_of_block_[each.block + 1] += each.uses.size();
      }
    }
    std::partial_sum(first_of_block_.begin(), first_of_block_.end(), first_of_block_.begin());
    check_count(first_of_block_.back(), "references");
    result_.first_use_ = zeroed_array<std::uint32_t>(result_.size() + std::size_t{1});
    result_.users_ = zeroed_array<cell>(first_of_block_.back());
    result_.roles_ = zeroed_array<std::uint16_t>(first_of_block_.back());
  }

  /// A counting sort. The start of each row's uses moves to their end, which is the next row's start.
  void index_uses(std::size_t block) {
    const std::size_t first = block << block_bits_;
    const std::span next(result_.first_use_.data() + first + 1,
                         std::min(std::size_t{1} << block_bits_, result_.size() - first));
    for (const std::span<const use> uses : received_[block])
      for (const use& each : uses) ++next[each.target];
    auto start = static_cast<std::uint32_t>(first_of_block_[block]);
    for (std::uint32_t& entry : next) start += std::exchange(entry, start);
    for (const std::span<const use> uses : received_[block]) {
      for (const use& each : uses) {
        const std::uint32_t position = next[each.target]++;
        result_.users_[position] = cell(result_.rows_[each.user]);
        result_.roles_[position] = each.role;
      }
    }
    start = static_cast<std::uint32_t>(first_of_block_[block]);
    for (std::size_t i = 0; i < next.size(); start = next[i++])
      order_by_role(*result_.rows_[first + i], start, next[i]);
  }

  [[gnu::always_inline]] void order_by_role(const row& target, std::uint32_t first, std::uint32_t last) {
    std::uint16_t* roles = result_.roles_.data();
    population& used = result_.populations_[result_.place_of(*target.type)];
    bool ordered = true;
    for (std::uint32_t i = first; i < last; ++i) {
      if (i > first && roles[i - 1] == roles[i]) continue;
      ordered &= i == first || roles[i - 1] < roles[i];
      const std::atomic_ref seen(used.roles[roles[i] / 64]);
      const std::uint64_t bit = std::uint64_t{1} << roles[i] % 64;
      if ((seen.load(std::memory_order_relaxed) & bit) == 0) seen.fetch_or(bit, std::memory_order_relaxed);
    }
    if (!ordered) sort_by_role(first, last);
  }

  /// Few roles refer to any one row, so each in turn is moved to the front.
  [[gnu::noinline]] void sort_by_role(std::uint32_t first, std::uint32_t last) {
    std::uint16_t* roles = result_.roles_.data();
    cell* users = result_.users_.data();
    absl::InlinedVector<std::pair<std::uint16_t, cell>, 16> later;
    while (!std::is_sorted(roles + first, roles + last)) {
      const std::uint16_t lowest = *std::min_element(roles + first, roles + last);
      later.clear();
      for (std::uint32_t i = first; i < last; ++i) {
        if (roles[i] != lowest) {
          later.emplace_back(roles[i], users[i]);
        } else {
          users[first] = users[i];
          roles[first++] = lowest;
        }
      }
      for (std::size_t i = 0; i < later.size(); ++i) std::tie(roles[first + i], users[first + i]) = later[i];
    }
  }

  model& result_;
  std::vector<record_run>& runs_;
  std::vector<std::size_t> starts_{0};
  std::vector<std::vector<tally>> tallies_;
  std::uint64_t largest_name_ = 0;
  std::atomic<std::size_t> named_ = 0;
  int block_bits_ = 0;
  std::vector<std::vector<delivery>> sent_;                  ///< By run.
  std::vector<std::vector<std::span<const use>>> received_;  ///< By block.
  std::vector<std::uint64_t> first_of_block_;
};

model::model(const dictionary& schema, std::vector<record_run> runs, std::vector<arena> memory,
             findings& found, finding_limit limit)
    : schema_(schema), memory_(std::move(memory)) {
  merge(found, linker(*this, runs).link(limit), limit);
}

}  // namespace grp::express
