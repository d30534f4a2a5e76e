#include "test/unit/replay/Trial.h"

#include "analyzer/effects/Effects.h"
#include "analyzer/frontend/Program.h"

#include <algorithm>

namespace kcheck::replay {

using launch::Expr;
using Kind = launch::Argument::Kind;

Trial::Trial(const std::string &source) {
  const bool isIr = source.starts_with("define") || source.starts_with("@");
  kernel = frontend::Program({isIr ? "test.ll" : "test.cu", source}).kernel("");
  replay = std::make_unique<CpuReplay>(kernel, *effects::lower(*kernel.function));
  launch.arguments.resize(kernel.signature.parameters.size());
  threads(1);
}

unsigned Trial::indexOf(const std::string &name) const {
  const auto &parameters = kernel.signature.parameters;
  return std::ranges::find(parameters, name, &launch::Parameter::name) - parameters.begin();
}

Trial &Trial::threads(Int block, Int grid) {
  launch.block = {Expr::of(block), Expr::of(1), Expr::of(1)};
  launch.grid = {Expr::of(grid), Expr::of(1), Expr::of(1)};
  return *this;
}

Trial &Trial::buffer(const std::string &name, Int elements) {
  const unsigned index = indexOf(name);
  launch::Argument &argument = launch.arguments.at(index);
  argument.kind = Kind::Buffer;
  argument.buffer.element = kernel.signature.parameters[index].pointee.value_or(
      launch::ElementType{launch::ElementType::Kind::Signed, 4, "i32"});
  argument.buffer.owner = index;
  argument.buffer.storageBytes = Expr::of(elements * argument.buffer.element.bytes);
  return *this;
}

Trial &Trial::alias(const std::string &name, const std::string &owner, Int offset) {
  launch::Argument &argument = launch.arguments.at(indexOf(name));
  argument = launch.arguments.at(indexOf(owner));
  argument.buffer.offset = Expr::of(offset);
  return *this;
}

Trial &Trial::values(const std::string &name, Int least, Int greatest) {
  launch.arguments.at(indexOf(name)).buffer.values.push_back({Expr::of(least), Expr::of(greatest)});
  return *this;
}

Trial &Trial::integer(const std::string &name, Int value) {
  launch::Argument &argument = launch.arguments.at(indexOf(name));
  argument.kind = Kind::Integer;
  argument.integer = Expr::of(value);
  return *this;
}

Trial &Trial::null(const std::string &name) {
  launch.arguments.at(indexOf(name)).kind = Kind::Null;
  return *this;
}

Trial &Trial::at(uint64_t thread, uint64_t block) {
  scenario.thread = {thread, 0, 0};
  scenario.block = {block, 0, 0};
  return *this;
}

std::vector<std::string> Trial::faults() {
  constexpr std::array kinds = {
      "out-of-bounds", "misaligned", "overflow",        "zero-divisor",    "trap",
      "divergence",    "race",       "invalid-operand", "warp-divergence", "broken-promise"};
  outcome = replay->run(launch, scenario);
  std::vector<std::string> lines;
  for (const Fault &fault : outcome.faults) {
    std::string line = kinds.at(static_cast<size_t>(fault.kind));
    if (fault.accessBytes != 0) {
      line += " " + (fault.argument   ? kernel.signature.parameters[*fault.argument].name
                     : fault.variable ? frontend::variableName(*fault.variable)
                                      : "null");
      if (fault.kind != Fault::Kind::Race)
        line += (fault.byteOffset < 0 ? "" : "+") + toString(fault.byteOffset);
    }
    if (kernel.fromSource)
      line += " line " + std::to_string(frontend::locate(*fault.site).line);
    lines.push_back(line);
  }
  std::ranges::sort(lines);
  return lines;
}

} // namespace kcheck::replay
