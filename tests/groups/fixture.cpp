#include "tests/groups/fixture.hpp"

#include <csignal>
#include <deque>
#include <numeric>
#include <random>
#include <thread>

#include <caf/actor_config.hpp>
#include <caf/make_actor.hpp>
#include <caf/monitorable_actor.hpp>

#include "groups/wire/sending.hpp"

namespace grp::test {
namespace {

caf::actor_system_config& prepared(caf::actor_system_config& config, hosting where) {
  configure_for_tests(config, where == hosting::local_nodes ? reach::network : reach::process);
  return config;
}

template <class T>
T value_of(caf::expected<T> x) {
  if (!x) throw std::runtime_error{describe(x.error())};
  return std::move(*x);
}

}  // namespace

caf::error pending_answer::error() const {
  return wait().match_elements<caf::error>() ? wait().get_as<caf::error>(0) : caf::error{};
}

const caf::message& pending_answer::wait() const {
  if (answer_.wait_for(60s) != std::future_status::ready) throw std::runtime_error{"no answer came"};
  return answer_.get();
}

struct with_workers::mailbox {
  std::mutex mutex;
  std::vector<std::promise<caf::message>> answers;
  std::deque<caf::message> others;
};

/// Takes answers of any type, which CAF's own actors cannot.
class with_workers::caller final : public caf::monitorable_actor {
 public:
  caller(caf::actor_config& config, std::shared_ptr<mailbox> mail)
      : monitorable_actor(config), mail_(std::move(mail)) {}

  void enqueue(caf::mailbox_element_ptr element, caf::execution_unit*) override {
    std::scoped_lock lock{mail_->mutex};
    auto content = element->move_content_to_message();
    if (!element->mid.is_response()) return mail_->others.push_back(content);
    mail_->answers.at(element->mid.request_id().integer_value() - 1).set_value(content);
  }

 private:
  std::shared_ptr<mailbox> mail_;
};

with_workers::with_workers(hosting where)
    : where(where),
      system(prepared(config, where)),
      local(system, "local", test_services(false)),
      children(local, {GRP_TEST_NODE}),
      mail_(std::make_shared<mailbox>()) {
  caf::actor_config settings;
  caller_ =
      caf::make_actor<caller, caf::actor>(system.next_actor_id(), system.node(), &system, settings, mail_);
}

with_workers::~with_workers() {
  end_caller();
  std::scoped_lock lock{mail_->mutex};
  mail_->others.clear();
}

std::vector<member> with_workers::workers(std::size_t count, std::optional<int> number) {
  if (where == hosting::local_nodes) value_of(children.start(count));
  std::vector<member> result;
  while (result.size() < count) {
    auto name = 'n' + std::to_string(++started_);
    auto host = where == hosting::local_nodes ? name : local.name();
    result.push_back(
        value_of(local.spawn(host, "worker", caf::make_message(name, number.value_or(started_)))));
    result.back().name = name;
  }
  return result;
}

pending_answer with_workers::request(const caf::actor& whom, caf::message content) {
  std::unique_lock lock{mail_->mutex};
  pending_answer result{mail_->answers.emplace_back().get_future()};
  auto id = mail_->answers.size();
  lock.unlock();
  detail::send_request(caf::actor_cast<caf::strong_actor_ptr>(caller_), whom, id, std::move(content),
                       nullptr);
  return result;
}

caf::message with_workers::next_mail() {
  caf::message result;
  auto arrived = eventually([&] {
    std::scoped_lock lock{mail_->mutex};
    if (mail_->others.empty()) return false;
    result = mail_->others.front();
    mail_->others.pop_front();
    return true;
  });
  if (!arrived) throw std::runtime_error{"no mail came"};
  return result;
}

void with_workers::kill(const member& worker) {
  if (auto pid = children.pid(worker.name)) {
    ::kill(*pid, SIGKILL);
  } else {
    detail::post({}, worker.handle, caf::exit_msg{{}, caf::exit_reason::kill});
  }
}

void with_workers::pause(const member& worker) { ASSERT_FALSE(ask(worker.handle, pause_atom_v).error()); }

void with_workers::resume(const member& worker) { ASSERT_FALSE(ask(worker.handle, resume_atom_v).error()); }

void with_workers::await_size(const caf::actor& group, std::size_t actors) {
  ASSERT_TRUE(eventually([&] { return ask(group, view_atom_v).get<view>().actors == actors; }));
}

member_stats with_workers::stats_of(const caf::actor& group, const std::string& name) {
  for (const auto& x : ask(group, stats_atom_v).get<std::vector<member_stats>>()) {
    if (x.name == name) return x;
  }
  throw std::runtime_error{"no statistics for " + name};
}

void with_workers::end_caller() {
  caf::actor_cast<caller*>(caller_)->cleanup(caf::exit_reason::user_shutdown, nullptr);
}

numbers with_workers::up_to(int count) {
  numbers result(count);
  std::iota(result.begin(), result.end(), 1);
  return result;
}

numbers with_workers::squares(numbers xs, int plus) {
  for (auto& x : xs) x = x * x + plus;
  return xs;
}

bytes with_workers::noise(std::size_t size) {
  std::minstd_rand random{size};
  std::string text(size, '\0');
  for (auto& x : text) x = static_cast<char>(random());
  return bytes{std::move(text)};
}

bool eventually(const std::function<bool()>& condition) {
  for (auto end = std::chrono::steady_clock::now() + 60s; std::chrono::steady_clock::now() < end;) {
    if (condition()) return true;
    std::this_thread::sleep_for(2ms);
  }
  return false;
}

}  // namespace grp::test
