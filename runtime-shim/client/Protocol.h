#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// What the libraries in a user's process and kcheck's worker say to each other. The worker holds
/// Clang, LLVM and Z3, so that the user's process does not.
namespace kcheck::shim {

inline constexpr const char *protocolVersion = "3";

/// Named strings; a name may repeat.
class Message {
public:
  Message &add(std::string name, std::string value);
  Message &add(std::string name, uint64_t value) {
    return add(std::move(name), std::to_string(value));
  }
  Message &add(const Message &more);
  /// The first value of that name, or "".
  const std::string &text(std::string_view name) const;
  int64_t number(std::string_view name) const;
  std::vector<std::string> all(std::string_view name) const;

  std::string encode() const;
  /// Throws std::runtime_error.
  static Message decode(std::string_view bytes);

private:
  std::vector<std::pair<std::string, std::string>> fields;
  std::string missing;
};

/// These return false, or nothing, once the other side is gone. Neither raises SIGPIPE.
bool sendMessage(int socket, const Message &message);
std::optional<Message> receiveMessage(int socket);

enum class Mode : uint32_t { Record, Check, Guard, GuardAll };

enum class Verdict : uint32_t { Proved, Guarded, Refused, Unproved, Recorded };

/// A scalar or pointer among a kernel's parameters.
struct Leaf {
  uint32_t position = 0, byteOffset = 0, bytes = 0;
  /// A tensor map's leaf is all of the map, and stands for the address in it.
  enum Kind : uint32_t { Scalar, Pointer, TensorMap } kind = Scalar;
  /// Whether its value can decide a fault. A launch that differs only in others is the same.
  uint32_t matters = 0;
  /// Whether a pointer may really be an offset, so that a value that is no address says nothing.
  uint32_t isGuess = 0;
};

/// All that a verdict depends on is one Geometry, a LeafValue for each leaf, and a MapLayout for
/// each tensor map.
struct Geometry {
  std::array<uint32_t, 3> grid{}, block{};
  uint32_t sharedBytes = 0;
  /// Zeros if neither the launch nor the function has one.
  std::array<uint32_t, 3> cluster{};
  /// Whether it may still be given one, as a graph's node may.
  uint32_t clusterIsOpen = 0;
};

struct LeafValue {
  enum Kind : uint16_t {
    Undescribed,
    Scalar,
    Null,
    Buffer,
    /// Memory around the pointer that may be only a part of its buffer.
    Part,
    // These have no bytes.
    Freed,
    Host,
    Unmapped
  };

  Kind kind = Undescribed;
  /// Where a buffer's storage starts, past a 256-byte boundary.
  uint16_t skew = 0;
  /// The first leaf that points into the same storage.
  uint32_t owner = 0;
  /// A scalar's bits, or a pointer's offset in its storage.
  uint64_t value = 0;
  uint64_t storageBytes = 0;
};

/// What a tensor map was encoded from, but for its address. Axis 0 is the innermost.
struct MapLayout {
  std::array<uint64_t, 5> extents{}, strideBytes{};
  std::array<uint32_t, 5> box{};
  /// The rank is 0 if the map is not known.
  uint32_t rank = 0, elementBytes = 0, swizzleBytes = 0;
};

} // namespace kcheck::shim
