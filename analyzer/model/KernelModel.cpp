#include "analyzer/model/KernelModel.h"

#include "analyzer/model/Build.h"
#include "analyzer/model/Contents.h"
#include "analyzer/model/Executor.h"
#include "analyzer/model/Handovers.h"
#include "analyzer/term/Rewrite.h"

namespace kcheck::model {

KernelModel::KernelModel(const LoweredKernel &kernel, const launch::BoundLaunch &bound)
    : kernel(kernel), launch(store, bound, kernel.source.signature),
      objects(store, launch, kernel.function.getDataLayout()), prover(launch.running),
      handovers(std::make_shared<Handovers>()) {
  addStatedViews(*this);
}

std::unique_ptr<KernelModel> KernelModel::build(const LoweredKernel &kernel,
                                                const launch::BoundLaunch &launch,
                                                const ModelOptions &options) {
  return buildBefore(Deadline::max(), kernel, launch, options).model;
}

Built buildBefore(Deadline deadline, const LoweredKernel &kernel, const launch::BoundLaunch &launch,
                  const ModelOptions &options) {
  ModelOptions current = options;
  uint64_t terms = 0;
  // Start by trusting all storage to keep its contents. The first write to such storage would
  // happen in a run that the model still covers, so a model that shows none is sound.
  std::set<unsigned> changingArguments;
  std::vector<const llvm::Value *> changingVariables;
  Doubts doubts;
  while (true) {
    auto model = std::make_unique<KernelModel>(kernel, launch);
    model->wide = options.repairs.wide;
    std::set<unsigned> changing = changingArguments;
    for (const llvm::Value *variable : changingVariables)
      changing.insert(model->objects.ofVariable(*variable));
    Executor executor(*model, current, changing, doubts, deadline);
    const size_t loopsLeftApart = doubts.leftApart.size();
    try {
      executor.run();
    } catch (const Executor::OutOfTime &) {
      continue;
    }

    bool settled = doubts.leftApart.size() == loopsLeftApart && executor.confirmsClaims();
    if (doubts.needsStores && !std::exchange(current.followStores, true))
      settled = false;
    for (const unsigned storage : executor.trustedStorage()) {
      if (!model->written.contains(storage))
        continue;
      settled = false;
      if (const llvm::Value *variable = model->objects[storage].variable)
        changingVariables.push_back(variable);
      else
        changingArguments.insert(storage);
    }
    terms += model->store.nodeCount();
    if (settled)
      return {std::move(model), terms};
    doubts.models.push_back(std::move(model));
  }
}

bool encloses(const KernelModel &model, unsigned outer, unsigned inner) {
  while (inner > outer)
    inner = model.iterations[inner].parent;
  return inner == outer;
}

unsigned summarisedAround(const KernelModel &model, unsigned iteration) {
  while (iteration != 0 && model.iterations[iteration].count.isNumber())
    iteration = model.iterations[iteration].parent;
  return iteration;
}

bool isUniform(const KernelModel &model, Term value, unsigned iteration,
               llvm::ArrayRef<Term> given) {
  constexpr unsigned own = term::Counter | term::Approximation | term::Arbitrary;
  bool agree = (value->roles & term::ThreadIndex) == 0;
  term::visit(value, [&](Term part) {
    if (!agree || (part->roles & own) == 0)
      return false;
    if (part.is(term::Kind::Variable))
      agree =
          llvm::is_contained(given, part) ||
          (model.uniform.contains(part) && encloses(model, model.uniform.lookup(part), iteration));
    return true;
  });
  return agree;
}

bool isLarge(llvm::ArrayRef<Term> terms) {
  // The indices that a kernel computes stay far below the second limit.
  constexpr int mostDataParts = 400, mostParts = 4000;
  int dataParts = 0, parts = 0;
  term::visit(terms, [&](Term part) {
    dataParts += (part->roles & (term::Contents | term::Approximation | term::Arbitrary)) != 0;
    return ++parts <= mostParts && dataParts <= mostDataParts;
  });
  return parts > mostParts || dataParts > mostDataParts;
}

} // namespace kcheck::model
