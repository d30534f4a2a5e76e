#include "analyzer/model/LoweredKernel.h"
#include "checks/Check.h"

namespace kcheck::checks {
namespace {

void collect(model::KernelModel &model, Obligations &obligations) {
  const model::LaunchTerms &launch = model.launch;
  const auto require = [&](const std::string &what, Term value, const Interval &allowed,
                           const std::string &authority) {
    obligations.open.push_back(launchObligation(
        model, inRange(value, allowed), what + " is what " + authority + " allows",
        [=](const Example &example) {
          const bool low = example(value) < allowed.lo;
          const std::string limit = allowed.isPoint() ? " requires " + toString(allowed.lo)
                                    : low             ? " requires at least " + toString(allowed.lo)
                                                      : " allows at most " + toString(allowed.hi);
          return what + " is " + show(example, value) + ", but " + authority + limit;
        }));
  };

  const launch::Architecture &limits = launch.architecture;
  const std::string &arch = launch.launch.arch;
  for (unsigned axis = 0; axis < 3; ++axis) {
    const std::string suffix = std::string(".") + "xyz"[axis];
    require("gridDim" + suffix, launch.grid[axis], {0, limits.maxGrid[axis]}, arch);
    require("blockDim" + suffix, launch.block[axis], {1, limits.maxBlock[axis]}, arch);
    if (const auto &required = launch.signature.requiredBlock)
      require("blockDim" + suffix, launch.block[axis], Interval::point((*required)[axis]),
              "the kernel");
  }
  const Term threads = launch.block[0] * launch.block[1] * launch.block[2];
  require("the number of threads in a block", threads, Interval::atMost(limits.maxThreads), arch);
  if (const auto &most = launch.signature.maxThreads)
    require("the number of threads in a block", threads, Interval::atMost(*most),
            "the kernel's launch bound");

  const Int fixed = model.kernel.staticSharedBytes;
  require("static shared memory in bytes", model.store.number(fixed),
          Interval::atMost(limits.maxStaticSharedBytes), arch);
  require("dynamic shared memory in bytes", launch.sharedBytes, Interval::atLeast(0), arch);
  require("shared memory in bytes", launch.sharedBytes + fixed,
          Interval::atMost(limits.maxSharedBytes), arch);
  if (launch.sharedBytes->range.hi + fixed > Int(limits.maxStaticSharedBytes))
    obligations.assumptions.emplace_back("the host opts in to more than 48 KiB of shared memory");
}

} // namespace

extern const Check checkLaunchConfig{
    .name = "launch-config",
    .summary = "The driver would refuse the launch.",
    .advice = R"(The grid, the block or the shared memory exceed the limits of the architecture, or
the block contradicts the kernel's launch bounds.

    --dim rows=1..100000 --grid 1,rows    # a grid's y stops at 65535

Move the large axis to x, or loop over it in the kernel. --arch picks the limits.)",
    .collect = collect,
    .onByDefault = true,
    .rank = 6,
};

} // namespace kcheck::checks
