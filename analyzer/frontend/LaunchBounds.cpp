#include "analyzer/frontend/Prepare.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;
using Numbers = SmallVector<uint32_t, 3>;
using Sizes = std::array<uint64_t, 3>;

std::optional<Numbers> inAttribute(const Function &kernel, StringRef name) {
  const StringRef text = kernel.getFnAttribute(name).getValueAsString();
  if (text.empty())
    return std::nullopt;
  Numbers numbers;
  for (const StringRef number : split(text, ','))
    if (!to_integer(number.trim(), numbers.emplace_back()))
      numbers.back() = 1;
  return numbers;
}

/// The entries of the table of annotations that mention a kernel, the oldest first.
void addEntries(const Value &subject, const Constant &table,
                SmallVectorImpl<const ConstantStruct *> &entries) {
  for (const User *user : subject.users())
    if (isa<ConstantExpr>(user))
      addEntries(*user, table, entries);
    else if (isa<ConstantStruct>(user) && is_contained(user->users(), &table))
      entries.insert(entries.begin(), cast<ConstantStruct>(user));
}

/// The prelude turns what Clang would drop into `annotate` attributes.
std::optional<Numbers> inAnnotation(const Function &kernel, StringRef name) {
  const GlobalVariable *table = kernel.getParent()->getNamedGlobal("llvm.global.annotations");
  if (!table || !table->hasInitializer())
    return std::nullopt;
  enum Field : unsigned { Subject, Name, File, Line, Arguments };
  SmallVector<const ConstantStruct *> entries;
  addEntries(kernel, *table->getInitializer(), entries);
  for (const ConstantStruct *fields : entries) {
    StringRef text;
    if (fields->getNumOperands() <= Arguments ||
        fields->getOperand(Subject)->stripPointerCasts() != &kernel ||
        !getConstantStringInfo(fields->getOperand(Name), text) || text != name)
      continue;
    Numbers numbers;
    const auto *list = dyn_cast<GlobalVariable>(fields->getOperand(Arguments)->stripPointerCasts());
    while (list && list->hasInitializer()) {
      const auto *number = dyn_cast_or_null<ConstantInt>(
          list->getInitializer()->getAggregateElement(numbers.size()));
      if (!number)
        break;
      numbers.push_back(number->getLimitedValue(UINT32_MAX));
    }
    return numbers;
  }
  return std::nullopt;
}

std::optional<Sizes> asSizes(std::optional<Numbers> numbers) {
  if (!numbers)
    return std::nullopt;
  numbers->resize(3, 1);
  return Sizes{(*numbers)[0], (*numbers)[1], (*numbers)[2]};
}

} // namespace

void readLaunchBounds(const Function &kernel, launch::Signature &signature) {
  if (const auto bounds = asSizes(inAttribute(kernel, "nvvm.maxntid")))
    signature.maxThreads = SaturatingMultiply((*bounds)[0] * (*bounds)[1], (*bounds)[2]);
  signature.requiredBlock = asSizes(inAttribute(kernel, "nvvm.reqntid"));
  signature.gridCountsClusters = kernel.hasFnAttribute("nvvm.blocksareclusters");
  if (const auto rank = inAttribute(kernel, "nvvm.maxclusterrank"))
    signature.maxClusterBlocks = rank->front();
  // Clang drops the third unless it compiles for a GPU with clusters.
  if (const auto bounds = inAnnotation(kernel, "kcheck.launch_bounds");
      bounds && bounds->size() == 3 && bounds->back() != 0)
    signature.maxClusterBlocks = bounds->back();

  std::optional<Numbers> cluster = inAttribute(kernel, "nvvm.cluster_dim");
  if (!cluster)
    cluster = inAnnotation(kernel, "kcheck.cluster_dims");
  if (const auto block = inAnnotation(kernel, "kcheck.block_size")) {
    signature.requiredBlock = asSizes(block);
    signature.gridCountsClusters = true;
    if (!cluster)
      cluster = inAnnotation(kernel, "kcheck.block_cluster");
  }
  signature.needsCluster = cluster.has_value();
  if (cluster && !cluster->empty() && !is_contained(*cluster, 0))
    signature.requiredCluster = asSizes(cluster);
}

} // namespace kcheck::frontend
