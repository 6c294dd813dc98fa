#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "base/fail.hpp"
#include "jiffy/jiffy.hpp"

// A generated program: statements that call the public API, each with the text that it stands for.

namespace jiffy::test {

using Tensors = std::vector<Tensor>;

/// What is known about a float's elements without running anything.
struct Facts {
  /// No element is larger in magnitude.
  double bound = 0;
  /// Every element is a multiple of this power of two. 0 where none is known.
  double grid = 0;
  /// How far two correct back ends may differ. 0 means that they agree exactly.
  double error = 0;
  /// A further allowance, as a share of the largest element.
  double relative_error = 0;
};

struct Variable {
  std::size_t id = 0;
  Shape shape;
  DType dtype = float32;
  Facts facts;

  std::string name() const { return text("v{}", id); }
  std::string declaration() const { return text("{}{} v{}", dtype, shape, id); }
  bool is_exact() const { return facts.error == 0 && facts.relative_error == 0; }
};
using Variables = std::vector<Variable>;

inline Variables joined(Variables first, const Variables& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// How loops, branches, `vmap` and `checkpoint` run. Transforms act before any back end does, so
/// back ends could agree on a wrong result; spelled out, they are C++ on values that are read.
enum class Form : std::uint8_t { transformed, spelled_out };

/// The tensor of each variable, by its id.
class Scope {
 public:
  Scope(std::size_t size, Form form) : tensors_(size), form_(form) {}

  bool is_spelled_out() const { return form_ == Form::spelled_out; }

  Tensors get(const Variables& variables) const {
    Tensors tensors;
    for (const Variable& variable : variables) tensors.push_back(tensors_[variable.id]);
    return tensors;
  }
  void set(const Variables& variables, const Tensors& tensors) {
    for (std::size_t at = 0; at < variables.size(); ++at) tensors_[variables[at].id] = tensors[at];
  }

 private:
  Tensors tensors_;
  Form form_;
};

struct Statement {
  Variables results;
  /// Those that a body captures too.
  Variables operands;
  std::string expression;
  std::function<Tensors(const Scope&)> compute;
};

inline std::string names_of(const Variables& variables) {
  std::string names;
  for (const Variable& variable : variables) names += (names.empty() ? "" : ", ") + variable.name();
  return names;
}

inline std::string declarations_of(const Variables& variables) {
  std::string list;
  for (const Variable& each : variables) list += (list.empty() ? "" : ", ") + each.declaration();
  return list;
}

struct Block {
  Variables parameters;
  std::vector<Statement> statements;
  Variables returned;

  Tensors run(Scope& scope) const {
    for (const Statement& statement : statements) {
      scope.set(statement.results, statement.compute(scope));
    }
    return scope.get(returned);
  }

  Tensors call(Scope scope, const Tensors& arguments) const {
    scope.set(parameters, arguments);
    return run(scope);
  }

  /// Drops the statements that no returned variable needs, and lists what the rest use.
  Variables prune() {
    Variables used = returned;
    std::vector<Statement> kept;
    for (std::size_t at = statements.size(); at-- > 0;) {
      Statement& statement = statements[at];
      if (!overlap(statement.results, used)) continue;
      used.insert(used.end(), statement.operands.begin(), statement.operands.end());
      kept.push_back(std::move(statement));
    }
    statements.assign(kept.rbegin(), kept.rend());
    return used;
  }

  std::string to_text() const {
    std::string lines;
    for (const Statement& statement : statements) {
      lines += text("\n{} = {}", declarations_of(statement.results), statement.expression);
    }
    std::string indented = parameters.empty() ? "{" : "(" + declarations_of(parameters) + ") {";
    for (const char letter : lines + "\nreturn " + names_of(returned)) {
      indented += letter == '\n' ? "\n  " : std::string(1, letter);
    }
    return indented + "\n}";
  }

  static bool overlap(const Variables& some, const Variables& others) {
    for (const Variable& one : some) {
      for (const Variable& other : others) {
        if (one.id == other.id) return true;
      }
    }
    return false;
  }
};

struct Input {
  Variable variable;
  Tensor value;
  /// How its elements lie.
  std::string layout;
  bool holds_indices = false;
};

struct Program {
  std::size_t variable_count = 0;
  std::vector<Input> inputs;
  std::vector<Input> state;
  /// Returns the next value of each piece of state, and then the outputs.
  Block body;

  void prune() {
    const Variables used = body.prune();
    std::erase_if(inputs, [&](const Input& in) { return !Block::overlap({in.variable}, used); });
  }

  /// The variables' tensors after one call.
  Scope run(const Tensors& state_values, const Tensors& input_values, Form form) const {
    Scope scope(variable_count, form);
    for (std::size_t at = 0; at < state.size(); ++at) {
      scope.set({state[at].variable}, {state_values[at]});
    }
    for (std::size_t at = 0; at < inputs.size(); ++at) {
      scope.set({inputs[at].variable}, {input_values[at]});
    }
    body.run(scope);
    return scope;
  }

  std::string to_text() const {
    std::string lines;
    for (const Input& in : inputs)
      lines += text("input {}{}\n", in.variable.declaration(), in.layout);
    for (const Input& in : state)
      lines += text("state {}{}\n", in.variable.declaration(), in.layout);
    return lines + body.to_text() + (state.empty() ? "" : "  // the next state comes first");
  }
};

inline std::ostream& operator<<(std::ostream& out, const Program& program) {
  return out << program.to_text();
}

inline Tensors values_of(const std::vector<Input>& inputs) {
  Tensors values;
  for (const Input& input : inputs) values.push_back(input.value);
  return values;
}

/// The same elements in storage of their own.
inline Tensor copy_of(const Tensor& x) { return from_bytes(x.to_bytes(), x.shape(), x.dtype()); }

}  // namespace jiffy::test
