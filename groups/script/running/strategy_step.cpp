#include "groups/script/running/strategy_step.hpp"

#include "groups/script/running/crash_notice.hpp"

namespace grp::script {
namespace {

struct argument {
  role is;
  std::string text;
  std::optional<expression> formula = {};
};

using arguments = std::map<std::string, argument>;

class bound_context final : public context {
 public:
  bound_context(workspace& space, const arguments& given) : space_(space), given_(given) {}

  std::size_t rank() const override { return space_.self.rank; }
  std::size_t workers() const override { return space_.self.workers; }
  void checkpoint() override { space_.control.checkpoint(); }

  matrix_view read(const std::string& parameter) override { return input(parameter).as_matrix(); }

  double number(const std::string& parameter) override {
    const auto* found = find(parameter, role::number);
    return found != nullptr ? found->formula->number(space_) : input(parameter).as_number();
  }

  std::string text(const std::string& parameter) override {
    const auto* found = find(parameter, role::text);
    return found != nullptr ? found->text : std::string{input(parameter).as_text()};
  }

  void write(const std::string& parameter, matrix result) override {
    output(parameter, value{std::move(result)});
  }
  void write(const std::string& parameter, double result) override { output(parameter, value{result}); }
  void write(const std::string& parameter, std::string result) override {
    output(parameter, value{std::move(result)});
  }

 private:
  const argument* find(const std::string& parameter, role is) const {
    auto found = given_.find(parameter);
    return found != given_.end() && found->second.is == is ? &found->second : nullptr;
  }

  const std::string& name_for(const std::string& parameter, role is) const {
    if (const auto* found = find(parameter, is)) return found->text;
    throw std::runtime_error{"it uses the parameter " + parameter + " otherwise than it declared"};
  }

  value input(const std::string& parameter) { return space_.get(name_for(parameter, role::input)); }

  void output(const std::string& parameter, value result) {
    space_.set(name_for(parameter, role::output), std::move(result));
  }

  workspace& space_;
  const arguments& given_;
};

}  // namespace

step compile_strategy(const element& call, const strategy& chosen, name_ledger& names) {
  std::vector<std::string> known{"name", "on"};
  for (const auto& x : chosen.parameters) {
    if (std::find(known.begin(), known.end(), x.name) != known.end())
      call.refuse("the strategy " + chosen.name + " declares the parameter " + x.name + ", which is taken");
    known.push_back(x.name);
  }
  call.allow(known);
  arguments given;
  for (const auto& x : chosen.parameters) {
    if (!call.has(x.name) && !x.fallback)
      call.refuse("the strategy " + chosen.name + " lacks the parameter " + x.name);
    argument bound{x.is, call.get(x.name, x.fallback.value_or(""))};
    if (x.is == role::input) names.reads(call, bound.text);
    if (x.is == role::output) names.writes(call, bound.text);
    if (x.is == role::number) bound.formula = names.parse(call, bound.text);
    given.emplace(x.name, std::move(bound));
  }
  return [chosen, given, culprit = call.place + ": the strategy " + chosen.name](workspace& space) {
    crash_notice notice{culprit};
    bound_context job{space, given};
    try {
      chosen.run(job);
    } catch (const cancellation&) {
      throw;
    } catch (const std::exception& failure) {
      throw std::runtime_error{"the strategy " + chosen.name + " failed: " + failure.what()};
    } catch (...) {
      throw std::runtime_error{"the strategy " + chosen.name + " failed with an unknown exception"};
    }
  };
}

}  // namespace grp::script
