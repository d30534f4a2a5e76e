#include "analyzer/model/BarrierSteps.h"

#include "analyzer/model/Partings.h"
#include "analyzer/term/Rewrite.h"

#include <llvm/IR/CFG.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

#include <map>

namespace kcheck::model {
namespace {

/// What stays the same for a block from its start to its end.
constexpr unsigned ofBlock = term::Dim | term::Scalar | term::BlockIndex | term::Contents;

bool mentions(Term term, Term variable) { return llvm::is_contained(leavesOf(term), variable); }

unsigned outermostLoop(const KernelModel &model, unsigned iteration) {
  unsigned loop = 0;
  while (const unsigned outer = summarisedAround(model, iteration)) {
    loop = outer;
    iteration = model.iterations[outer].parent;
  }
  return loop;
}

Term numberOf(KernelModel &model, const Point &barrier) {
  const llvm::Value *number = effects::barrierOf(*barrier.site)->number;
  if (const auto *constant = llvm::dyn_cast<llvm::ConstantInt>(number))
    return model.store.number(constant->getZExtValue());
  for (const Requirement &requirement : model.requirements)
    if (requirement.point.iteration == barrier.iteration &&
        requirement.point.site->getParent() == barrier.site->getParent() &&
        effects::requirementOf(*requirement.point.site)->operand == number)
      return requirement.operand;
  return model.store.number(-1);
}

/// Null unless one test, which every round makes, ends the loop. Traps aside.
Term staysIn(const KernelModel &model, unsigned index) {
  const Iteration &iteration = model.iterations[index];
  llvm::SmallVector<llvm::Loop::Edge, 4> exits;
  iteration.loop->getExitEdges(exits);
  llvm::erase_if(exits, [](const llvm::Loop::Edge &exit) {
    return llvm::isa<llvm::UnreachableInst>(exit.second->getTerminator());
  });
  const auto *test = exits.size() == 1
                         ? llvm::dyn_cast<llvm::BranchInst>(exits[0].first->getTerminator())
                         : nullptr;
  for (const Branch &branch : model.branches)
    if (branch.point.site == test && branch.point.iteration == index) {
      const Term stays =
          test->getSuccessor(0) == exits[0].second ? ~branch.condition : branch.condition;
      if (std::ranges::includes(conjuncts(iteration.repeats), conjuncts(stays), term::olderThan))
        return stays;
    }
  return {};
}

/// A step in terms of any thread.
BarrierStep stepAt(KernelModel &model, size_t site) {
  const Point &point = model.barriers[site];
  BarrierStep step{site, outermostLoop(model, point.iteration), numberOf(model, point)};
  if (effects::barrierOf(*point.site)->count)
    step.count = model.barrierCounts.at(site);
  if (step.loop == 0) {
    step.entered = point.reach;
    step.inRound = model.store.truth(true);
    return step;
  }
  step.stays = staysIn(model, step.loop);
  if (!step.stays || summarisedAround(model, point.iteration) != step.loop)
    return step;
  const Iteration &iteration = model.iterations[step.loop];
  const Terms stays = conjuncts(step.stays), invariant = conjuncts(iteration.invariant);
  Terms entered = conjuncts(point.reach), inRound = conjuncts(point.guard);
  step.precedesExit = !std::ranges::includes(inRound, stays, term::olderThan);
  llvm::erase_if(entered, [&](Term part) { return mentions(part, iteration.count); });
  // What the loop's summary has added may be sufficient without being necessary.
  if (!std::ranges::includes(inRound, entered, term::olderThan))
    return step;
  llvm::erase_if(inRound, [&](Term part) {
    return !mentions(part, iteration.count) || llvm::is_contained(invariant, part) ||
           (!step.precedesExit && llvm::is_contained(stays, part));
  });
  step.entered = allOf(model.store, entered);
  step.inRound = allOf(model.store, inRound);
  return step;
}

class Survey {
public:
  Survey(KernelModel &model, Term round) : model(model), round(round) {
    std::vector<const llvm::Instruction *> sites;
    for (const auto [site, point] : llvm::enumerate(model.barriers)) {
      sites.push_back(point.site);
      steps.push_back(stepAt(model, site));
    }
    const Partings partings(model, sites, /*returnsCount=*/true);
    for (const Branch &branch : model.branches) {
      const Parting parting = partings.at(*branch.point.site->getParent());
      for (const llvm::BasicBlock *block :
           llvm::DenseSet<const llvm::BasicBlock *>(parting.blocks.begin(), parting.blocks.end()))
        deciders[block].push_back(&branch);
    }
  }

  std::vector<BarrierStep> stepsOf(const std::array<Int, 3> &index) {
    term::Substitution inThread, inRound;
    for (const auto [variable, value] : llvm::zip_equal(model.launch.threadIndex, index))
      if (variable.is(term::Kind::Variable))
        inThread.set(variable, variable.number(value));
    for (const BarrierStep &step : steps)
      if (step.loop != 0 && model.iterations[step.loop].count.is(term::Kind::Variable))
        inRound.set(model.iterations[step.loop].count, round);
    // Null if it is made of more than these.
    const auto resolved = [&](Term term, unsigned roles) {
      term = term ? inRound(inThread(term)) : term;
      return term && (term->roles & ~roles) == 0 ? term : Term();
    };

    std::vector<BarrierStep> own;
    llvm::DenseMap<std::pair<const llvm::BasicBlock *, unsigned>, unsigned> choices;
    for (BarrierStep step : steps) {
      const Point &point = model.barriers[step.site];
      if (inThread(point.guard).isFalse())
        continue;
      const auto [choice, isNew] = choices.try_emplace({point.site->getParent(), point.iteration});
      if (isNew)
        choice->second = choiceAt(point, inThread);
      step.choice = choice->second;
      const auto fixed = [&](Term term) {
        const Term known = hasOtherCounter(term, step) ? Term() : resolved(term, term::Counter);
        return known ? known : term.number(-1);
      };
      step.number = fixed(step.number);
      step.count = step.count ? fixed(step.count) : Term();
      step.entered = resolved(step.entered, ofBlock);
      // The guard has not ruled it out, so nothing is known.
      if (step.entered && step.entered.isFalse())
        step.entered = {};
      step.inRound =
          hasOtherCounter(step.inRound, step) ? Term() : resolved(step.inRound, term::Counter);
      step.stays = hasOtherCounter(step.stays, step)
                       ? Term()
                       : resolved(step.stays, ofBlock | term::Counter);
      own.push_back(step);
    }
    return own;
  }

private:
  bool hasOtherCounter(Term term, const BarrierStep &step) const {
    return term && (term->roles & term::Counter) != 0 &&
           llvm::any_of(leavesOf(term), [&](Term leaf) {
             return leaf.is(term::Kind::Variable) && (leaf->roles & term::Counter) != 0 &&
                    leaf != model.iterations[step.loop].count;
           });
  }

  /// Threads can only come to pass a barrier unequally often by parting at a branch before it.
  unsigned choiceAt(const Point &barrier, term::Substitution &inThread) {
    std::vector<std::pair<const Branch *, unsigned>> decisions;
    for (const Branch *branch : deciders.lookup(barrier.site->getParent())) {
      if (inThread(branch->point.guard).isFalse())
        continue;
      const Term condition = inThread(branch->condition);
      if (!isUniform(model, condition, branch->point.iteration))
        return 0;
      // Outside loops, what the thread's index decides shows in the barrier's own condition.
      if (condition->roles != 0 || summarisedAround(model, branch->point.iteration) != 0)
        decisions.emplace_back(branch, condition->id);
    }
    decisions.emplace_back(nullptr, inThread(barrier.reach)->id);
    return choiceNumbers.try_emplace(decisions, choiceNumbers.size() + 1).first->second;
  }

  KernelModel &model;
  Term round;
  std::vector<BarrierStep> steps;
  llvm::DenseMap<const llvm::BasicBlock *, std::vector<const Branch *>> deciders;
  std::map<std::vector<std::pair<const Branch *, unsigned>>, unsigned> choiceNumbers;
};

} // namespace

std::optional<std::vector<BarrierRole>> barrierRoles(KernelModel &model, Term round) {
  constexpr size_t mostRoles = 32;
  const Int width = model.launch.block[0]->constant, height = model.launch.block[1]->constant;
  const Int threads = width * height * model.launch.block[2]->constant;
  Survey survey(model, round);
  std::vector<BarrierRole> roles;
  std::set<size_t> sharingWarps;
  for (Int first = 0; first < threads; first += launch::warpSize) {
    std::set<size_t> inWarp;
    for (Int at = first; at < std::min<Int>(first + launch::warpSize, threads); ++at) {
      auto steps = survey.stepsOf({at % width, at / width % height, at / width / height});
      const size_t role = std::ranges::find(roles, steps, &BarrierRole::steps) - roles.begin();
      if (role == mostRoles)
        return std::nullopt;
      if (role == roles.size())
        roles.push_back({std::move(steps)});
      inWarp.insert(role);
    }
    if (inWarp.size() > 1)
      sharingWarps.merge(inWarp);
    else
      ++roles[*inWarp.begin()].warps;
  }
  for (const size_t role : sharingWarps)
    roles[role].warps = 0;
  return roles;
}

} // namespace kcheck::model
