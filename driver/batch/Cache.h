#pragma once

#include "driver/batch/Request.h"
#include "driver/batch/Roots.h"

namespace kcheck::batch {

/// Reports in the cache folders that requests name. Each has two entries: one for the paths as they
/// were spelt, and one for all other spellings and checkouts, which the latest of those replaces.
class Cache {
public:
  /// With `filesStay`, no file changes between the requests for one source.
  explicit Cache(bool filesStay) : filesStay(filesStay) {}

  /// Where one request's report belongs.
  struct Place {
    std::string folder, exactKey, movableKey;
    Roots roots;
    bool wantsInputs = false;
  };
  Place placeOf(const Request &request, launch::Launch launch);

  /// Nothing if the entries are missing, damaged, or made from inputs that have changed.
  std::optional<report::LaunchReport> load(const Place &place);
  /// Throws InputError.
  void store(const Place &place, const report::LaunchReport &launch,
             const frontend::Dependencies &inputs);

private:
  std::optional<report::LaunchReport> loadExact(const Place &place);
  std::optional<report::LaunchReport> loadMoved(const Place &place);
  /// Asks the machine only once about the inputs that many launches share.
  bool areUnchanged(const frontend::Dependencies &inputs, std::string name);

  const bool filesStay;
  /// What every result depends on: this build of kcheck, and the CUDA headers that it finds.
  std::string environment;
  /// Of the latest request.
  std::string source, sourceContents;
  std::map<std::string, bool> unchanged;
};

} // namespace kcheck::batch
