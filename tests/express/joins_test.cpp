// Random joins on random models: an index must find what trying every pair finds.

#include <fmt/format.h>

#include "tests/express/mutation.hpp"
#include "tests/express/support.hpp"

namespace grp::express::test {
namespace {

constexpr const char* declarations = R"(
ENTITY item;
  n : OPTIONAL INTEGER; tag : STRING; next : OPTIONAL item; others : LIST OF item; numbers : SET OF REAL;
DERIVE
  share : REAL := 6 / n;
END_ENTITY;
FUNCTION follows(x, y : item) : LOGICAL; RETURN (x.next :=: y); END_FUNCTION;
FUNCTION lists(x, y : item) : LOGICAL; RETURN ((y IN x.others) OR follows(y, x)); END_FUNCTION;
)";

class generator {
 public:
  explicit generator(unsigned seed) : random_(seed) {}

  /// More items than are ever scanned without an index.
  std::string model() {
    constexpr unsigned size = 30;
    const auto name = [&] { return 1 + below(size); };
    std::string records;
    for (unsigned i = 1; i <= size; ++i)
      records += fmt::format("#{}=ITEM({},'t{}',#{},(#{},#{}),({}.));\n", i,
                             below(8) == 0 ? "$" : std::to_string(below(20)), below(40), name(), name(),
                             name(), below(20));
    return mutated(model_of(records), random_, static_cast<int>(below(6)));
  }

  /// A rule whose value depends on which pairs meet a condition, and for loops on their order too.
  std::string rule(int number) {
    const std::string test = condition("a", "b", 2);
    const std::string head = fmt::format("RULE r{} FOR (item); ", number);
    if (below(2) == 0)
      return head +
             fmt::format(
                 "WHERE wr1 : SIZEOF(QUERY(a <* item | ODD(SIZEOF(QUERY(b <* {} | {}))))) = 0; END_RULE;\n",
                 one_of({"item", "item - a", "item - a.others"}), test);
    return head + fmt::format(R"(LOCAL a, b : item; sum : INTEGER := 0; END_LOCAL;
REPEAT i := 1 TO SIZEOF(item); a := item[i];
  REPEAT j := {} TO {} {}; b := item[j]; IF {} THEN sum := (sum * 3 + j) MOD 1009; {} END_IF; END_REPEAT;
  sum := sum + NVL(b.n, 0) + SIZEOF(QUERY(c <* QUERY(d <* item | d.n > {}) | c.next :=: a));
END_REPEAT;
WHERE wr1 : ODD(sum); wr2 : ODD(sum DIV 2); wr3 : ODD(sum DIV 4); END_RULE;
)",
                              one_of({"1", "i + 1"}), one_of({"SIZEOF(item)", "SIZEOF(item) - 2"}),
                              one_of({"", "WHILE sum < 700", "WHILE b :<>: a"}), test,
                              one_of({"", "ESCAPE;", "b := a;", "a := b;"}),
                              one_of({"5", "i", "sum MOD 20"}));
  }

 private:
  unsigned below(std::size_t limit) { return static_cast<unsigned>(random_() % limit); }
  std::string one_of(const lines& choices) { return choices[below(choices.size())]; }

  std::string condition(std::string x, std::string y, int depth) {
    if (below(2) == 0) std::swap(x, y);
    switch (depth == 0 ? 0 : below(8)) {
      case 1:
      case 2:
      case 3: {
        const std::string left = condition(x, y, depth - 1);
        const std::string connective = one_of({"AND", "OR"});
        return fmt::format("({} {} {})", left, connective, condition(x, y, depth - 1));
      }
      case 4: return fmt::format("(NOT {})", condition(x, y, depth - 1));
      case 5: {
        const std::string inner = fmt::format("e{}", depth);
        const std::string test = condition(inner, y, depth - 1);
        return fmt::format("(SIZEOF(QUERY({} <* {}.others | {})) {})", inner, x, test,
                           one_of({"> 0", "= 1", "= 0", ">= 2"}));
      }
      default:
        return fmt::format(
            fmt::runtime(one_of({"({0}.n = {1}.n)", "({0}.n <> {1}.n)", "({0}.tag = {1}.next.tag)",
                                 "({0}.next :=: {1})", "({0} :<>: {1}.next)", "({0}.next = {1}.next)",
                                 "({0} IN {1}.others)", "({0}.n IN {1}.numbers)", "({0}.share = {1}.n)",
                                 "({0}.share > {1}.n)", "(SIZEOF({0}.others * {1}.others) > 0)",
                                 "(SIZEOF({0}.numbers * {1}.numbers) = 1)", "follows({0}, {1})",
                                 "lists({0}.next, {1})"})),
            x, y);
    }
  }

  std::mt19937 random_;
};

TEST(Joins, AnIndexChangesNoResult) {
  constexpr int seeds = 200;
  int indexed = 0;
  for (int seed = 0; seed < seeds && !HasFailure(); ++seed) {
    generator make(seed);
    std::string text = declarations;
    for (int number = 0; number < 20; ++number) text += make.rule(number);
    SCOPED_TRACE(fmt::format("seed {}:{}", seed, text));
    const schema rules = compile(text);
    ASSERT_THAT(rules.faults(), IsEmpty());
    check_text(rules, make.model());
    for (int number = 0; number < 20; ++number)
      indexed +=
          rules.listing(fmt::format("r{}", number), pass_set::all()).find("probe") != std::string::npos;
  }
  EXPECT_GT(indexed, 5 * seeds) << "at least a quarter of the rules should get an index";
}

}  // namespace
}  // namespace grp::express::test
