#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "backend/source/scalars.hpp"
#include "backend/source/writer.hpp"
#include "schedule/program.hpp"

namespace jiffy::source {

/// A place in memory, in bytes from a slot that no step in a procedure sets.
struct Pointer {
  std::size_t root = 0;
  std::int64_t offset = 0;
  /// An int64 expression to add, if any. There is none in the constants.
  std::string moved = {};

  std::string distance() const;
};

/// Prints a procedure of scalars as statements in a language of C's family. What derives from it
/// says where memory is, and how the statements reach what is around them.
class ProcedurePrinter {
 public:
  ProcedurePrinter(const schedule::Program& program, Routines& routines, Writer& out)
      : program_(program), routines_(routines), out_(out) {}
  ProcedurePrinter(const ProcedurePrinter&) = delete;
  ProcedurePrinter& operator=(const ProcedurePrinter&) = delete;
  virtual ~ProcedurePrinter() = default;

  /// The kernels that it launches must be defined as `jf_kernelN`, by `print_function`. The body of
  /// a parallel loop takes its turn from an int64 named `turn`.
  void print(const kernel::Procedure& procedure);

 protected:
  /// Where a slot points when the procedure starts.
  virtual Pointer pointer_in(std::size_t slot) { return {slot}; }
  /// A pointer, of any type, to the memory of a root that is not the null slot.
  virtual std::string memory_of(std::size_t root, bool is_written) = 0;
  /// These three print statements. The first must leave the procedure, and the others may.
  virtual void print_failure(std::size_t step, const std::string& index) = 0;
  virtual void print_poll() {}
  virtual void print_delegation(std::size_t step) = 0;

  /// Where an address of the step that is being launched or delegated points.
  Pointer resolve(const schedule::Address& address);
  /// An expression for that as a pointer to elements, or for the null slot, as a number.
  std::string typed(const Pointer& pointer, DType dtype, bool is_written);
  /// The slots that the procedure has set for that step.
  const std::map<std::size_t, Pointer>& published() const { return published_; }

  const schedule::Program& program() const { return program_; }
  Routines& routines() const { return routines_; }
  Writer& out() const { return out_; }

 private:
  using Instruction = kernel::Procedure::Instruction;

  /// Prints up to the end of a region, or of the procedure, and returns where that is.
  std::size_t print_from(std::size_t first);
  void print_instruction(kernel::ValueId id);
  std::size_t print_region(kernel::ValueId begin);
  void print_locate(kernel::ValueId id);
  void print_launch(const schedule::Launch& launch);
  void define(kernel::ValueId id, const std::string& expression);
  Operand operand(kernel::ValueId id) const;
  Pointer place_of(const Instruction& instruction) const;
  std::string bytes_at(const Pointer& pointer, bool is_written);
  Operand constant_at(const Pointer& pointer, DType dtype) const;

  const schedule::Program& program_;
  Routines& routines_;
  Writer& out_;
  std::span<const Instruction> body_;
  std::map<kernel::ValueId, Pointer> pointers_;
  std::map<std::size_t, Pointer> published_;
  /// These wait for the next region's start, and for the next end.
  std::vector<kernel::ValueId> walks_;
  std::vector<kernel::ValueId> assignments_;
};

}  // namespace jiffy::source
