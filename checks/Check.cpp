#include "checks/Check.h"

#include "analyzer/frontend/Kernel.h"
#include "analyzer/support/InputError.h"
#include "analyzer/support/Spelling.h"

namespace kcheck::checks {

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

std::vector<const Check *> selectChecks(const std::vector<std::string> &changes) {
  std::map<std::string, bool> enabled;
  std::vector<std::string> names;
  for (const Check &check : allChecks()) {
    enabled[check.name] = check.onByDefault;
    names.emplace_back(check.name);
  }
  for (const std::string &change : changes) {
    const std::string name = change.substr(change.starts_with('-') || change.starts_with('+'));
    if (!enabled.contains(name))
      throw InputError("there is no check '" + name + "'" + spellingHint(name, names));
    enabled[name] = !change.starts_with('-');
  }
  std::vector<const Check *> selected;
  for (const Check &check : allChecks())
    if (enabled[check.name])
      selected.push_back(&check);
  if (selected.empty())
    throw InputError("every check is switched off, so there is nothing to prove");
  return selected;
}

void collectGaps(model::KernelModel &model, Obligations &obligations) {
  for (const model::Gap &gap : model.gaps)
    obligations.open.push_back({.point = gap.point,
                                .goal = model.store.truth(false),
                                .claim = gap.reason,
                                .hint = gap.hint});
  for (const auto &[point, condition] : model.compilerAssumptions) {
    if (model.prover.proves(point.guard, condition))
      continue;
    const SourceLocation at = frontend::locate(*point.site);
    obligations.assumptions.push_back("the assumption given to the compiler at line " +
                                      std::to_string(at.line) + " holds");
  }
}

Obligation launchObligation(model::KernelModel &model, Term goal, std::string claim,
                            std::function<std::string(const Example &)> describe) {
  const auto &grid = model.launch.grid;
  const Term runs = allOf(model.store, {~isZero(grid[0]), ~isZero(grid[1]), ~isZero(grid[2])});
  return {
      Obligation::Evidence::Launch, {nullptr, runs}, goal, std::move(claim), std::move(describe)};
}

std::string nameAccess(const model::KernelModel &model, const model::Access &access) {
  const std::string &name = model.objects[access.object].displayName;
  const std::string target = name.empty() ? "a null pointer" : "'" + name + "'";
  switch (access.kind) {
  case effects::AccessKind::Read: return "read of " + target;
  case effects::AccessKind::Write: return "write to " + target;
  case effects::AccessKind::Atomic: break;
  }
  return "atomic update of " + target;
}

std::string show(const Example &example, Term term) {
  const std::optional<Int> value = example.valueOf(term);
  return value ? toString(*value) : "?";
}

} // namespace kcheck::checks
