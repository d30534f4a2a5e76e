#include "analyzer/model/KernelModel.h"

#include "analyzer/model/Contents.h"
#include "analyzer/model/Executor.h"

namespace kcheck::model {

KernelModel::KernelModel(const LoweredKernel &kernel, const launch::BoundLaunch &bound)
    : kernel(kernel), launch(store, bound, kernel.source.signature),
      objects(store, launch, kernel.function.getDataLayout()), prover(launch.running) {
  addStatedViews(*this);
}

std::unique_ptr<KernelModel> KernelModel::build(const LoweredKernel &kernel,
                                                const launch::BoundLaunch &launch,
                                                const ModelOptions &options) {
  // Start by trusting all storage to keep its contents. The first write to such storage would
  // happen in a run that the model still covers, so a model that shows none is sound.
  std::set<unsigned> changingArguments;
  std::vector<const llvm::Value *> changingVariables;
  while (true) {
    auto model = std::make_unique<KernelModel>(kernel, launch);
    model->wide = options.repairs.wide;
    std::set<unsigned> changing = changingArguments;
    for (const llvm::Value *variable : changingVariables)
      changing.insert(model->objects.ofVariable(*variable));
    Executor executor(*model, options, changing);
    executor.run();

    bool settled = true;
    for (const unsigned storage : executor.trustedStorage()) {
      if (!model->written.contains(storage))
        continue;
      settled = false;
      if (const llvm::Value *variable = model->objects[storage].variable)
        changingVariables.push_back(variable);
      else
        changingArguments.insert(storage);
    }
    if (settled)
      return model;
  }
}

bool encloses(const KernelModel &model, unsigned outer, unsigned inner) {
  while (inner > outer)
    inner = model.iterations[inner].parent;
  return inner == outer;
}

} // namespace kcheck::model
