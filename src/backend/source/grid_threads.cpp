#include "backend/source/grid_threads.hpp"

#include <algorithm>

#include "backend/source/dialect.hpp"
#include "backend/source/procedure.hpp"

namespace jiffy::source {
namespace {

class ThreadPrinter final : public ProcedurePrinter {
 public:
  ThreadPrinter(const schedule::Program& program, Routines& routines, Writer& out, bool takes_fuel,
                GridThreads& made)
      : ProcedurePrinter(program, routines, out), takes_fuel_(takes_fuel), made_(made) {}

 private:
  std::string memory_of(std::size_t root, bool is_written) override {
    if (std::ranges::count(made_.roots, root) == 0) made_.roots.push_back(root);
    made_.writes_private |= is_written && root == schedule::Program::kPrivateSlot;
    return text("slot_{}", root);
  }

  void give_up(std::int64_t step, const std::string& index) {
    made_.can_fail = true;
    out().line("report[0] = {}, report[1] = {};", step, index);
    out().line("return;");
  }

  void print_failure(std::size_t step, const std::string& index) override {
    give_up(static_cast<std::int64_t>(step), index);
  }

  void print_poll() override {
    if (takes_fuel_) out().block("if (--left == 0)", [&] { give_up(kOutOfFuel, "0"); });
  }

  void print_delegation(std::size_t /*step*/) override {
    fail_internally("a thread's loop is self-contained", __FILE__, __LINE__);
  }

  bool takes_fuel_;
  GridThreads& made_;
};

}  // namespace

GridThreads print_grid_threads(const std::string& name, const schedule::Program& program,
                               const kernel::Procedure& procedure, int threads, bool takes_fuel,
                               Routines& routines) {
  GridThreads made;
  Writer turns;
  const std::int64_t count = std::get<schedule::Loop>(program.steps[procedure.step]).count;
  turns.block(text("for (int64_t turn = thread; turn < {}; turn += threads)", count), [&] {
    if (takes_fuel) turns.line("int64_t left = fuel;");
    ThreadPrinter(program, routines, turns, takes_fuel, made).print(procedure);
  });

  std::string head = gpu_kernel_head(name, threads, 1 + made.roots.size());
  head.insert(head.size() - 1, ", int64_t threads, int64_t fuel");
  Writer out;
  out.block(head, [&] {
    out.line("const int64_t thread = (int64_t)JF_GROUP * {} + JF_THREAD;", threads);
    out.line("if (JF_HALTED || thread >= threads) return;");
    if (made.can_fail) {
      out.line("JF_GLOBAL int64_t *report = JF_POINTER(int64_t, 0) + 2 * thread;");
      out.line("report[0] = {};", kNoFailure);
    }
    for (std::size_t array = 1; const std::size_t root : made.roots) {
      const bool is_own = made.writes_private && root == schedule::Program::kPrivateSlot;
      out.line("JF_GLOBAL char *slot_{} = JF_POINTER(char, {}){};", root, array++,
               is_own ? text(" + thread * {}", program.private_bytes) : "");
    }
    out.line("{}", turns.take());
  });
  made.text = out.take() + "\n";
  return made;
}

}  // namespace jiffy::source
