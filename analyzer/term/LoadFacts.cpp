#include "analyzer/term/LoadFacts.h"

#include "analyzer/term/Rewrite.h"
#include "analyzer/term/Store.h"

namespace kcheck::term {

Term withLoadFacts(Term guard, Term goal) {
  Store &store = *guard->store;
  if (!store.relateLoads)
    return guard;
  Terms loads = leavesOf({guard, goal ? goal : guard});
  llvm::erase_if(loads, [](Term leaf) { return !leaf.is(Kind::Load); });
  // The number of pairs would otherwise grow with the square of an unrolled loop's length.
  constexpr unsigned mostPartners = 12;
  Terms facts{guard};
  for (size_t newer = 0; newer < loads.size(); ++newer)
    for (size_t older = newer, partners = 0; older-- > 0 && partners < mostPartners;)
      if (loads[older]->constant == loads[newer]->constant) {
        ++partners;
        facts.push_back(store.relateLoads(loads[older], loads[newer]));
      }
  return allOf(store, facts);
}

} // namespace kcheck::term
