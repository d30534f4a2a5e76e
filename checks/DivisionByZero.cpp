#include "checks/Check.h"

namespace kcheck::checks {
namespace {

void collect(model::KernelModel &model, Obligations &obligations) {
  constexpr auto kind = model::Hazard::Kind::DivisionByZero;
  obligations.plainlyTrue += model.plainlySafe[static_cast<size_t>(kind)];
  for (const model::Hazard &hazard : model.hazards)
    if (hazard.kind == kind)
      obligations.open.push_back({
          .evidence = Obligation::Evidence::DivisionByZero,
          .point = hazard.point,
          .goal = ~isZero(hazard.value),
          .claim = "this divisor is never zero",
          .describe = [](const Example &) { return "division by zero decides an access"; },
          .narrower = hazard.used,
      });
}

} // namespace

extern const Check divisionByZero{"division-by-zero",
                                  "an integer divisor that feeds an address or a guard is zero",
                                  true, collect};

} // namespace kcheck::checks
