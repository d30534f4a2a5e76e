#include "analyzer/effects/Table.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

using namespace llvm;

namespace kcheck::effects {
namespace {

StringMap<const Row *> byName(std::initializer_list<ArrayRef<Row>> families) {
  StringMap<const Row *> rows;
  for (ArrayRef<Row> family : families)
    for (const Row &row : family)
      rows.try_emplace(row.name, &row);
  return rows;
}

} // namespace

const Row *findRow(StringRef opcode) {
  static const StringMap<const Row *> floats = byName({floatRows()});
  static const StringMap<const Row *> all =
      byName({integerRows(), bitRows(), moveRows(), memoryRows(), matrixRows(), tensorRows(),
              tensorMemoryRows(), clusterRows(), syncRows(), floatRows()});
  bool hasFloatType = any_of(split(opcode, '.'), [](StringRef modifier) {
    std::optional<ptx::Type> type = ptx::parseType(modifier);
    return type && type->isFloat();
  });
  if (const Row *row = hasFloatType ? floats.lookup(opcode.split('.').first) : nullptr)
    return row;
  for (StringRef name = opcode;; name = name.rsplit('.').first) {
    if (const Row *row = all.lookup(name))
      return row;
    if (!name.contains('.'))
      return nullptr;
  }
}

} // namespace kcheck::effects
