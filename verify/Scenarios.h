#pragma once

#include "verify/Analysis.h"

namespace kcheck::verify {

// Between the prover's counterexamples and the replay, which knows nothing of terms.

/// The run that a counterexample to `formula` describes.
replay::Scenario scenarioOf(const model::KernelModel &model, const Item &item, term::Term formula,
                            const term::Assignment &point);
/// The scenario with an infinity, or a NaN, at the start of each buffer of floats.
std::vector<replay::Scenario> withSpecialFloats(const model::KernelModel &model,
                                                const replay::Scenario &scenario,
                                                const term::Assignment &point);
/// A search or a merge goes wrong where it runs to one end, which takes data that the summary of
/// its loop says nothing about. In each of these variants of a scenario, one cell that such a loop
/// compares in its first iteration holds the least or the greatest value that it may.
std::vector<replay::Scenario> steeringLoops(const model::KernelModel &model,
                                            const replay::Scenario &scenario, term::Term formula,
                                            const term::Assignment &point);
/// Turns on what it takes to see a fault of that kind.
void seek(effects::FaultKind kind, replay::Scenario &scenario);
bool sameRun(const replay::Scenario &a, const replay::Scenario &b);
/// Whether a fault is one that the item's obligation rules out.
bool shows(const model::KernelModel &model, const replay::Fault &fault, const Item &item);

} // namespace kcheck::verify
