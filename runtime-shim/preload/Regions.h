#pragma once

#include "runtime-shim/client/Allocation.h"

#include <set>

namespace kcheck::preload {

/// What the addresses of a process point to. The driver knows live memory; this adds what pools and
/// graphs have handed out, what was freed, and what is reserved.
class Regions {
public:
  /// A graph's memory is there only once the graph runs, and again whenever it does.
  enum class Owner { Program, Graph };
  void allocated(CUdeviceptr start, uint64_t bytes, Owner owner = Owner::Program);
  void freed(CUdeviceptr start);
  /// Drops all that is known about these addresses.
  void forget(CUdeviceptr start, uint64_t bytes);
  /// For when memory goes away in a way that is not followed.
  void forgetQueries() { queried.clear(); }
  /// A context has ended, and taken some of the allocations with it.
  void distrustAll();

  /// A pool says what it handed out, and takes it back.
  void handedOut(CUdeviceptr start, uint64_t bytes, bool isRounded = false);
  /// Gives a rounded piece its exact size.
  void trim(CUdeviceptr start, uint64_t bytes);
  void takenBack(CUdeviceptr start) { pieces.erase(start); }

  void reserved(CUdeviceptr start, uint64_t bytes);
  void mapped(CUdeviceptr start);
  void unmapped(CUdeviceptr start, uint64_t bytes);
  bool isReserved(CUdeviceptr address) const;
  /// The program chose this range's place, so one buffer may span it and its neighbours.
  void placed(CUdeviceptr start, uint64_t bytes);

  /// Call these two with the context current in which memory is allocated or used.
  void usedIn(CUcontext context);
  shim::Region find(const cuda::Driver &driver, CUdeviceptr address);

private:
  using Map = std::map<CUdeviceptr, shim::Region>;

  std::optional<shim::Region> findLive(const cuda::Driver &driver, CUdeviceptr address);
  shim::Region findDead(const cuda::Driver &driver, CUdeviceptr address) const;
  bool hasOtherParts(const cuda::Driver &driver, const shim::Region &part) const;

  Map pieces, allocations, ofGraphs, queried, reservations, graves;
  std::set<CUdeviceptr> mappings, joints;
  CUcontext lastContext = nullptr;
  bool hasSeveralContexts = false;
};

} // namespace kcheck::preload
