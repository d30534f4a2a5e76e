#include "checks/Check.h"

namespace kcheck::checks {
namespace {

std::string describe(const Fault &) { return "division by zero decides an access"; }

void collect(model::KernelModel &model, Obligations &obligations) {
  constexpr auto kind = model::Hazard::Kind::DivisionByZero;
  obligations.plainlyTrue += model.plainlySafe[static_cast<size_t>(kind)];
  for (const model::Hazard &hazard : model.hazards)
    if (hazard.kind == kind)
      obligations.open.push_back({
          .evidence = Obligation::Evidence::Replay,
          .point = hazard.point,
          .goal = ~isZero(hazard.value),
          .claim = "this divisor is never zero",
          .narrower = hazard.used,
      });
}

} // namespace

extern const Check checkDivisionByZero{
    .name = "division-by-zero",
    .summary = "An integer divisor behind an address or a guard can be zero.",
    .advice = R"(    out[i / groups] = 0;    // groups may be 0

Guard the division, or give the divisor a value or a range with --arg and --dim.)",
    .collect = collect,
    .kind = FaultKind::DivisionByZero,
    .describe = describe,
    .onByDefault = true,
    .rank = 4,
};

} // namespace kcheck::checks
