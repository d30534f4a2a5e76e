#include "verify/causes/Work.h"

#include "analyzer/model/Inversion.h"
#include "analyzer/term/Rewrite.h"

#include <random>

namespace kcheck::verify {
namespace {

using effects::FaultKind;
using Effort = solver::Solver::Effort;
using Status = solver::Decision::Status;

constexpr unsigned threadRoles = term::BlockIndex | term::ThreadIndex | term::Counter;

/// The reads, or the writes, of one object. Objects are numbered anew in each model.
using Stream = std::pair<std::string, bool>;

Stream streamOf(const model::KernelModel &model, const model::Access &access) {
  return {model.objects[access.object].key, access.kind == effects::AccessKind::Read};
}

/// Each with its access, and the guard that a repair may have narrowed.
std::map<Stream, std::vector<const Item *>> streamsOf(const Analysis &analysis) {
  std::map<Stream, std::vector<const Item *>> streams;
  for (const Item &item : analysis.items)
    if (item.isAbout(FaultKind::OutOfBounds))
      streams[streamOf(*analysis.model, *item.obligation.access)].push_back(&item);
  return streams;
}

bool canHold(Analysis &analysis, const Item &item, Term condition) {
  return analysis.solverFor(item).search(item.guard(), ~condition, Effort::Brief).status ==
         Status::Counterexample;
}

/// Variables are matched between models by their names, and counters by their loops.
using VariableKey = std::pair<std::string, const llvm::Loop *>;
using NamedPoint = std::map<VariableKey, Int>;
using Variables = std::vector<std::pair<Term, VariableKey>>;

NamedPoint dimsOf(Suspect &suspect) {
  NamedPoint dims;
  for (const auto &[leaf, value] : suspect.atFault.point())
    if (leaf.is(term::Kind::Variable) && leaf.isLaunchConstant())
      dims[{leaf->store->name(leaf), nullptr}] = value;
  return dims;
}

Variables variablesOf(const model::KernelModel &model, llvm::ArrayRef<const Item *> items) {
  term::Terms roots{model.launch.running};
  for (const Item *item : items)
    roots.append({item->guard(), item->obligation.access->offset});
  Variables variables;
  for (const Term leaf : term::leavesOf(roots))
    if (leaf.is(term::Kind::Variable)) {
      const auto counted = std::ranges::find(model.iterations, leaf, &model::Iteration::count);
      variables.push_back(
          {leaf,
           {model.store.name(leaf), counted == model.iterations.end() ? nullptr : counted->loop}});
    }
  return variables;
}

Assignment assign(const Variables &variables, const NamedPoint &values) {
  Assignment point;
  for (const auto &[variable, key] : variables)
    if (const auto value = values.find(key); value != values.end())
      point[variable] = std::clamp(value->second, variable->range.lo, variable->range.hi);
  return point;
}

Term covers(const model::Access &access, Int byte) {
  return both(nonNegative(-access.offset + byte),
              nonNegative(access.offset + access.bytes - byte - 1));
}

/// A counterexample is a thread that touches the byte at these dims.
Status searchToucher(Analysis &analysis, llvm::ArrayRef<const Item *> items, const NamedPoint &dims,
                     Int byte) {
  if (items.empty())
    return Status::Proved;
  model::KernelModel &model = *analysis.model;
  solver::Solver &solver = analysis.solverFor(*items.front());
  const Variables variables = variablesOf(model, items);
  term::Terms unknowns;
  llvm::copy_if(llvm::make_first_range(variables), std::back_inserter(unknowns),
                [](Term variable) { return (variable->roles & threadRoles) != 0; });
  const Assignment fixed = assign(variables, dims);
  term::Substitution pin;
  term::Terms pinned, ways;
  for (const auto &[dim, size] : fixed) {
    pin.set(dim, dim.number(size));
    pinned.push_back(isZero(dim - size));
  }
  constexpr size_t mostGuessed = 256, mostSolved = 64;
  for (const Item *item : items.take_front(mostGuessed)) {
    const model::Access &access = *item->obligation.access;
    // Reading the thread off the index spares the solver's start.
    model::Inversion inversion(unknowns);
    inversion.want(pin(model.prover.under(access.point.guard)->simplify(access.offset)),
                   model.store.number(byte - floorMod(byte, access.alignment)));
    Assignment point = fixed;
    for (const auto &[variable, value] : inversion.solve())
      if (value.isNumber() && variable->range.contains(value->constant))
        point[variable] = value->constant;
    if (solver.isCounterexample(item->guard(), ~covers(access, byte), point))
      return Status::Counterexample;
    ways.push_back(pin(both(item->guard(), covers(access, byte))));
  }
  if (items.size() > mostSolved)
    return Status::Unknown;
  const Term given = allOf(model.store, pinned), misses = ~anyOf(model.store, ways);
  return solver.prove(given, misses) ? Status::Proved
                                     : solver.search(given, misses, Effort::Brief).status;
}

/// The first and the last of each stream in global or shared memory, and the faulty one, as far as
/// the thread alone says where they go.
std::vector<const Item *> sampleAccesses(const Suspect &suspect) {
  const model::KernelModel &model = *suspect.analysis.model;
  std::vector<const Item *> sample;
  if (suspect.overrun())
    sample.push_back(&suspect.item);
  for (const auto &[stream, items] : streamsOf(suspect.analysis))
    sample.insert(sample.end(), {items.front(), items.back()});
  std::erase_if(sample, [&](const Item *item) {
    const model::Access &access = *item->obligation.access;
    const model::Object &object = model.objects[access.object];
    return (object.kind != model::Object::Kind::Buffer && !object.isShared()) ||
           (access.offset->roles & ~(threadRoles | term::Dim | term::Scalar)) != 0;
  });
  return sample;
}

/// Each index and counter is the witness's, or by even chance another: a lower one, or any.
NamedPoint varyWitness(Suspect &suspect, const Variables &variables, std::mt19937_64 *random) {
  NamedPoint values;
  for (const auto &[variable, key] : variables) {
    Int value = suspect.atFault(variable);
    constexpr Int leastSpread = 8;
    if (random && (variable->roles & threadRoles) != 0 && (*random)() % 2 != 0) {
      const bool goesBeyond = (variable->roles & term::Counter) == 0 && (*random)() % 2 != 0;
      value = Int((*random)()) %
              std::max((goesBeyond ? variable->range.hi : magnitude(value)) + 1, leastSpread);
    }
    values.try_emplace(key, value);
  }
  return values;
}

/// What there is of a vector that ends beyond its object is work too.
bool startsInRange(const model::KernelModel &model, const Item &item, term::Evaluator &evaluate) {
  const model::Access &access = *item.obligation.access;
  const model::Object &object = model.objects[access.object];
  return evaluate.holds(item.obligation.goal) ||
         (object.bytes && evaluate(access.offset) >= 0 &&
          evaluate(object.bytes - access.offset) >= Int(object.elementBytes));
}

bool reachesEdge(const Suspect &suspect, Analysis &repaired, bool atStart) {
  return llvm::any_of(repaired.items, [&](const Item &item) {
    if (!item.isAbout(FaultKind::OutOfBounds))
      return false;
    const model::Access &access = *item.obligation.access;
    const model::Object &object = repaired.model->objects[access.object];
    if (object.key != suspect.object()->key)
      return false;
    const auto [first, end] =
        object.strides.empty() ? std::pair(object.start, object.bytes) : object.span();
    term::Terms reaches{atStart ? equal(access.offset, first)
                                : equal(access.offset + access.bytes, end)};
    // Along an axis of one element, every stride gets to the end.
    for (const Term extent : object.shape)
      if (extent->range.hi > 1)
        reaches.push_back(nonNegative(extent - 2));
    return canHold(repaired, item, allOf(repaired.model->store, reaches));
  });
}

} // namespace

bool staysReachable(Suspect &suspect, Analysis &repaired) {
  if (!suspect.object())
    return !repaired.reachesNoAccess();
  return llvm::any_of(repaired.items, [&](const Item &item) {
    return item.isAbout(FaultKind::OutOfBounds) &&
           item.obligation.point.site == suspect.item.obligation.point.site &&
           canHold(repaired, item, repaired.model->store.truth(true));
  });
}

bool keepsItsWork(Suspect &suspect, Analysis &repaired) {
  const model::KernelModel &model = *suspect.analysis.model;
  const std::vector<const Item *> sample = sampleAccesses(suspect);
  auto streams = streamsOf(repaired);
  std::vector<const Item *> twins;
  for (const Item *item : sample)
    llvm::copy_if(streams[streamOf(model, *item->obligation.access)], std::back_inserter(twins),
                  [&](const Item *twin) {
                    return twin->obligation.point.site == item->obligation.point.site;
                  });
  const Variables variables = variablesOf(model, sample),
                  twinVariables = variablesOf(*repaired.model, twins);

  // What a thread touched, and no longer does. The least and the greatest of a stream stand for
  // all, since other threads are the least likely to cover them.
  constexpr unsigned threads = 96;
  std::map<Stream, std::set<Int>> dropped;
  std::mt19937_64 random; // NOLINT(bugprone-random-generator-seed): reports must repeat.
  term::Evaluator before, after;
  const model::Access *faulty = suspect.item.obligation.access;
  const bool faultsOnRead = faulty && faulty->kind == effects::AccessKind::Read;
  for (unsigned thread = 0; thread < threads; ++thread) {
    const NamedPoint values = varyWitness(suspect, variables, thread == 0 ? nullptr : &random);
    before.reset(assign(variables, values));
    after.reset(assign(twinVariables, values));
    const bool isLaunched = after.holds(repaired.model->launch.running);
    const bool isFaulty =
        before.holds(suspect.item.guard()) && !before.holds(suspect.item.obligation.goal);
    // A spare block's threads compute nothing of use from what they read out of range.
    if (!before.holds(model.launch.running) || (isFaulty && !isLaunched && faultsOnRead))
      continue;
    for (const Item *item : sample) {
      // The faulty access may lie in the storage, beside a view or a row.
      if (!before.holds(item->guard()) || !startsInRange(model, *item, before) ||
          (isFaulty && !suspect.overrun() &&
           item->obligation.object == suspect.item.obligation.object))
        continue;
      const Stream stream = streamOf(model, *item->obligation.access);
      const Int byte = before(item->obligation.access->offset);
      const auto stillTouches = [&](const Item *twin) {
        return twin->obligation.point.site == item->obligation.point.site &&
               after.holds(twin->guard()) && after(twin->obligation.access->offset) == byte;
      };
      if (!isLaunched || llvm::none_of(twins, stillTouches))
        dropped[stream].insert(byte);
    }
  }
  const NamedPoint dims = dimsOf(suspect);
  for (const bool reads : {false, true})
    for (const auto &[stream, bytes] : dropped)
      for (const Int byte : std::set{*bytes.begin(), *bytes.rbegin()})
        if (stream.second == reads &&
            searchToucher(repaired, streams[stream], dims, byte) != Status::Counterexample)
          return false;
  return staysReachable(suspect, repaired);
}

bool reachesTheEdge(Suspect &suspect, Analysis &repaired) {
  return reachesEdge(suspect, repaired, suspect.excess() < 0);
}

bool reachesBothEdges(Suspect &suspect, Analysis &repaired) {
  return reachesEdge(suspect, repaired, true) && reachesEdge(suspect, repaired, false);
}

bool isSkipped(Suspect &suspect, Int byte) {
  const Stream stream = streamOf(*suspect.analysis.model, *suspect.item.obligation.access);
  Analysis same(suspect.analysis.session, suspect.analysis);
  return searchToucher(same, streamsOf(same)[stream], dimsOf(suspect), byte) == Status::Proved;
}

} // namespace kcheck::verify
