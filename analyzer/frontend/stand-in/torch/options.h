
namespace caffe2 {

class TypeMeta {
public:
  TypeMeta(c10::ScalarType type = c10::kFloat) : type(type) {}
  template <class T>
  static TypeMeta Make() {
    return c10::CppTypeToScalarType<T>::value;
  }
  c10::ScalarType toScalarType() const { return type; }
  size_t itemsize() const { return elementSize(type); }
  const char *name() const { return toString(type); }

private:
  c10::ScalarType type;
};

inline bool operator==(TypeMeta a, TypeMeta b) { return a.toScalarType() == b.toScalarType(); }
inline bool operator!=(TypeMeta a, TypeMeta b) { return !(a == b); }
inline std::ostream &operator<<(std::ostream &out, TypeMeta) { return out; }

} // namespace caffe2

namespace c10 {

using std::make_optional;
using std::nullopt;
using std::nullopt_t;
using std::optional;

inline ScalarType typeMetaToScalarType(caffe2::TypeMeta type) { return type.toScalarType(); }

enum class DeviceType : int8_t { CPU, CUDA };
constexpr DeviceType kCPU = DeviceType::CPU, kCUDA = DeviceType::CUDA;
using DeviceIndex = int8_t;

/// There is one GPU.
class Device {
public:
  Device(DeviceType type, DeviceIndex = -1) : kind(type) {}
  Device(const std::string &name) : kind(name[1] == 'u' ? kCUDA : kCPU) {}
  DeviceType type() const { return kind; }
  DeviceIndex index() const { return is_cuda() ? 0 : -1; }
  bool is_cuda() const { return kind == kCUDA; }
  bool is_cpu() const { return kind == kCPU; }
  bool operator==(const Device &other) const { return kind == other.kind; }
  bool operator!=(const Device &other) const { return kind != other.kind; }

private:
  DeviceType kind;
};

inline std::ostream &operator<<(std::ostream &out, Device) { return out; }

enum class Layout : int8_t { Strided };
constexpr Layout kStrided = Layout::Strided;

enum class MemoryFormat : int8_t { Contiguous, Preserve, ChannelsLast, ChannelsLast3d };

/// What is not set comes from another tensor, or is float32 on the CPU.
class TensorOptions {
public:
  TensorOptions() = default;
  TensorOptions(ScalarType dtype) : type(dtype) {}
  TensorOptions(caffe2::TypeMeta dtype) : type(dtype.toScalarType()) {}
  TensorOptions(Device device) : hasDevice(true), place(device.type()) {}
  TensorOptions(DeviceType device) : hasDevice(true), place(device) {}
  TensorOptions(const char *device) : TensorOptions(Device(device)) {}
  TensorOptions(Layout) {}
  TensorOptions(MemoryFormat format) : format(format) {}

  TensorOptions dtype(caffe2::TypeMeta dtype) const { return merge_in(dtype); }
  template <class T>
  TensorOptions dtype() const {
    return merge_in(CppTypeToScalarType<T>::value);
  }
  TensorOptions device(Device device, int = 0) const { return merge_in(device); }
  TensorOptions device(const char *device) const { return merge_in(device); }
  TensorOptions memory_format(MemoryFormat format) const { return merge_in(format); }
  TensorOptions layout(Layout) const { return *this; }
  TensorOptions requires_grad(bool) const { return *this; }
  TensorOptions pinned_memory(bool pins) const {
    TensorOptions result = *this;
    result.isPinned = pins;
    return result;
  }

  caffe2::TypeMeta dtype() const { return has_dtype() ? type : kFloat; }
  Device device() const { return place; }
  bool pinned_memory() const { return isPinned; }
  bool has_dtype() const { return type != ScalarType::Undefined; }
  MemoryFormat __format() const { return format; }

  TensorOptions merge_in(TensorOptions other) const {
    TensorOptions result = *this;
    if (other.has_dtype())
      result.type = other.type;
    if (other.hasDevice)
      result.place = other.place, result.hasDevice = true;
    if (other.format != MemoryFormat::Preserve)
      result.format = other.format;
    result.isPinned |= other.isPinned;
    return result;
  }

private:
  ScalarType type = ScalarType::Undefined;
  bool hasDevice = false, isPinned = false;
  DeviceType place = kCPU;
  MemoryFormat format = MemoryFormat::Preserve;
};

inline TensorOptions dtype(caffe2::TypeMeta type) { return type; }
template <class T>
TensorOptions dtype() {
  return CppTypeToScalarType<T>::value;
}
inline TensorOptions device(Device device) { return device; }
inline TensorOptions requires_grad(bool = true) { return {}; }

} // namespace c10

namespace at {

/// What `tensor.type()` returns.
struct DeprecatedTypeProperties : TensorOptions {
  DeprecatedTypeProperties(TensorOptions options) : TensorOptions(options) {}
  bool is_cuda() const { return device().is_cuda(); }
  ScalarType scalarType() const { return dtype().toScalarType(); }
  explicit operator ScalarType() const { return scalarType(); }
  bool operator==(const DeprecatedTypeProperties &other) const {
    return dtype() == other.dtype() && device() == other.device();
  }
};

struct NoGradGuard {};

} // namespace at

namespace torch {
using Dtype = c10::ScalarType;
}
