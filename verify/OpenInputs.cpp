#include "verify/OpenInputs.h"

#include "analyzer/model/Contents.h"
#include "analyzer/term/Rewrite.h"
#include "verify/Scenarios.h"
#include "verify/Witnesses.h"

namespace kcheck::verify {
namespace {

/// Whether the launch leaves open what some of an object holds.
bool isOpen(const model::KernelModel &model, unsigned index) {
  const model::Object &object = model.objects[index];
  if (object.kind != model::Object::Kind::Buffer && object.kind != model::Object::Kind::Global)
    return false;
  return !holdsInitializer(model, object) &&
         llvm::none_of(model.views, [&](const model::View &view) {
           const Int stated = view.contents.size() + view.stated->pointers.size();
           return view.object == index && object.bytes &&
                  object.bytes.isNumber(stated * view.stated->element.bytes);
         });
}

/// The objects whose contents at launch the formula reads. A value that is not modelled may come
/// from any that the kernel reads.
std::set<unsigned> objectsBehind(const model::KernelModel &model, Term formula) {
  std::set<unsigned> objects;
  for (const Term leaf : term::leavesOf(formula)) {
    if (leaf.is(term::Kind::Load))
      objects.insert(model.tables[leaf->constant].object);
    else if (const model::Approximation origin = model.approximations.lookup(leaf);
             origin.offset && isOpen(model, origin.object))
      objects.insert(origin.object);
  }
  if (objects.empty() && (formula->roles & term::Approximation) != 0)
    for (const model::Access &access : model.accesses)
      if (access.kind != effects::AccessKind::Write && isOpen(model, access.object))
        objects.insert(access.object);
  return objects;
}

} // namespace

bool OpenInputs::happensWithAnyContents(const Item &item, const report::Finding &finding) {
  const Session &session = analysis.session;
  if (session.options.replay == Options::Replay::Off)
    return false;
  replay::Scenario scenario = *item.scenario;
  scenario.contents.clear();
  scenario.fill = replay::Scenario::Fill::NearestZero;
  scenario.unknownContents = true;
  auto run = llvm::find_if(runs, [&](const auto &done) { return sameRun(done.first, scenario); });
  if (run == runs.end())
    run = runs.emplace(run, scenario,
                       session.compiled.replay(Device::Cpu, analysis.launch, scenario));
  return recurs(finding, run->second);
}

std::vector<std::string> OpenInputs::neededBy(const Item &item, const report::Finding &finding) {
  std::vector<std::string> names;
  llvm::append_range(names, llvm::make_first_range(finding.witness->scalars));
  if (!item.scenario)
    return names;
  const std::set<unsigned> objects =
      objectsBehind(*analysis.model, both(item.guard(), ~item.obligation.goal));
  if (!objects.empty() && !happensWithAnyContents(item, finding))
    for (const unsigned object : objects)
      names.push_back(analysis.model->objects[object].key);
  return names;
}

} // namespace kcheck::verify
