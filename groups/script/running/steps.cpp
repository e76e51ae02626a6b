#include "groups/script/running/steps.hpp"

#include <fmt/core.h>

#include "groups/script/running/strategy_step.hpp"
#include "groups/script/running/text_pattern.hpp"

namespace grp::script {
namespace {

using content = element::content;

/// Beyond this, a double skips whole numbers.
constexpr std::size_t max_count = std::size_t{1} << 53;
constexpr std::size_t max_cells = std::size_t{1} << 31;

bool flag(const element& x, const std::string& attribute) {
  auto text = x.get(attribute, "false");
  if (text != "true" && text != "false") x.refuse(attribute + " must be true or false");
  return text == "true";
}

rank_type pick_rank(const expression& formula, workspace& space) {
  return static_cast<rank_type>(formula.count(space, space.self.workers - 1));
}

void communicate(workspace& space, const step_label& label, collective plan,
                 const std::vector<std::string>& into, bool in_background) {
  auto results = space.world.start(label, std::move(plan));
  space.expect(into, results);
  if (!in_background) space.await(results);
}

class compiler {
 public:
  explicit compiler(const catalogue* strategies) : strategies_(strategies) {}

  step task(const element& x) {
    auto body = sequence(x);
    if (strategies_ != nullptr) names_.check();
    // The closing barrier shows a worker that took fewer communicator steps than the others.
    return [body, place = x.place](workspace& space) {
      body(space);
      communicate(space, {"end", place + " (the end of the task)"}, barrier(space.self), {}, false);
    };
  }

 private:
  step sequence(const element& parent) {
    std::vector<step> steps;
    const auto& all = parent.children;
    for (std::size_t i = 0; i < all.size(); ++i) {
      const auto& x = all[i];
      bool has_else = x.name == "if" && i + 1 < all.size() && all[i + 1].name == "else";
      try {
        steps.push_back(located(x, has_else ? choice(x, &all[++i]) : compile(x)));
      } catch (const script_error&) {
        throw;
      } catch (const std::runtime_error& mistake) {
        x.refuse(mistake.what());
      }
    }
    return [steps = std::move(steps)](workspace& space) {
      space.control.checkpoint();
      for (const auto& next : steps) next(space);
    };
  }

  /// Adds what all steps share: a checkpoint, the attribute `on`, and their place in failures.
  step located(const element& x, step bare) {
    auto only = x.has("on") ? std::optional{formula(x, "on")} : std::nullopt;
    return [bare = std::move(bare), only, place = x.place](workspace& space) {
      space.control.checkpoint();
      try {
        if (!only || pick_rank(*only, space) == space.self.rank) bare(space);
      } catch (const step_failure&) {
        throw;
      } catch (const std::bad_alloc&) {
        throw step_failure{place, "out of memory"};
      } catch (const std::exception& failure) {
        throw step_failure{place, failure.what()};
      }
    };
  }

  step compile(const element& x) {
    static const std::map<std::string, step (compiler::*)(const element&)> kinds{
        {"barrier", &compiler::barrier_step},   {"broadcast", &compiler::rooted_step},
        {"exchange", &compiler::exchange_step}, {"fail", &compiler::text_step},
        {"gather", &compiler::rooted_step},     {"if", &compiler::if_step},
        {"print", &compiler::text_step},        {"read", &compiler::read_step},
        {"reduce", &compiler::reduce_step},     {"repeat", &compiler::repeat_step},
        {"scatter", &compiler::rooted_step},    {"set", &compiler::set_step},
        {"steps", &compiler::block_step},       {"strategy", &compiler::strategy_step},
        {"while", &compiler::while_step},       {"write", &compiler::text_step},
    };
    if (auto found = kinds.find(x.name); found != kinds.end()) return (this->*found->second)(x);
    if (x.name == "else") x.refuse("<else> must come directly after </if>");
    if (x.name == "param") x.refuse("<param> belongs directly in the file's outermost element");
    std::string known = "include";
    for (const auto& kind : kinds) known += ", " + kind.first;
    x.refuse("unknown step <" + x.name + ">; there are " + known);
  }

  expression formula(const element& x, const std::string& attribute) {
    return names_.parse(x, x.get(attribute));
  }

  /// Empty if the attribute is absent.
  std::string optional_output(const element& x, const std::string& attribute) {
    return x.has(attribute) ? names_.writes(x, x.get(attribute)) : "";
  }

  // -- control --

  step block_step(const element& x) {
    x.allow({"on"}, content::elements);
    return sequence(x);
  }

  step if_step(const element& x) { return choice(x, nullptr); }

  step choice(const element& x, const element* alternative) {
    x.allow({"test"}, content::elements);
    if (alternative != nullptr) alternative->allow({}, content::elements);
    return [test = formula(x, "test"), then = sequence(x),
            otherwise = alternative != nullptr ? sequence(*alternative) : step{}](workspace& space) {
      const auto& chosen = test.holds(space) ? then : otherwise;
      if (chosen) chosen(space);
    };
  }

  step while_step(const element& x) {
    x.allow({"test"}, content::elements);
    return [test = formula(x, "test"), body = sequence(x)](workspace& space) {
      while (test.holds(space)) body(space);
    };
  }

  step repeat_step(const element& x) {
    x.allow({"count", "index"}, content::elements);
    return [count = formula(x, "count"), index = optional_output(x, "index"),
            body = sequence(x)](workspace& space) {
      for (std::size_t i = 0, end = count.count(space, max_count); i < end; ++i) {
        if (!index.empty()) space.set(index, value{static_cast<double>(i)});
        body(space);
      }
    };
  }

  // -- on one worker --

  step strategy_step(const element& x) {
    const auto& name = x.get("name");
    return strategies_ != nullptr ? compile_strategy(x, strategies_->find(name), names_) : step{};
  }

  step set_step(const element& x) {
    x.allow({"name", "to", "rows", "columns", "on"});
    auto name = names_.writes(x, x.get("name"));
    if (!x.has("rows") && !x.has("columns"))
      return [name, to = formula(x, "to")](workspace& space) { space.set(name, value{to.number(space)}); };
    return [name, to = names_.parse(x, x.get("to"), {"row", "column"}),
            rows = names_.parse(x, x.get("rows", "1")),
            columns = names_.parse(x, x.get("columns", "1"))](workspace& space) {
      auto height = rows.count(space, max_cells), width = columns.count(space, max_cells);
      if (height * width > max_cells)
        throw std::runtime_error{fmt::format("a matrix has at most {} cells", max_cells)};
      matrix cells{height, width};
      to.fill(cells, space);
      space.set(name, value{std::move(cells)});
    };
  }

  step read_step(const element& x) {
    x.allow({"file", "into", "on"});
    return [file = x.get("file"), into = names_.writes(x, x.get("into"))](workspace& space) {
      space.set(into, space.world.read(file));
    };
  }

  step text_step(const element& x) {
    std::vector<std::string> known{"on"};
    if (x.name == "write") known.emplace_back("file");
    x.allow(known, content::text);
    auto text = names_.parse<text_pattern>(x, x.text);
    if (x.name == "fail") return [text](workspace& space) { throw std::runtime_error{text.fill(space)}; };
    if (x.name == "print") return [text](workspace& space) { space.world.print(text.fill(space) + '\n'); };
    return
        [text, file = x.get("file")](workspace& space) { space.world.write(file, text.fill(space) + '\n'); };
  }

  // -- communicators --

  std::string result_name(const element& x) {
    return x.has("into") ? names_.writes(x, x.get("into")) : name_ledger::replaces(x, x.get("value"));
  }

  step rooted_step(const element& x) {
    x.allow({"value", "into", "root", "background"});
    bool to_root = x.name == "gather";
    auto plan = to_root ? gather : x.name == "scatter" ? scatter : broadcast;
    auto from = names_.reads(x, x.get("value"));
    return [to_root, plan, from, into = result_name(x), root = names_.parse(x, x.get("root", "0")),
            in_background = flag(x, "background"), kind = x.name, place = x.place](workspace& space) {
      auto chosen = pick_rank(root, space);
      bool is_root = chosen == space.self.rank;
      auto sent = to_root || is_root ? space.get(from) : value{};
      communicate(space, {fmt::format("{} {} {}", kind, from, chosen), place}, plan(space.self, chosen, sent),
                  {to_root && !is_root ? "" : into}, in_background);
    };
  }

  step reduce_step(const element& x) {
    x.allow({"value", "op", "into", "background"});
    auto from = names_.reads(x, x.get("value"));
    auto combine = find_reduction(x.get("op"));
    if (combine == nullptr) x.refuse("op must be sum, product, min or max");
    return [from, combine, into = result_name(x), in_background = flag(x, "background"),
            label = step_label{"reduce " + from + ' ' + x.get("op"), x.place}](workspace& space) {
      communicate(space, label, reduce(space.self, combine, space.get(from)), {into}, in_background);
    };
  }

  step exchange_step(const element& x) {
    x.allow({"value", "previous", "next", "rows", "periodic", "background"});
    if (!x.has("previous") && !x.has("next")) x.refuse("<exchange> lacks the parameter previous or next");
    auto from = names_.reads(x, x.get("value"));
    auto periodic = flag(x, "periodic");
    return [from, periodic, into = std::vector{optional_output(x, "previous"), optional_output(x, "next")},
            rows = x.has("rows") ? std::optional{formula(x, "rows")} : std::nullopt,
            in_background = flag(x, "background"),
            label = step_label{fmt::format("exchange {} {}", from, periodic), x.place}](workspace& space) {
      auto count = rows ? std::optional{rows->count(space, max_cells)} : std::nullopt;
      communicate(space, label, exchange(space.self, space.get(from), count, periodic), into, in_background);
    };
  }

  step barrier_step(const element& x) {
    x.allow({});
    return [label = step_label{"barrier", x.place}](workspace& space) {
      communicate(space, label, barrier(space.self), {}, false);
    };
  }

  const catalogue* strategies_;
  name_ledger names_;
};

}  // namespace

step compile_task(const element& steps, const catalogue* strategies) {
  return compiler{strategies}.task(steps);
}

}  // namespace grp::script
