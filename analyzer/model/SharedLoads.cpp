#include "analyzer/model/SharedLoads.h"

#include "analyzer/model/Contents.h"
#include "analyzer/model/LoweredKernel.h"
#include "analyzer/model/SharedContents.h"
#include "analyzer/model/SharedWriters.h"
#include "analyzer/term/Rewrite.h"

#include <llvm/IR/DataLayout.h>
#include <llvm/IR/IntrinsicInst.h>

namespace kcheck::model {
namespace {

constexpr const char *what = "a value read from shared memory";
/// From this round on, a load whose bounds have failed assumes none; in the next, no load does.
constexpr unsigned lastHopefulRound = 2;

/// The words of `width` bits that a store writes. Returns whether they are known.
bool addOffers(const Access &store, unsigned width, std::vector<Offer> &offers) {
  const Int bytes = width / 8;
  if (store.stored.empty() || !store.bytes.isNumber() || store.bytes->constant % bytes != 0 ||
      !floorMod(store.offset, bytes).isNumber(0))
    return false;
  const llvm::Type *type = store.point.site->getOperand(0)->getType();
  const unsigned laneWidth = type->isIntegerTy(1) ? 8 : type->getScalarSizeInBits();
  if (laneWidth < 8 || !std::has_single_bit(laneWidth) ||
      Int(laneWidth) * Int(store.stored.size()) != 8 * store.bytes->constant)
    return false;
  for (size_t bit = 0; bit < laneWidth * store.stored.size(); bit += width) {
    Term word = floorDiv(store.stored[bit / laneWidth], pow2(bit % laneWidth));
    for (unsigned filled = laneWidth; filled < width; filled += laneWidth)
      word = floorMod(word, pow2(filled)) + store.stored[(bit + filled) / laneWidth] * pow2(filled);
    offers.push_back({store.point.guard, word});
  }
  return true;
}

} // namespace

Cell SharedLoads::read(const Cell &pointer, llvm::Type *type) {
  if (!pointer.object.isNumber() || type->isPointerTy() ||
      (type->getScalarSizeInBits() % 8 != 0 && !type->isIntegerTy(1)))
    return {};
  if (!model.objects[pointer.object->constant].isShared())
    return {readWrittenBuffer(pointer, type)};
  const bool isAlone = isLeftAlone(machine, model.objects[pointer.object->constant]);
  if (machine.probing)
    return {isAlone ? readExchanged(machine, footprints, pointer, type) : Term()};
  const bool isQuiet = isAlone || claimQuiet();
  if (const Cell earlier = isQuiet ? reread(pointer, type) : Cell{}; earlier.bits)
    return earlier;

  Cell value{isAlone ? readExchanged(machine, footprints, pointer, type) : Term()};
  if (!value.bits) {
    const ValueBounds *bounds = boundsAt(pointer, type);
    value =
        bounds
            ? Cell{machine.toType(anyWithin(machine, *bounds, what, reason::sharedContents), type)}
            : machine.approximate(type, what, reason::sharedContents);
    if (isQuiet && machine.isUniform(pointer.bits))
      machine.markUniform(value.bits);
  }
  if (isQuiet) {
    quietLoads.push_back({machine.point, model.barriers.size(), pointer, value, type});
    reductions.noteLoad(value.bits, pointer.bits);
  }
  return value;
}

/// Two loads of a cell agree if neither a barrier nor a write lies between them.
Cell SharedLoads::reread(const Cell &pointer, llvm::Type *type) const {
  const Point &here = machine.point;
  for (const EarlierLoad &earlier : llvm::reverse(quietLoads)) {
    if (earlier.barriersBefore != model.barriers.size())
      break;
    if (earlier.pointer.bits == pointer.bits && earlier.pointer.object == pointer.object &&
        earlier.type == type &&
        summarisedAround(model, earlier.point.iteration) ==
            summarisedAround(model, here.iteration) &&
        std::ranges::includes(conjuncts(here.guard), conjuncts(earlier.point.guard),
                              term::olderThan))
      return earlier.value;
  }
  return {};
}

void SharedLoads::noteCopy(const Cell &source) {
  if (!machine.probing && !model.accesses.empty() &&
      model.accesses.back().point.site == machine.point.site && source.object.isNumber() &&
      model.objects[source.object->constant].kind == Object::Kind::Buffer)
    sourcesOfCopies[model.accesses.size() - 1] = source;
}

bool SharedLoads::addCopied(size_t write, unsigned width, std::vector<Offer> &offers) {
  constexpr Int mostBytes = 64;
  const Access &copy = model.accesses[write];
  const Term guard = copy.point.guard;
  const Int step = width / 8;
  const Interval bytes = model.prover.under(guard)->range(copy.bytes);
  if (!bytes.isPoint() || bytes.lo % step != 0 || !floorMod(copy.offset, step).isNumber(0))
    return false;
  if (const auto *fill = llvm::dyn_cast<llvm::MemSetInst>(copy.point.site)) {
    offers.push_back({guard, guard.number(0)});
    const auto *value = llvm::dyn_cast<llvm::ConstantInt>(fill->getValue());
    return value && value->isZero();
  }
  const Cell source = sourcesOfCopies.lookup(write);
  if (!source.bits || bytes.lo > mostBytes)
    return false;
  // What the kernel does not write is the same whenever it is read.
  const Term here = machine.point.guard;
  machine.moveTo(guard);
  llvm::Type *word = llvm::IntegerType::get(copy.point.site->getContext(), width);
  for (Int at = 0; at < bytes.lo; at += step)
    offers.push_back({guard, memory.load({source.bits + at, source.object}, word).bits});
  machine.moveTo(here);
  return true;
}

std::optional<std::vector<Offer>> SharedLoads::offersTo(size_t load, unsigned width) {
  const Term initial = initialWords.lookup(load);
  const auto writers = initial ? allWritersOf(model, load) : writersOf(model, footprints, load);
  std::vector<Offer> offers;
  if (initial)
    offers.push_back({model.accesses[load].point.guard, initial});
  if (!writers || !llvm::all_of(*writers, [&](size_t writer) {
        return addOffers(model.accesses[writer], width, offers) || addCopied(writer, width, offers);
      }))
    return std::nullopt;
  return offers;
}

const ValueBounds *SharedLoads::boundsAt(const Cell &pointer, llvm::Type *type) {
  const llvm::Instruction *site = machine.point.site;
  const auto widened = doubts.widened.find(site);
  const bool isDoubted = widened != doubts.widened.end();
  const unsigned width = type->isIntegerTy(1) ? 8 : type->getScalarSizeInBits();
  if (doubts.rounds + isDoubted > lastHopefulRound || !type->isIntegerTy() || width < 8 ||
      width > 64 || !std::has_single_bit(width) || model.accesses.empty() ||
      model.accesses.back().point.site != site || !floorMod(pointer.bits, width / 8).isNumber(0))
    return nullptr;

  // The lanes of a vector share one claim.
  const size_t access = model.accesses.size() - 1;
  if (claims.empty() || claims.back().access != access || claims.back().width != width) {
    const auto offers = offersTo(access, width);
    ValueBounds bounds{.range = Interval::ofSigned(width)};
    if (offers)
      bounds = boundsOf(model, *offers, width);
    if (isDoubted)
      bounds = {.range = hull(bounds.range, widened->second), .upper = bounds.upper};
    claims.push_back({access, width, std::move(bounds)});
  }
  const ValueBounds &bounds = claims.back().bounds;
  // Loading an i1 from a byte with other bits is not defined.
  if (bounds.saysNothing(width) || (type->isIntegerTy(1) && !bounds.range.within({0, 1})))
    return nullptr;
  return &bounds;
}

/// It holds what it held at first, or what some thread stores.
Term SharedLoads::readWrittenBuffer(const Cell &pointer, llvm::Type *type) {
  const unsigned index = pointer.object->constant;
  const Object &object = model.objects[index];
  if (machine.probing || object.kind != Object::Kind::Buffer ||
      !memory.isChanging(object.storage) || model.accesses.empty() ||
      model.accesses.back().point.site != machine.point.site ||
      machine.point.site->getType() != type || !type->isIntegerTy() || type->isIntegerTy(1) ||
      type->getIntegerBitWidth() > 64 ||
      llvm::none_of(model.views, [&](const View &view) { return view.object == index; }))
    return {};
  if (!machine.options.followStores) {
    doubts.needsStores = true;
    return {};
  }
  initialWords[model.accesses.size() - 1] = readInitial(machine, index, pointer.bits, type).bits;
  const ValueBounds *bounds = boundsAt(pointer, type);
  if (!bounds)
    return {};
  // Without a step, the variable is the value, which a witness can put into the buffer.
  const Term value =
      anyWithin(machine, {.range = bounds->range, .lower = bounds->lower, .upper = bounds->upper},
                "a value read from '" + object.displayName + "', which the kernel also writes",
                reason::writtenMemory);
  for (const Term leaf : leavesOf(value))
    if (leaf->roles == term::Approximation) {
      Approximation &origin = model.approximations[leaf];
      origin = {origin.site, origin.what, origin.reason, index, type->getIntegerBitWidth() / 8,
                pointer.bits};
    }
  return value;
}

bool SharedLoads::claimQuiet() {
  const llvm::Instruction *site = machine.point.site;
  if (model.barriers.empty() || model.accesses.empty() ||
      model.accesses.back().point.site != site || doubts.disturbed.contains(site))
    return false;
  const size_t load = model.accesses.size() - 1;
  if (!claimedQuiet.contains(load) && mayBeDisturbed(model, footprints, load))
    return false;
  claimedQuiet.insert(load);
  return true;
}

bool SharedLoads::confirmQuiet() {
  const size_t before = doubts.disturbed.size();
  for (const size_t load : claimedQuiet) {
    bool isDisturbed = true;
    try {
      isDisturbed = mayBeDisturbed(model, footprints, load);
    } catch (const IntOverflow &) { // NOLINT(bugprone-empty-catch): nothing is proved.
    }
    if (isDisturbed)
      doubts.disturbed.insert(model.accesses[load].point.site);
  }
  return doubts.disturbed.size() == before;
}

bool SharedLoads::confirmBounds() {
  std::erase_if(claims, [](const Claim &claim) { return claim.bounds.saysNothing(claim.width); });
  if (claims.empty())
    return true;
  try {
    const auto isOfBuffer = [&](const Claim &claim) { return initialWords.contains(claim.access); };
    if (llvm::all_of(claims, isOfBuffer) || (!leavesApart && agreesOnBarriers(model))) {
      bool allHold = true;
      for (const Claim &claim : claims) {
        const auto offers = offersTo(claim.access, claim.width);
        if (offers && llvm::all_of(*offers, [&](const Offer &offer) {
              return obeys(model, offer, claim.width, claim.bounds);
            }))
          continue;
        allHold = false;
        const Interval met =
            offers ? boundsOf(model, *offers, claim.width).range : Interval::ofSigned(claim.width);
        Interval &widened =
            doubts.widened.try_emplace(model.accesses[claim.access].point.site, met).first->second;
        widened = hull(widened, met);
      }
      doubts.rounds += !allHold;
      return allHold;
    }
  } catch (const IntOverflow &) { // NOLINT(bugprone-empty-catch): nothing is proved.
  }
  doubts.rounds = lastHopefulRound + 1;
  return false;
}

} // namespace kcheck::model
