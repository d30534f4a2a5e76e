#include "analyzer/model/Offers.h"

#include "analyzer/model/Executions.h"
#include "analyzer/model/Handovers.h"
#include "analyzer/model/SharedWriters.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/IntrinsicInst.h>

namespace kcheck::model {
namespace {

using Rmw = llvm::AtomicRMWInst;

Interval bytesTouchedBy(KernelModel &model, const Access &access) {
  const auto context = model.prover.under(access.point.guard);
  return context->range(wrapInto(access.offset, Interval::ofSigned(access.addressBits))) +
         Interval{0, context->range(access.bytes).hi - 1};
}

/// The counts of the loops in whose one iteration all additions since a barrier are made.
Terms countsFixedBy(const KernelModel &model, const Point *since, const Access &addition) {
  Terms counts;
  if (since && size_t(since - model.barriers.data()) < addition.barriersBefore &&
      hasPassed(model, *since, addition.point))
    for (unsigned at = since->iteration; at != 0; at = model.iterations[at].parent)
      counts.push_back(model.iterations[at].count);
  return counts;
}

} // namespace

void Offers::noteInitial(size_t load, unsigned width, Term word) {
  initialWords[{load, width}].push_back(word);
}

Term Offers::stepOf(const llvm::Instruction &atomic, Term operand) {
  const auto *update = llvm::dyn_cast<Rmw>(&atomic);
  if (!update || !operand || !update->getType()->isIntegerTy())
    return {};
  const Interval words = Interval::ofSigned(update->getType()->getIntegerBitWidth());
  switch (update->getOperation()) {
  case Rmw::Add: return wrapInto(operand, words);
  case Rmw::Sub: return wrapInto(-operand, words);
  // It starts again only where the word does.
  case Rmw::UIncWrap: return wrapInto(operand, words).isNumber(-1) ? operand.number(1) : Term();
  default: return {};
  }
}

bool Offers::addCopied(size_t write, unsigned width, Found &found) {
  constexpr Int mostBytes = 64;
  const Access &copy = model.accesses[write];
  const Term guard = copy.point.guard;
  const Int step = width / 8;
  const Interval bytes = model.prover.under(guard)->range(copy.bytes);
  if (!bytes.isPoint() || bytes.lo % step != 0 || !floorMod(copy.offset, step).isNumber(0))
    return false;
  if (const auto *fill = llvm::dyn_cast<llvm::MemSetInst>(copy.point.site)) {
    found.list.push_back({guard, guard.number(0)});
    const auto *value = llvm::dyn_cast<llvm::ConstantInt>(fill->getValue());
    return value && value->isZero();
  }
  const Cell source = sourcesOfCopies.lookup(write);
  if (!source.bits || bytes.lo > mostBytes)
    return false;
  // What the kernel does not write is the same whenever it is read.
  const Term here = machine.point.guard;
  machine.moveTo(guard);
  llvm::Type *type = llvm::IntegerType::get(copy.point.site->getContext(), width);
  Terms &words = model.handovers->copied[{write, width}];
  for (Int at = 0; at < bytes.lo; at += step) {
    words.push_back(memory.load({source.bits + at, source.object}, type).bits);
    found.list.push_back({guard, words.back()});
  }
  machine.moveTo(here);
  return true;
}

bool Offers::addWrite(size_t index, const Words &wanted, Found &found,
                      std::vector<size_t> &additions) {
  const unsigned width = wanted.width;
  const Access &write = model.accesses[index];
  const llvm::Instruction &site = *write.point.site;
  const Term guard = write.point.guard;
  if (!llvm::isa<Rmw, llvm::AtomicCmpXchgInst>(site)) {
    const Terms words = wordsOf(model, index, width);
    const auto [modulus, residue] =
        wrapInto(write.offset, Interval::ofSigned(write.addressBits))->congruence;
    const Int period = gcd(modulus, wanted.place.modulus);
    for (const auto &[place, word] : llvm::enumerate(words))
      if (const Int distance = residue + Int(place) * (width / 8) - wanted.place.residue;
          period == 0 ? distance == 0 : distance % period == 0)
        found.list.push_back({guard, word});
    missedValue |= llvm::isa<llvm::StoreInst>(site) && write.stored.empty();
    return !words.empty() ||
           (llvm::isa<llvm::MemIntrinsic>(site) && addCopied(index, width, found));
  }
  if (!site.getOperand(1)->getType()->isIntegerTy(width) ||
      !floorMod(write.offset, width / 8).isNumber(0))
    return false;
  const Term operand = operands.lookup(index);
  missedValue |= !operand;
  if (!operand)
    return false;
  if (stepOf(site, operand)) {
    additions.push_back(index);
    // Additions to shared memory are counted in one block.
    return !effects::mayReachOtherBlocks(site);
  }
  const auto *update = llvm::dyn_cast<Rmw>(&site);
  switch (update ? update->getOperation() : Rmw::Xchg) {
  // These leave the cell as it is, or put their operand there.
  case Rmw::Xchg:
  case Rmw::Min:
  case Rmw::Max:
  case Rmw::UMin:
  case Rmw::UMax: found.list.push_back({guard, operand}); return true;
  case Rmw::UIncWrap:
  case Rmw::UDecWrap: {
    const Term limit = wrapInto(operand, Interval::ofUnsigned(width));
    const Term next = model.store.variable("next", term::Approximation, {0, limit->range.hi});
    found.list.push_back({both(guard, lessEqual(next, limit)), next});
    return true;
  }
  default: return false;
  }
}

void Offers::grow(llvm::ArrayRef<size_t> additions, const Point *since, unsigned width,
                  Found &found) {
  const Interval words = Interval::ofSigned(width);
  const Term zero = model.store.number(0), always = model.store.truth(true);
  const auto mostOf = [&](Term total) { return model.prover.under(always)->range(total).hi; };
  Term up = zero, down = zero;
  Int unit = 0;
  for (const size_t index : additions) {
    const Access &addition = model.accesses[index];
    const Term step = stepOf(*addition.point.site, operands.lookup(index));
    const auto context = model.prover.under(addition.point.guard);
    const Interval steps = context->range(step);
    if (context->contradictory())
      continue;
    unit = gcd(gcd(unit, step->congruence.modulus), step->congruence.residue);
    const Terms fixed = countsFixedBy(model, since, addition);
    const auto executions = [&](Term once) -> Term {
      try {
        const Term count = mostExecutions(model, addition, fixed, once);
        if (mostOf(count) <= pow2(width) / std::max<Int>(steps.greatestMagnitude(), 1))
          return count;
      } catch (const IntOverflow &) { // NOLINT(bugprone-empty-catch): there is no limit.
      }
      return {};
    };
    Term count = executions({});
    // A queue of work: those who find the counter below the limit leave it at most a step above,
    // and each thread finds it beyond the limit at most twice.
    if (const Term result = results.lookup(index); !count && result && steps.lo >= 0)
      if (const Term limit = limitToGoOn(model, addition, result)) {
        count =
            executions(model.iterations[summarisedAround(model, addition.point.iteration)].count);
        count = count ? count * 2 : count;
        const Interval met{result->range.lo, std::max(result->range.lo, mostOf(limit))};
        const Term early = model.store.variable("early", term::Approximation, met);
        found.list.push_back({lessEqual(early, limit), early + steps.hi});
        unit = 1;
      }
    found.rises |= !count && steps.hi > 0;
    found.falls |= !count && steps.lo < 0;
    if (count) {
      up = up + count * std::max<Int>(steps.hi, 0);
      down = down + count * std::max<Int>(-steps.lo, 0);
    }
  }
  if (unit == 0)
    return;
  const Term gain = model.store.variable("gain", term::Approximation,
                                         {-(mostOf(down) / unit), mostOf(up) / unit}) *
                    unit;
  for (Offer &offer : found.list) {
    const Term word = model.prover.under(offer.guard)->simplify(wrapInto(offer.word, words));
    offer = {allOf(model.store, {offer.guard, lessEqual(gain, up), lessEqual(-down, gain)}),
             word + gain};
    // Those who ask take a step from the limits, which is only right if the counter cannot wrap.
    const Interval reached = model.prover.under(offer.guard)->range(offer.word);
    found.rises |= reached.hi > words.hi;
    found.falls |= reached.lo < words.lo;
  }
}

std::optional<Offers::Found> Offers::to(size_t load, const Words &wanted) {
  const unsigned width = wanted.width;
  const Access &read = model.accesses[load];
  const Object &object = model.objects[read.object];
  Found found;
  Writers writers;
  if (object.isShared()) {
    const std::optional<Writers> ordered = writersOf(model, footprints, load);
    if (!ordered)
      return std::nullopt;
    writers = *ordered;
  } else {
    const bool isLocal = object.kind == Object::Kind::Local;
    const auto initial = initialWords.find({load, width});
    if (!isLocal && initial == initialWords.end())
      return std::nullopt;
    for (const Term word : isLocal ? Terms() : initial->second)
      found.list.push_back({read.point.guard, word});
    const Interval bytes = bytesTouchedBy(model, read);
    for (const auto &[index, write] : llvm::enumerate(model.accesses))
      if (writesStorageOf(model, write, read) &&
          (isLocal ? footprints.mayTouch(load).anyCommon(footprints.mayTouch(index))
                   : !intersect(bytes, bytesTouchedBy(model, write)).empty()))
        writers.accesses.push_back(index);
  }
  std::vector<size_t> additions;
  for (const size_t writer : writers.accesses)
    if (!addWrite(writer, wanted, found, additions))
      return std::nullopt;
  grow(additions, writers.since, width, found);
  return found;
}

std::optional<Offers::Found> Offers::toAnyLoadOf(unsigned object, const Words &wanted) {
  Found found;
  std::vector<size_t> additions;
  for (const auto &[index, write] : llvm::enumerate(model.accesses))
    if (write.kind != effects::AccessKind::Read &&
        model.objects[write.object].storage == model.objects[object].storage &&
        !addWrite(index, wanted, found, additions))
      return std::nullopt;
  found.rises = !additions.empty();
  return found;
}

} // namespace kcheck::model
