#include "checks/Check.h"

#include "analyzer/frontend/Kernel.h"
#include "analyzer/model/Premises.h"
#include "analyzer/support/Assert.h"
#include "analyzer/support/InputError.h"
#include "analyzer/support/Spelling.h"

namespace kcheck::checks {
namespace {

std::string nameAccess(effects::AccessKind kind, const std::string &name) {
  const std::string target = name.empty() ? "a null pointer" : "'" + name + "'";
  switch (kind) {
  case effects::AccessKind::Read: return "read of " + target;
  case effects::AccessKind::Write: return "write to " + target;
  case effects::AccessKind::Atomic: break;
  }
  return "atomic update of " + target;
}

} // namespace

#define KCHECK_CHECK(name) extern const Check name;
#include "Checks.inc"
#undef KCHECK_CHECK

std::span<const Check> allChecks() {
  static const std::vector<Check> checks = [] {
    std::vector<Check> list{
#define KCHECK_CHECK(name) name,
#include "Checks.inc"
    };
    std::ranges::sort(list, {},
                      [](const Check &c) { return std::pair(c.rank, std::string_view(c.name)); });
    return list;
  }();
  return checks;
}

const Check &checkFor(FaultKind kind) {
  const auto found = std::ranges::find(allChecks(), kind, &Check::kind);
  KCHECK_ASSERT(found != allChecks().end());
  return *found;
}

const Check &checkNamed(const std::string &name) {
  std::vector<std::string> names;
  for (const Check &check : allChecks()) {
    if (check.name == name)
      return check;
    names.emplace_back(check.name);
  }
  throw InputError("unknown check '" + name + "'" + spellingHint(name, names));
}

std::vector<const Check *> selectChecks(const std::vector<std::string> &changes) {
  std::map<const Check *, bool> enabled;
  for (const Check &check : allChecks())
    enabled[&check] = check.onByDefault;
  for (llvm::StringRef name : changes) {
    const bool drops = name.consume_front("-");
    const Check &named = checkNamed(name.str());
    for (const Check &check : allChecks())
      if (&check == &named || (check.partOf && std::string_view(check.partOf->name) == named.name))
        enabled[&check] = !drops;
  }
  std::vector<const Check *> selected;
  for (const Check &check : allChecks())
    if (enabled[&check])
      selected.push_back(&check);
  if (selected.empty())
    throw InputError("every check is switched off, so there is nothing to prove");
  return selected;
}

std::vector<const Check *> searchedChecks(const std::vector<std::string> &changes) {
  std::vector<const Check *> searched;
  for (const Check &check : allChecks())
    if (check.isSearched &&
        llvm::none_of(changes, [&](llvm::StringRef name) { return name.ltrim('-') == check.name; }))
      searched.push_back(&check);
  return searched;
}

void collectGaps(model::KernelModel &model, Obligations &obligations) {
  for (const model::Gap &gap : model.gaps)
    obligations.open.push_back({.point = gap.point,
                                .goal = model.store.truth(false),
                                .claim = gap.message,
                                .hint = gap.hint,
                                .reason = gap.reason});
  const model::Premises premises(model);
  for (const auto &[gap, unless] : premises.gaps)
    obligations.open.push_back({.point = gap.point,
                                .goal = unless,
                                .claim = gap.message,
                                .hint = gap.hint,
                                .reason = gap.reason});
  llvm::append_range(obligations.assumptions, premises.assumptions);
}

void collectNonZero(model::KernelModel &model, model::Hazard::Kind kind, Obligations &obligations,
                    llvm::function_ref<std::string(const llvm::Instruction &)> claim) {
  obligations.plainlyTrue += model.plainlySafe[static_cast<size_t>(kind)];
  for (const model::Hazard &hazard : model.hazards)
    if (hazard.kind == kind)
      obligations.open.push_back({
          .evidence = Obligation::Evidence::Replay,
          .point = hazard.point,
          .goal = ~isZero(hazard.value),
          .claim = claim(*hazard.point.site),
          .narrower = hazard.used,
      });
}

void collectRequirements(model::KernelModel &model, FaultKind kind, Obligations &obligations) {
  for (const auto &[point, condition, operand] : model.requirements) {
    const effects::Requirement requirement = *effects::requirementOf(*point.site);
    if (requirement.kind != kind)
      continue;
    if (condition.isTrue())
      ++obligations.plainlyTrue;
    else
      obligations.open.push_back(
          {.evidence = Obligation::Evidence::Replay,
           .point = point,
           .goal = condition,
           .claim = "'" + effects::describe(*point.site) + "' gets " + requirement.need.str(),
           .subject = operand});
  }
}

std::string describeRequirement(const Fault &fault) {
  return "'" + effects::describe(*fault.site) + "' needs " +
         effects::requirementOf(*fault.site)->need.str() +
         (fault.value ? ", but gets " + toString(*fault.value) : "");
}

Obligation launchObligation(model::KernelModel &model, Term goal, std::string claim,
                            std::function<std::string(const Example &)> describe) {
  const auto &grid = model.launch.grid;
  const Term runs = allOf(model.store, {~isZero(grid[0]), ~isZero(grid[1]), ~isZero(grid[2])});
  return {
      Obligation::Evidence::Launch, {nullptr, runs}, goal, std::move(claim), std::move(describe)};
}

std::string nameAccess(const model::KernelModel &model, const model::Access &access) {
  return nameAccess(access.kind, model.objects[access.object].displayName);
}

std::string nameAccess(const Fault &fault) {
  return nameAccess(effects::accessesOf(*fault.site)[fault.access].kind, fault.name);
}

std::string show(const Example &example, Term term) { return toString(example(term)); }

std::string show(llvm::ArrayRef<Int> numbers) {
  std::string text;
  for (const Int number : numbers)
    text += (text.empty() ? "" : ", ") + toString(number);
  return "[" + text + "]";
}

std::string nameIndices(const Fault &fault) {
  const Int first = fault.indexAt(fault.byteOffset);
  const Int last = fault.indexAt(fault.byteOffset + fault.accessBytes - 1);
  return first == last ? "index " + toString(first)
                       : "indices " + toString(first) + ".." + toString(last);
}

} // namespace kcheck::checks
