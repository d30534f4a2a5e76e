#include "analyzer/launch/PointerTables.h"

#include "analyzer/support/InputError.h"

#include <utility>

namespace kcheck::launch {

std::vector<ArgumentSpec> takeTargets(ArgumentSpec &table, const std::string &displayName,
                                      const std::optional<ElementType> &inner) {
  if (table.shape || table.strides || table.values || table.contents || table.sorted ||
      table.value || table.tensorMap || table.role.value_or(Role::Input) != Role::Input)
    throw InputError("'pointers' says all that a table holds; a shape, strides, values and the "
                     "like belong to the buffers in that list");
  std::vector<ArgumentSpec> targets = std::exchange(table.pointers, {});
  for (size_t index = 0; index < targets.size(); ++index) {
    ArgumentSpec &target = targets[index];
    const std::string subscript = "[" + std::to_string(index) + "]";
    target.key = table.key + subscript;
    if (target.name.empty())
      target.name = displayName + subscript;
    if (target.tensorMap || (!target.hasSize() && !target.value))
      throw InputError("'" + target.key + "' must be null, or a buffer with a shape or a size");
    if (!target.dtype)
      target.dtype = table.dtype ? table.dtype : inner;
  }
  table.shape = {Expr::of(targets.size())};
  table.dtype = parseDtype("u64");
  return targets;
}

} // namespace kcheck::launch
