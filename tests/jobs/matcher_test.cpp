// The communicator steps, with the workers and their parcels in every order that a seed can draw.

#include "groups/script/running/matcher.hpp"

#include <gmock/gmock.h>

#include <numeric>
#include <random>

namespace grp::script {
namespace {

using numbers = std::vector<double>;

struct planned_step {
  std::string signature;
  collective plan;
  numbers expected;
};

value column(const numbers& cells) {
  matrix result{cells.size(), 1};
  result.cells = cells;
  return value{std::move(result)};
}

/// Worker r holds the one number 100 * step + r, or as a root those of all workers.
planned_step plan_step(unsigned kind, rank_type root, seat self, unsigned step) {
  numbers all(self.workers);
  std::iota(all.begin(), all.end(), 100.0 * step);
  value own{all[self.rank]};
  auto signature = std::to_string(kind) + ' ' + std::to_string(root);
  numbers neighbours;
  if (self.rank > 0 || root > 0) neighbours.push_back(all[(self.rank + self.workers - 1) % self.workers]);
  if (self.rank + 1 < self.workers || root > 0) neighbours.push_back(all[(self.rank + 1) % self.workers]);
  switch (kind) {
    case 0: return {signature, broadcast(self, root, own), {all[root]}};
    case 1: return {signature, scatter(self, root, column(all)), {all[self.rank]}};
    case 2: return {signature, gather(self, root, own), self.rank == root ? all : numbers{}};
    case 3: return {signature, reduce(self, find_reduction("max"), own), {all.back()}};
    case 4: return {signature, exchange(self, own, 1, root > 0), neighbours};
    default: return {signature, barrier(self), {}};
  }
}

class simulation {
 public:
  static constexpr unsigned kinds = 6, steps = 12;

  /// With `deviate`, one worker takes one step of another kind.
  simulation(unsigned seed, bool deviate) : random_(seed), size_(2 + seed % 5), programs_(size_) {
    auto odd_step = random_() % steps, odd_worker = random_() % size_;
    for (unsigned step = 0; step <= steps; ++step) {
      // As in a task, a barrier comes last.
      unsigned kind = step < steps ? random_() % kinds : kinds - 1, root = random_() % size_;
      for (rank_type rank = 0; rank < size_; ++rank) {
        bool is_odd = deviate && step == odd_step && rank == odd_worker;
        programs_[rank].push_back(plan_step(is_odd ? (kind + 1) % kinds : kind, root, {rank, size_}, step));
      }
    }
    for (rank_type rank = 0; rank < size_; ++rank) {
      workers_.emplace_back(seat{rank, size_}, [this](const parcel& x, const auto& done) { carry(x, done); });
      events_.emplace_back([this, rank] { take_step(rank, 0); });
    }
  }

  /// Returns whether every round closed.
  bool run() {
    for (int tick = 0; tick < 3; ++tick) {
      while (!events_.empty()) {
        std::swap(events_[random_() % events_.size()], events_.back());
        auto next = std::move(events_.back());
        events_.pop_back();
        next();
      }
      for (auto& x : workers_) x.on_tick();
    }
    return closed_ == size_ * (steps + 1);
  }

  unsigned wrong_results = 0;

 private:
  void take_step(rank_type rank, unsigned step) {
    if (step > steps) return;
    auto proceed = [=, this] { events_.emplace_back([=, this] { take_step(rank, step + 1); }); };
    bool in_background = random_() % 2 == 0;
    const auto& planned = programs_[rank][step];
    auto on_results = [=, this, &planned](const std::vector<value>& results) {
      numbers got;
      for (const auto& x : results)
        got.insert(got.end(), x.as_matrix().cells.begin(), x.as_matrix().cells.end());
      wrong_results += got == planned.expected ? 0 : 1;
      if (!in_background) proceed();
    };
    workers_[rank].start({planned.signature, "here"}, planned.plan, on_results, [this] { ++closed_; });
    if (in_background) proceed();
  }

  void carry(const parcel& x, const matcher::callback& done) {
    auto left = std::make_shared<rank_type>(x.to == all_others ? size_ - 1 : 1);
    auto acknowledge = [=, this] {
      if (--*left == 0) events_.push_back(done);
    };
    for (rank_type to = 0; to < size_; ++to) {
      if (x.to == all_others ? to != x.from : to == x.to)
        events_.emplace_back([=, this] { workers_[to].on_parcel(x, acknowledge); });
    }
  }

  std::mt19937 random_;
  rank_type size_;
  std::vector<std::vector<planned_step>> programs_;
  std::deque<matcher> workers_;
  std::vector<std::function<void()>> events_;
  unsigned closed_ = 0;
};

TEST(JobMatcher, GivesTheSameResultsInAnyOrder) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    simulation job{seed, false};
    EXPECT_TRUE(job.run()) << seed;
    EXPECT_EQ(job.wrong_results, 0) << seed;
  }
}

TEST(JobMatcher, FindsEveryWorkerThatDeviates) {
  for (unsigned seed = 0; seed < 300; ++seed)
    EXPECT_THROW(simulation(seed, true).run(), step_failure) << seed;
}

}  // namespace
}  // namespace grp::script
