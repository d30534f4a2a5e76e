#include "analyzer/model/LoweredKernel.h"
#include "checks/Check.h"

namespace kcheck::checks {
namespace {

std::string onAxis(const char *name, unsigned axis) {
  return name + std::string(".") + "xyz"[axis];
}

class Requirements {
public:
  Requirements(model::KernelModel &model, Obligations &obligations)
      : model(model), obligations(obligations) {}

  void collect() {
    if (!limits.isKnown)
      assume(gpu + ", which is newer than kcheck, allows what " + limits.knownName +
             " does, and its instructions mean the same");
    checkGridAndBlock();
    checkCluster();
    checkMemory();
  }

private:
  void checkGridAndBlock() {
    for (unsigned axis = 0; axis < 3; ++axis) {
      limit(onAxis("gridDim", axis), launch.grid[axis], 0, limits.maxGrid[axis]);
      limit(onAxis("blockDim", axis), launch.block[axis], 1, limits.maxBlock[axis]);
      if (const auto &required = launch.signature.requiredBlock)
        require(onAxis("blockDim", axis), launch.block[axis], Interval::point((*required)[axis]),
                "the kernel");
    }
    const Term threads = launch.block[0] * launch.block[1] * launch.block[2];
    limit("the number of threads in a block", threads, std::nullopt, limits.maxThreads);
    if (const auto &most = launch.signature.maxThreads)
      require("the number of threads in a block", threads, Interval::atMost(*most),
              "the kernel's launch bound");
  }

  void checkCluster() {
    const launch::Signature &signature = launch.signature;
    if (!launch.launch.cluster) {
      if (launch.assumesNoCluster && limits.maxClusterBlocks > 1)
        assume("it is launched without clusters; --cluster states them");
      if (signature.needsCluster && launch.launch.grid && !launch.launch.mayGetCluster)
        obligations.open.push_back(launchObligation(
            model, model.store.truth(false), "the launch states a cluster", [](const Example &) {
              return "the kernel must be launched in clusters; give their size with --cluster";
            }));
      return;
    }
    for (unsigned axis = 0; axis < 3; ++axis) {
      const std::string name = onAxis("clusterDim", axis), whole = onAxis("gridDim", axis);
      const Term size = launch.cluster[axis], grid = launch.grid[axis];
      if (signature.requiredCluster)
        require(name, size, Interval::point((*signature.requiredCluster)[axis]), "the kernel");
      else
        require(name, size, Interval::atLeast(1), gpu);
      if (launch.launch.grid)
        obligations.open.push_back(launchObligation(
            model, isZero(floorMod(grid, maximum(size, size.number(1)))),
            whole + " is a multiple of " + name, [=](const Example &example) {
              return whole + " is " + show(example, grid) + ", which is no multiple of " + name +
                     " = " + show(example, size);
            }));
    }
    const std::string what = "the number of blocks in a cluster";
    const Term blocks = launch.cluster[0] * launch.cluster[1] * launch.cluster[2];
    limitGrowing(what, blocks, limits.maxClusterBlocks, gpu);
    if (signature.maxClusterBlocks)
      require(what, blocks, Interval::atMost(*signature.maxClusterBlocks),
              "the kernel's launch bound");
    if (blocks->range.hi > Int(launch::portableClusterBlocks))
      assume("the host opts in to clusters of more than 8 blocks, and the GPU has them");
    else if (blocks->range.hi > 1 && launch.launch.arch.empty())
      assume("the GPU has clusters, as from sm_90");
  }

  void checkMemory() {
    const frontend::Footprint &footprint = model.kernel.source.footprint;
    const Term none = model.store.number(0);
    limitSize("static shared memory in bytes", none, footprint.staticShared,
              limits.maxStaticSharedBytes,
              launch.launch.arch.empty() ? "a target without an 'a'" : gpu);
    require("dynamic shared memory in bytes", launch.sharedBytes, Interval::atLeast(0), gpu);
    limitSize("shared memory in bytes", launch.sharedBytes, footprint.staticShared,
              limits.maxSharedBytes, gpu);
    const Int shared = launch.sharedBytes->range.hi + Int(footprint.staticShared.most);
    if (shared > Int(launch::portableSharedBytes) && !launch.sharedBytes.isNumber(0))
      assume("the host opts in to more than 48 KiB of shared memory");
    if (shared > Int(launch::portableSharedBytes) && launch.launch.arch.empty())
      assume("the GPU has " + toString(std::min<Int>(shared, limits.maxSharedBytes)) +
             " bytes of shared memory for a block");

    // Few kernels come near these.
    if (footprint.local.most > limits.maxLocalBytes)
      limitSize("a thread's local memory in bytes", none, footprint.local, limits.maxLocalBytes,
                gpu);
    if (footprint.parameterBytes > limits.maxParameterBytes)
      limit("the size of the parameters in bytes", none + Int(footprint.parameterBytes),
            std::nullopt, limits.maxParameterBytes);
    if (footprint.constantBytes > limits.maxConstantBytes)
      limit("the file's constant memory in bytes", none + Int(footprint.constantBytes),
            std::nullopt, limits.maxConstantBytes);
    constexpr uint64_t muchLocalMemory = 16384;
    if (footprint.local.most > muchLocalMemory)
      assume("the GPU has " + toString(footprint.local.most) +
             " bytes of local memory free for every thread that it can hold");
  }

  void assume(std::string fact) { obligations.assumptions.push_back(std::move(fact)); }

  void require(const std::string &what, Term value, const Interval &allowed,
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
  }

  /// What must hold for a proof, but is no fault otherwise.
  void hope(Term goal, std::string message, Reason why, std::string hint = "") {
    Obligation obligation = launchObligation(model, goal, std::move(message), nullptr);
    obligation.evidence = Obligation::Evidence::None;
    obligation.reason = why;
    obligation.hint = std::move(hint);
    obligations.open.push_back(std::move(obligation));
  }

  void limit(const std::string &what, Term value, std::optional<Int> least, uint64_t most) {
    require(what, value, least ? Interval{*least, most} : Interval::atMost(most), gpu);
  }

  /// A limit that has grown from one architecture to the next.
  void limitGrowing(const std::string &what, Term value, uint64_t most,
                    const std::string &authority) {
    if (limits.isKnown)
      require(what, value, Interval::atMost(most), authority);
    else
      hope(inRange(value, Interval::atMost(most)),
           what + " may exceed the " + toString(most) + " of " + limits.knownName +
               ", and kcheck does not know the limit of " + gpu,
           reason::unknownArchitecture, "upgrade kcheck, or drop this check");
  }

  void limitSize(const std::string &what, Term rest, const frontend::ByteRange &variables,
                 uint64_t most, const std::string &authority) {
    limitGrowing(what, rest + Int(variables.least), most, authority);
    if (variables.least == variables.most)
      return;
    const Interval allowed = Interval::atMost(most);
    hope(either(inRange(rest + Int(variables.most), allowed),
                ~inRange(rest + Int(variables.least), allowed)),
         what + " may exceed the " + toString(most) + " that " + authority +
             " allows: the compiler gives the variables from " + toString(variables.least) +
             " to " + toString(variables.most),
         reason::unknownLayout);
  }

  model::KernelModel &model;
  Obligations &obligations;
  const model::LaunchTerms &launch = model.launch;
  const launch::Architecture &limits = launch.architecture;
  const std::string gpu = launch.launch.arch.empty() ? "a GPU" : launch.launch.arch;
};

void collect(model::KernelModel &model, Obligations &obligations) {
  Requirements(model, obligations).collect();
}

} // namespace

extern const Check checkLaunchConfig{
    .name = "launch-config",
    .summary = "The driver would refuse the launch.",
    .advice = R"(The grid, the block, the cluster or the kernel's memory exceed the limits of the
architecture, or the launch contradicts what the kernel is declared with.

    --dim rows=1..100000 --grid 1,rows    # a grid's y stops at 65535

Move the large axis to x, or loop over it in the kernel. --arch picks the limits.)",
    .collect = collect,
    .onByDefault = true,
    .rank = 6,
};

} // namespace kcheck::checks
