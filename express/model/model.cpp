#include "express/model/model.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <numeric>

#include "express/report/finding_sink.hpp"
#include "express/support/parallel.hpp"

namespace grp::express {
namespace {

constexpr std::uint64_t max_count = 4'000'000'000;

void check_count(std::uint64_t count, std::string_view what) {
  if (count > max_count) throw input_error(fmt::format("past the limit of {} {}", max_count, what));
}

std::uint32_t increment(std::uint32_t& shared) {
  return std::atomic_ref(shared).fetch_add(1, std::memory_order_relaxed);
}

/// Finds rows by name: directly where names are dense, and by hashing where they are not.
/// Of several rows with one name, it keeps the first in the file.
class name_table {
 public:
  name_table(std::size_t count, std::uint64_t largest)
      : direct_(largest / 4 < count + 1024), entries_(direct_ ? largest + 1 : std::bit_ceil(count * 2 + 1)) {}

  /// Thread-safe. Returns whether the name was taken.
  bool insert(row* added) {
    for (std::size_t i = home(added->name);; i = next(i)) {
      const std::atomic_ref entry(entries_[i]);
      row* seen = nullptr;
      if (entry.compare_exchange_strong(seen, added)) return false;
      if (seen->name != added->name) continue;
      while (added->index < seen->index && !entry.compare_exchange_weak(seen, added)) continue;
      return true;
    }
  }

  row* find(std::uint64_t name) const {
    if (direct_) return name < entries_.size() ? entries_[name] : nullptr;
    std::size_t i = home(name);
    while (entries_[i] != nullptr && entries_[i]->name != name) i = next(i);
    return entries_[i];
  }

 private:
  std::size_t home(std::uint64_t name) const {
    return direct_ ? name : absl::Hash<std::uint64_t>()(name) & (entries_.size() - 1);
  }
  std::size_t next(std::size_t i) const { return (i + 1) & (entries_.size() - 1); }

  bool direct_;
  zeroed_array<row*> entries_;
};

/// Sorts shapes like paths in the inheritance tree, so that most extents are one run of ranks.
bool ranks_before(const shape& a, const shape& b) {
  return std::lexicographical_compare(a.entities.begin(), a.entities.end(), b.entities.begin(),
                                      b.entities.end(),
                                      [](const entity* x, const entity* y) { return x->id < y->id; });
}

}  // namespace

/// Builds a model in a few parallel sweeps over its runs.
class model::linker {
 public:
  linker(model& result, std::vector<record_run>& runs) : result_(result), runs_(runs), tallies_(runs.size()) {
    for (const record_run& run : runs) {
      starts_.push_back(starts_.back() + run.rows.size());
      largest_name_ = std::max(largest_name_, run.largest_name);
    }
    check_count(starts_.back(), "instances");
  }

  findings link(finding_limit limit) {
    finding_sink sink(limit);
    const std::size_t count = starts_.back();
    result_.rows_ = zeroed_array<row*>(count);
    result_.first_use_ = zeroed_array<std::uint32_t>(count + 2);
    {
      name_table names(count, largest_name_);
      parallel_for_each(runs_.size(), [&](std::size_t run) { number(run, names); });
      // The runs' lists of rows were many small blocks, which the heap would keep.
      if (count > 100'000) malloc_trim(0);
      if (has_duplicates_) disown_duplicates(names, sink);
      mark_mentions(names);
      parallel_for_each(runs_.size(), [&](std::size_t run) { resolve(run, names); });
    }
    allot_ranks();
    allot_uses();
    parallel_for_each(runs_.size(), [&](std::size_t run) { place(run); });
    parallel_for_each(runs_.size(), [&](std::size_t run) { order_uses(run); });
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

  void number(std::size_t run, name_table& names) {
    auto index = static_cast<std::uint32_t>(starts_[run]);
    for (row* each : std::exchange(runs_[run].rows, {})) {
      each->index = index;
      each->line += static_cast<std::uint32_t>(runs_[run].lines_before);
      result_.rows_[index++] = each;
      if (each->named && names.insert(each)) has_duplicates_ = true;
    }
  }

  void disown_duplicates(const name_table& names, finding_sink& sink) {
    for (row* each : std::span(result_.rows_.data(), result_.rows_.size())) {
      const row* first = names.find(each->name);
      if (first == each) continue;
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
  }

  void mark_mentions(const name_table& names) {
    for (const record_run& run : runs_)
      for (const std::uint64_t name : run.mentions)
        if (row* target = names.find(name)) target->mentioned = true;
  }

  /// Turns names into references. The uses of row i are counted in first_use_[i + 2].
  void resolve(std::size_t run, const name_table& names) {
    std::vector<tally>& tallies = tallies_[run];
    std::uint64_t uses = 0;
    for (row* each : rows_of(run)) {
      if (each->type->id >= tallies.size()) tallies.resize(each->type->id + 1);
      tallies[each->type->id].type = each->type;
      ++tallies[each->type->id].number;
      for (cell& slot : std::span(each->cells(), each->type->slots)) {
        for_each_leaf(slot, [&](cell& leaf) {
          if (!leaf.is_name()) return;
          const row* target = names.find(leaf.name());
          if (target == nullptr) return result_.note_damage();
          leaf = cell(target);
          increment(result_.first_use_[target->index + 2]);
          ++uses;
        });
      }
    }
    use_count_ += uses;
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

  /// Leaves the start of row i's uses in first_use_[i + 1]. Placing them moves that to their end,
  /// which is the start of the next row's.
  void allot_uses() {
    check_count(use_count_, "references");
    std::uint32_t* counts = result_.first_use_.data();
    std::partial_sum(counts, counts + result_.first_use_.size(), counts);
    result_.users_ = zeroed_array<cell>(use_count_);
    result_.roles_ = zeroed_array<std::uint16_t>(use_count_);
  }

  void place(std::size_t run) {
    for (row* each : rows_of(run)) {
      each->rank = tallies_[run][each->type->id].number++;
      result_.by_rank_[each->rank] = cell(each);
      for (std::uint32_t slot = 0; slot < each->type->slots; ++slot) {
        for_each_leaf(each->cells()[slot], [&](cell leaf) {
          if (!leaf.is(cell_kind::reference)) return;
          const std::uint64_t role = each->type->members[slot].effective->key;
          result_.users_[increment(result_.first_use_[leaf.target()->index + 1])] =
              cell(cell_kind::integer, role << 32 | each->index);
        });
      }
    }
  }

  /// Threads placed each row's uses in any order, as (role, user) numbers.
  void order_uses(std::size_t run) {
    const std::uint32_t* first = result_.first_use_.data();
    cell* users = result_.users_.data();
    const auto before = [](cell a, cell b) { return a.payload() < b.payload(); };
    for (std::size_t i = starts_[run]; i < starts_[run + 1]; ++i) {
      if (!std::is_sorted(users + first[i], users + first[i + 1], before))
        std::sort(users + first[i], users + first[i + 1], before);
      population& used = result_.populations_[result_.places_[result_.rows_[i]->type->id]];
      for (std::size_t use = first[i]; use < first[i + 1]; ++use) {
        const auto role = result_.roles_[use] = static_cast<std::uint16_t>(users[use].payload() >> 32);
        users[use] = cell(result_.rows_[static_cast<std::uint32_t>(users[use].payload())]);
        const std::atomic_ref seen(used.roles[role / 64]);
        const std::uint64_t bit = std::uint64_t{1} << role % 64;
        if ((seen.load(std::memory_order_relaxed) & bit) == 0) seen.fetch_or(bit, std::memory_order_relaxed);
      }
    }
  }

  model& result_;
  std::vector<record_run>& runs_;
  std::vector<std::size_t> starts_{0};
  std::vector<std::vector<tally>> tallies_;
  std::uint64_t largest_name_ = 0;
  std::atomic<std::uint64_t> use_count_ = 0;
  std::atomic<bool> has_duplicates_ = false;
};

model::model(const dictionary& schema, std::vector<record_run> runs, std::vector<arena> memory,
             findings& found, finding_limit limit)
    : schema_(schema), memory_(std::move(memory)) {
  merge(found, linker(*this, runs).link(limit), limit);
}

std::size_t model::extent_size(const entity& of) const {
  std::size_t total = 0;
  if (!extents_.contains(&of)) return total;
  for (const population& each : populations_)
    if (each.type->is(of)) total += each.instances.size();
  return total;
}

std::span<const cell> model::extent(const entity& of) const {
  const auto found = extents_.find(&of);
  if (found == extents_.end()) return {};
  cached_extent& cached = *found->second;
  std::call_once(cached.built, [&] {
    std::vector<std::span<const cell>> pieces;
    for (const population& each : populations_)
      if (each.type->is(of)) pieces.push_back(each.instances);
    cached.instances = {pieces.front().data(), pieces.back().data() + pieces.back().size()};
    const std::size_t total = extent_size(of);
    if (cached.instances.size() == total) return;
    cached.storage = zeroed_array<cell>(total);
    cell* next = cached.storage.data();
    for (const std::span<const cell> piece : pieces) next = std::copy(piece.begin(), piece.end(), next);
    cached.instances = {cached.storage.data(), total};
  });
  return cached.instances;
}

}  // namespace grp::express
