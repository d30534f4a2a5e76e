#include "checks/Check.h"

namespace kcheck::checks {
namespace {

std::string describe(const Fault &fault) {
  const std::string text = effects::describe(*fault.site);
  return text.empty() ? "a thread gets to a trap" : "device-side assertion fails: " + text;
}

void collect(model::KernelModel &model, Obligations &obligations) {
  for (const model::Point &trap : model.traps) {
    const std::string text = effects::describe(*trap.site);
    obligations.open.push_back({
        .evidence = Obligation::Evidence::Replay,
        .point = trap,
        .goal = model.store.truth(false),
        .claim = text.empty() ? "no thread gets to this trap" : "this never fails: " + text,
    });
  }
}

} // namespace

extern const Check checkAssertion{
    .name = "assertion",
    .summary = "A device-side assert can fail, or a trap can be reached.",
    .advice = R"(Either one ruins the CUDA context of the whole process.

    assert(label < classes);

If the caller guarantees the condition, state it with --values or --assume.)",
    .collect = collect,
    .kind = FaultKind::Trap,
    .describe = describe,
    .onByDefault = true,
    .rank = 5,
};

} // namespace kcheck::checks
