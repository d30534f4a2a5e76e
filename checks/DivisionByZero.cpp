#include "checks/Check.h"

namespace kcheck::checks {
namespace {

std::string describe(const Fault &) { return "division by zero decides an access"; }

void collect(model::KernelModel &model, Obligations &obligations) {
  collectNonZero(
      model, model::Hazard::Kind::DivisionByZero, obligations,
      [](const llvm::Instruction &) { return std::string("this divisor is never zero"); });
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
