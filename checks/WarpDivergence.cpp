#include "analyzer/model/Masks.h"
#include "analyzer/model/Uniformity.h"
#include "checks/Check.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

namespace kcheck::checks {
namespace {

using model::Masks;
using model::OtherLane;
using model::WarpMeeting;

std::string nameOf(const llvm::Instruction &site) { return "'" + effects::describe(site) + "'"; }

std::string groupOf(unsigned threads) { return threads == launch::warpSize ? "warp" : "warpgroup"; }

std::string describe(const Fault &fault) {
  if (fault.site->isTerminator())
    return "lanes part here, and some then wait for the others";
  const std::string name = nameOf(*fault.site);
  const std::string elsewhere =
      fault.otherSite ? "waits in line " + std::to_string(frontend::locate(*fault.otherSite).line)
                      : "";
  const std::optional<effects::Convergence> convergence = effects::convergenceOf(*fault.site);
  if (!convergence)
    return !fault.otherSite ? "the mask of " + name + " leaves out a lane that executes it"
           : fault.otherSite == fault.site
               ? "the mask of " + name + " names a lane that gives another mask"
               : "the mask of " + name + " names a lane that " + elsewhere;
  const std::string group = groupOf(convergence->threads);
  if (fault.otherSite == fault.site)
    return "threads of one " + group + " give " + name + " different addresses or strides";
  return name + " needs a whole " + group + ", but " +
         (!fault.otherSite                               ? "the block ends within this one"
          : llvm::isa<llvm::ReturnInst>(fault.otherSite) ? "one of its threads has exited"
                                                         : "one of its threads " + elsewhere);
}

/// The obligations of one kind of meeting: the exchanges, or the instructions for whole groups of
/// one size. Lanes can only miss one by parting at a branch that they got to together.
class Collector {
public:
  Collector(model::KernelModel &model, Obligations &obligations,
            llvm::ArrayRef<const WarpMeeting *> meetings)
      : model(model), obligations(obligations), meetings(meetings),
        isMasked(meetings.front()->mask), groupSize(meetings.front()->threads),
        partings(model, waits(), /*returnsCount=*/!isMasked) {
    for (const WarpMeeting *meeting : meetings)
      byBlock[meeting->point.site->getParent()].push_back(meeting);
  }

  void run() {
    llvm::DenseSet<std::pair<Term, Term>> seen;
    for (const WarpMeeting *meeting : meetings)
      if (!isMasked)
        requireWholeGroup(*meeting);
      else if (seen.insert({meeting->point.guard, meeting->mask}).second)
        requireSoundMask(*meeting);
    for (size_t index = 0; index < model.branches.size(); ++index)
      requireAgreement(index);
  }

private:
  /// An exchange goes on once the lanes that it lacks have exited, so it only fails if they wait.
  std::vector<const llvm::Instruction *> waits() const {
    llvm::SetVector<const llvm::Instruction *, std::vector<const llvm::Instruction *>> sites;
    for (const WarpMeeting &meeting : model.meetings)
      if (isMasked || !meeting.mask)
        sites.insert(meeting.point.site);
    if (!isMasked)
      return sites.takeVector();
    for (const model::Point &barrier : model.barriers)
      sites.insert(barrier.site);
    for (const llvm::Instruction &instruction : llvm::instructions(model.kernel.function))
      if (effects::waitsForOthers(instruction))
        sites.insert(&instruction);
    return sites.takeVector();
  }

  OtherLane &laneIn(unsigned iteration) {
    return lanes.try_emplace(iteration, model, iteration, groupSize).first->second;
  }

  bool followsExchanges() const {
    return llvm::any_of(model.meetings, [&](const WarpMeeting &meeting) {
      return meeting.mask && model.kernel.flow.feeds(*meeting.point.site);
    });
  }

  /// Asks the instructions where the terms cannot tell, or spell out all the lanes of a reduction.
  bool isUniform(Term term, const llvm::Value &value,
                 const llvm::Instruction *commonMask = nullptr) {
    if ((term->roles & term::Approximation) == 0 && !hasValuesOfOtherLanes)
      return false;
    const model::Uniformity &uniformity =
        uniformities.try_emplace(commonMask, model, partings, groupSize, commonMask).first->second;
    if (!uniformity.isUniform(value))
      return false;
    if (uniformity.trustsLoads())
      obligations.assumptions.emplace_back(
          "no thread writes an address while the lanes of a warp are loading it");
    return true;
  }

  void require(const model::Point &point, Term given, Term goal, std::string claim) {
    const Term guard = both(point.guard, given);
    if (goal.isTrue() || guard.isFalse())
      ++obligations.plainlyTrue;
    else
      obligations.open.push_back({.evidence = Obligation::Evidence::Replay,
                                  .point = {point.site, guard, point.iteration},
                                  .goal = goal,
                                  .claim = std::move(claim)});
  }

  void requireWholeGroup(const WarpMeeting &meeting) {
    const model::Point &point = meeting.point;
    const Term threads = threadsPerBlock(model.launch), always = model.store.truth(true);
    const Int size = groupSize;
    if (!floorMod(threads, size).isNumber(0))
      require(point, always,
              lessEqual((floorDiv(threadNumber(model.launch), size) + 1) * size, threads),
              "the " + groupOf(groupSize) + " that executes " + nameOf(*point.site) + " is whole");
    if (meeting.same.empty())
      return;
    OtherLane &other = laneIn(point.iteration);
    const effects::Convergence convergence = *effects::convergenceOf(*point.site);
    for (const auto [operand, own] : llvm::zip_equal(convergence.same, meeting.same)) {
      Term same = equal(own.bits, other(own.bits));
      if (own.object)
        same = both(same, equal(own.object, other(own.object)));
      if (same.isTrue() || isUniform(same, *operand))
        ++obligations.plainlyTrue;
      else
        require(point, both(other.exists, other(point.guard)), same,
                "all threads of a " + groupOf(groupSize) + " give " + nameOf(*point.site) +
                    " the same address and stride");
    }
  }

  void requireSoundMask(const WarpMeeting &meeting) {
    const auto &[point, mask] = std::tie(meeting.point, meeting.mask);
    OtherLane &other = laneIn(point.iteration);
    Masks masks(model, other, {point, meeting.branchesBefore}, point.iteration);
    require(point, model.store.truth(true), masks.namesOwn(mask),
            "the mask of " + nameOf(*point.site) + " names each lane that executes it");
    if (other(mask) != mask && !masks.sourceOf(mask))
      require(point,
              allOf(model.store, {other.exists, other(point.guard), masks.namesOther(mask),
                                  masks.sharedResults(mask)}),
              isZero(floorMod(mask - other(mask), pow2(launch::warpSize))),
              "the lanes in the mask of " + nameOf(*point.site) + " all give that mask");
  }

  /// Lanes also meet at different instructions of one form. If there is no other, none can be
  /// stuck; but what they exchange is then not what the model says.
  bool allWaitAlike(const llvm::BasicBlock &branch) const {
    std::optional<effects::Exchange> first;
    return partings.allAfter(branch, [&](const llvm::Instruction &site) {
      const std::optional<effects::Exchange> exchange = effects::exchangeOf(site);
      first = first ? first : exchange;
      return exchange && llvm::isa<llvm::Constant>(exchange->mask) &&
             !model.kernel.flow.feeds(site) && exchange->mask == first->mask &&
             exchange->form == first->form;
    });
  }

  /// That the thread gets to a meeting after the branch, and waits there for the other lane.
  Term waitsForOther(const WarpMeeting &meeting, const Masks::Together &together) {
    term::Terms parts = conjuncts(withoutLaneCounts(model, meeting.point.guard));
    if (together.repeated)
      llvm::erase_if(parts, model::mayChange);
    if (meeting.mask) {
      Masks masks(model, laneIn(together.point.iteration), together, meeting.point.iteration);
      // The mask may be a constant that is chosen by the number of active lanes.
      if (meeting.mask.isNumber())
        parts.push_back(masks.sharedResults(allOf(model.store, parts)));
      parts.push_back(masks.namesOther(meeting.mask));
    }
    return allOf(model.store, parts);
  }

  /// Whether it is in a later iteration of an unrolled loop around the branch.
  bool isInLaterRound(const WarpMeeting &meeting, const model::Point &branch) const {
    for (unsigned at = meeting.point.iteration; at != 0; at = model.iterations[at].parent)
      if (model.iterations[at].loop->contains(branch.site))
        return !encloses(model, at, branch.iteration);
    return false;
  }

  /// The meetings that lanes may get to while they are apart.
  struct Apart {
    std::vector<const WarpMeeting *> meetings;
    llvm::SmallVector<const llvm::Loop *, 2> repeated;
  };

  const Apart &apartAfter(const llvm::BasicBlock &branch) {
    const auto [known, isNew] = byBranch.try_emplace(&branch);
    Apart &apart = known->second;
    if (!isNew)
      return apart;
    const model::Parting parting = partings.at(branch);
    apart.repeated = parting.repeated;
    for (const llvm::BasicBlock *block : parting.blocks)
      llvm::append_range(apart.meetings, byBlock.lookup(block));
    if (isMasked && !apart.meetings.empty() && allWaitAlike(branch))
      apart.meetings.clear();
    return apart;
  }

  /// The exchange that gave all these meetings their mask, if one did. Lanes that
  /// wait for each other there agree on whatever follows from it.
  const llvm::Instruction *commonMask(const Apart &apart, size_t index) {
    const model::Point &branch = model.branches[index].point;
    const Masks masks(model, laneIn(branch.iteration), {branch, index}, branch.iteration);
    const Term mask = apart.meetings.front()->mask;
    const model::ExchangeResult *source = mask ? masks.sourceOf(mask) : nullptr;
    const auto repeats = [&](const llvm::Loop *loop) { return loop->contains(source->point.site); };
    const auto hasIt = [&](const WarpMeeting *meeting) {
      return masks.sourceOf(meeting->mask) == source;
    };
    return source && source->branchesBefore <= index && llvm::none_of(apart.repeated, repeats) &&
                   llvm::all_of(apart.meetings, hasIt)
               ? source->point.site
               : nullptr;
  }

  void requireAgreement(size_t index) {
    const model::Point &point = model.branches[index].point;
    const Apart &apart = apartAfter(*point.site->getParent());
    if (apart.meetings.empty())
      return;
    OtherLane &other = laneIn(point.iteration);
    const Term condition = withoutLaneCounts(model, model.branches[index].condition);
    const Term theirs = other(condition);
    const llvm::Value &tested = *point.site->getOperand(0);
    if (theirs == condition || isUniform(condition, tested) ||
        isUniform(condition, tested, commonMask(apart, index))) {
      ++obligations.plainlyTrue;
      return;
    }
    term::Terms waiting;
    for (const WarpMeeting *meeting : apart.meetings) {
      if (meeting->branchesBefore > index && !isInLaterRound(*meeting, point))
        waiting.push_back(waitsForOther(*meeting, {point, index}));
      for (const llvm::Loop *loop : apart.repeated)
        waiting.push_back(waitsForOther(*meeting, {point, index, loop}));
    }
    const Term given =
        allOf(model.store,
              {other.exists, other(point.guard), anyOf(model.store, waiting),
               groupSize == launch::warpSize
                   ? Masks(model, other, {point, index}, point.iteration).sharedResults(condition)
                   : model.store.truth(true)});
    const llvm::Instruction &first = *apart.meetings.front()->point.site;
    const std::string claim = "the threads that " + nameOf(first) + " in line " +
                              std::to_string(frontend::locate(first).line) +
                              " waits for all go the same way here";
    require(point, both(given, condition), theirs, claim);
    require(point, both(given, ~condition), ~theirs, claim);
  }

  model::KernelModel &model;
  Obligations &obligations;
  llvm::ArrayRef<const WarpMeeting *> meetings;
  bool isMasked;
  unsigned groupSize;
  model::Partings partings;
  const bool hasValuesOfOtherLanes = followsExchanges();
  llvm::DenseMap<const llvm::BasicBlock *, std::vector<const WarpMeeting *>> byBlock;
  llvm::DenseMap<const llvm::BasicBlock *, Apart> byBranch;
  std::map<unsigned, OtherLane> lanes;
  std::map<const llvm::Instruction *, model::Uniformity> uniformities;
};

void collect(model::KernelModel &model, Obligations &obligations) {
  std::map<std::pair<bool, unsigned>, std::vector<const WarpMeeting *>> kinds;
  for (const WarpMeeting &meeting : model.meetings)
    kinds[{bool(meeting.mask), meeting.threads}].push_back(&meeting);
  for (const auto &[kind, meetings] : kinds)
    Collector(model, obligations, meetings).run();
}

} // namespace

extern const Check checkWarpDivergence{
    .name = "warp-divergence",
    .summary = "The lanes that an instruction needs do not execute it together.",
    .advice =
        R"(A shuffle, a vote or __syncwarp waits for each lane in its mask that has not exited.
A matrix instruction needs the whole warp, so no lane may have exited.

    if (threadIdx.x < 16) v += __shfl_down_sync(0xffffffff, v, 8);
    __syncthreads();    // lanes 16 to 31 wait here for those in the shuffle

Let all lanes execute the instruction, or name in the mask only those that do.)",
    .collect = collect,
    .kind = FaultKind::WarpDivergence,
    .describe = describe,
    .onByDefault = true,
    .rank = 8,
};

} // namespace kcheck::checks
