#pragma once

#include "analyzer/frontend/ptx/Syntax.h"

namespace kcheck::frontend::ptx {

/// A branch, a call, or the end of a function or a thread.
bool transfersControl(const Statement &statement);

/// The instructions that must stay one piece of inline PTX: a chain of carries, since the flag is
/// in no register, and a loop that only waits for an mbarrier, which lowering knows in that form.
class Groups {
public:
  explicit Groups(const Body &body);

  /// 1 if no group starts there.
  size_t lengthAt(size_t index) const;

private:
  size_t chainAt(size_t index) const;
  size_t waitAt(size_t index) const;

  const std::vector<Instruction> &instructions;
  /// How many branches name each label.
  std::vector<unsigned> uses;
};

} // namespace kcheck::frontend::ptx
