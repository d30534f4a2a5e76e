#include "analyzer/model/Halvings.h"

#include "analyzer/term/Rewrite.h"

namespace kcheck::model {

Term whileNotZero(Machine &machine, const LoopProbe &probe, const LoopProbe::Carried &value,
                  Term count) {
  if (value.width == 0 || !value.next || value.initial.object)
    return {};
  constexpr unsigned deepest = 8;
  Int divisor = 0;
  term::visit(value.next, [&](Term part) {
    if ((part.is(term::Kind::FloorDiv) || part.is(term::Kind::TruncDiv)) && part[1].isNumber())
      divisor = part[1]->constant;
    return divisor == 0 && part->depth <= deepest;
  });
  if (divisor < 2 || divisor > pow2(32))
    return {};

  const Term now = value.current.bits;
  Term start, isNegative = count->store->truth(false);
  if (value.next == floorDiv(wrapInto(now, Interval::ofUnsigned(value.width)), divisor)) {
    start = machine.asUnsigned(value.initial.bits, value.width);
  } else if (value.next == floorDiv(now, divisor) ||
             value.next == truncDiv(now, now.number(divisor))) {
    start = machine.asSigned(value.initial.bits, value.width);
    // Shifted, a negative number stays so.
    if (machine.range(start).lo < 0 &&
        !machine.model.prover.provesByRanges(probe.continues, nonNegative(now)))
      isNegative = ~nonNegative(start);
  } else {
    return {};
  }
  // The least start that lasts until the count. It gives a witness a start that does.
  Term least = count.number(1);
  const bool isShift = (divisor & (divisor - 1)) == 0;
  Int digits = 1;
  for (Int power = divisor; power <= machine.range(start).hi; power *= divisor, ++digits)
    if (!isShift)
      least = select(nonNegative(count - digits), count.number(power), least);
  if (isShift)
    least = powerOfTwo(count * Int(std::countr_zero(static_cast<uint64_t>(divisor))));
  return either(isNegative, both(lessThan(count, count.number(digits)),
                                 lessEqual(least, maximum(start, start.number(1)))));
}

} // namespace kcheck::model
