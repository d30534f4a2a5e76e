#pragma once

#include "verify/causes/Suspect.h"

/// Whether a repaired kernel still does its work. A repair that only drops work makes any kernel
/// safe, and explains nothing.
namespace kcheck::verify {

/// Whether some thread still gets to the faulty site; after a failed assertion, to any access.
bool staysReachable(Suspect &suspect, Analysis &repaired);

/// Also: each element that the faulty kernel reads or writes in range is still read or written.
/// It is judged by a sample of threads like the witness, since those are what a repair stops.
bool keepsItsWork(Suspect &suspect, Analysis &repaired);

/// Whether a thread still touches the very end of the object at which the fault is.
bool reachesTheEdge(Suspect &suspect, Analysis &repaired);
bool reachesBothEdges(Suspect &suspect, Analysis &repaired);

/// Whether it is proved that, at the witness's dims, no access of the faulty one's kind touches
/// this byte of its object.
bool isSkipped(Suspect &suspect, Int byte);

} // namespace kcheck::verify
