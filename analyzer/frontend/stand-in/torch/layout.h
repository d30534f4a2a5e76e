
// Sizes may be symbolic, and each comparison that can go both ways splits the path. So the test
// that is usually plain comes first.
namespace __kcheck {

using c10::IntArrayRef;

/// One number for each axis.
struct Axes {
  static constexpr int64_t most = 16;
  int64_t rank = 0;
  int64_t items[most];

  Axes() = default;
  Axes(IntArrayRef list) {
    for (const int64_t item : list)
      push(item);
  }
  operator IntArrayRef() const { return IntArrayRef(items, rank); }
  int64_t &operator[](int64_t axis) { return items[axis]; }
  int64_t operator[](int64_t axis) const { return items[axis]; }

  void push(int64_t item) { insert(rank, item); }
  void insert(int64_t axis, int64_t item) {
    if (rank == most)
      __kcheck_unmodelled("a tensor with more than 16 axes");
    for (int64_t i = rank++; i > axis; --i)
      items[i] = items[i - 1];
    items[axis] = item;
  }
  void erase(int64_t axis) {
    for (--rank; axis < rank; ++axis)
      items[axis] = items[axis + 1];
  }
};

/// Counts a negative axis from the end. A tensor without axes takes 0 and -1.
inline int64_t wrapAxis(int64_t axis, int64_t rank) {
  const int64_t count = rank > 0 ? rank : 1;
  __KCHECK_REQUIRE(axis >= -count && axis < count, "a dimension is out of range");
  int64_t wrapped = 0;
  while (wrapped != (axis < 0 ? axis + count : axis))
    ++wrapped;
  return wrapped;
}

/// Axes from the innermost to the outermost.
inline Axes axisOrder(int64_t rank, c10::MemoryFormat format) {
  const bool channelsLast = format >= c10::MemoryFormat::ChannelsLast;
  Axes order;
  if (channelsLast)
    order.push(1);
  for (int64_t axis = rank - 1; axis >= 0; --axis)
    if (axis != 1 || !channelsLast)
      order.push(axis);
  return order;
}

inline bool fitsFormat(int64_t rank, c10::MemoryFormat format) {
  return format < c10::MemoryFormat::ChannelsLast ||
         rank == (format == c10::MemoryFormat::ChannelsLast ? 4 : 5);
}

struct Layout {
  Axes sizes, strides;
  int64_t offset = 0;

  static Layout dense(IntArrayRef sizes, const Axes &order) {
    Layout layout{sizes, sizes};
    int64_t stride = 1;
    for (const int64_t axis : IntArrayRef(order)) {
      __KCHECK_REQUIRE(sizes[axis] >= 0, "a tensor would have a negative size");
      layout.strides[axis] = stride;
      if (sizes[axis] > 0)
        __KCHECK_REQUIRE(!__builtin_mul_overflow(stride, sizes[axis], &stride),
                         "a tensor's size overflows");
    }
    return layout;
  }
  static Layout dense(IntArrayRef sizes, c10::MemoryFormat format = {}) {
    __KCHECK_REQUIRE(fitsFormat(sizes.size(), format), "the rank does not fit the memory format");
    return dense(sizes, axisOrder(sizes.size(), format));
  }

  int64_t rank() const { return sizes.rank; }
  int64_t count() const { return c10::multiply_integers(IntArrayRef(sizes)); }

  /// The elements of the storage up to the last that it reaches.
  int64_t extent() const {
    int64_t last = offset;
    for (int64_t axis = 0; axis < rank(); ++axis) {
      if (sizes[axis] == 0)
        return 0;
      last += (sizes[axis] - 1) * strides[axis];
    }
    return last + 1;
  }

  bool isDenseIn(const Axes &order) const {
    int64_t expected = 1;
    for (const int64_t axis : IntArrayRef(order)) {
      if (strides[axis] != expected && sizes[axis] != 1)
        return false;
      expected *= sizes[axis];
    }
    return true;
  }
  bool isContiguous(c10::MemoryFormat format = {}) const {
    return fitsFormat(rank(), format) &&
           (isDenseIn(axisOrder(rank(), format)) ||
            (format < c10::MemoryFormat::ChannelsLast && count() == 0));
  }

  void insert(int64_t axis, int64_t size, int64_t stride) {
    sizes.insert(axis, size);
    strides.insert(axis, stride);
  }
  void erase(int64_t axis) {
    sizes.erase(axis);
    strides.erase(axis);
  }

  /// With stride 0 on the axes along which it is repeated.
  Layout expanded(IntArrayRef wanted) const {
    const int64_t added = int64_t(wanted.size()) - rank();
    __KCHECK_REQUIRE(added >= 0, "a tensor cannot be expanded to fewer dimensions");
    Layout result = *this;
    for (int64_t axis = 0; axis < added; ++axis)
      result.insert(0, 1, 0);
    for (int64_t axis = 0; axis < result.rank(); ++axis) {
      if (wanted[axis] == result.sizes[axis] || (axis >= added && wanted[axis] == -1))
        continue;
      __KCHECK_REQUIRE(result.sizes[axis] == 1 && wanted[axis] >= 0,
                       "the sizes of two tensors do not match");
      result.sizes[axis] = wanted[axis];
      result.strides[axis] = 0;
    }
    return result;
  }

  /// The same elements in another shape, if strides can do that.
  bool view(IntArrayRef shape, Layout &result) const {
    result = dense(shape);
    result.offset = offset;
    if (isContiguous())
      return true;
    // Each block of axes that is contiguous within itself must get whole axes of the new shape.
    int64_t next = result.rank() - 1, unit = strides[rank() - 1], block = 1, covered = 1;
    for (int64_t axis = rank() - 1; axis >= 0; --axis) {
      block *= sizes[axis];
      if (axis > 0 && (strides[axis - 1] == block * unit || sizes[axis - 1] == 1))
        continue;
      for (; next >= 0 && (covered < block || shape[next] == 1); --next) {
        result.strides[next] = covered * unit;
        covered *= shape[next];
      }
      if (covered != block)
        return false;
      unit = axis > 0 ? strides[axis - 1] : 1;
      block = covered = 1;
    }
    return next < 0;
  }
};

/// Replaces a size of -1.
inline Axes inferSizes(IntArrayRef shape, int64_t count) {
  Axes sizes = shape;
  int64_t open = -1, product = 1;
  for (int64_t axis = 0; axis < sizes.rank; ++axis) {
    __KCHECK_REQUIRE(sizes[axis] >= 0 || (sizes[axis] == -1 && open < 0), "a shape is invalid");
    if (sizes[axis] < 0)
      open = axis;
    else
      product *= sizes[axis];
  }
  __KCHECK_REQUIRE(open < 0 ? product == count : product > 0 && count % product == 0,
                   "a shape does not fit the tensor's number of elements");
  if (open >= 0)
    sizes[open] = count / product;
  return sizes;
}

inline Axes broadcast(IntArrayRef a, IntArrayRef b) {
  if (a.size() < b.size())
    return broadcast(b, a);
  Axes sizes = a;
  for (size_t i = 0, axis = a.size() - b.size(); i < b.size(); ++i, ++axis)
    if (a[axis] != b[i] && b[i] != 1) {
      __KCHECK_REQUIRE(a[axis] == 1, "the sizes of two tensors do not match");
      sizes[axis] = b[i];
    }
  return sizes;
}

/// The order of axes in the result of an elementwise operator. The first operand that tells two
/// axes apart decides; all have the result's sizes.
inline Axes commonOrder(c10::ArrayRef<Layout> operands) {
  const Axes &sizes = operands[0].sizes;
  const auto outerness = [&](int64_t a, int64_t b) {
    for (const Layout &operand : operands) {
      if (operand.strides[a] == 0 || operand.strides[b] == 0)
        continue;
      if (operand.strides[a] != operand.strides[b])
        return operand.strides[a] < operand.strides[b] ? -1 : 1;
      if (sizes[a] > sizes[b])
        return 1;
    }
    return 0;
  };
  Axes order = axisOrder(sizes.rank, {});
  for (int64_t i = 1; i < order.rank; ++i)
    for (int64_t moving = i, other = i - 1; other >= 0; --other) {
      const int answer = outerness(order[other], order[moving]);
      if (answer < 0)
        break;
      if (answer > 0)
        std::swap(order[other], order[moving]), moving = other;
    }
  return order;
}

/// Whether some order of its axes is contiguous.
inline bool isDense(const Layout &layout) {
  if (layout.isContiguous())
    return true;
  Layout rest = layout;
  for (int64_t expected = 1; rest.rank() > 0;) {
    int64_t axis = 0;
    while (axis < rest.rank() && rest.strides[axis] != expected && rest.sizes[axis] != 1)
      ++axis;
    if (axis == rest.rank())
      return false;
    expected *= rest.sizes[axis];
    rest.erase(axis);
  }
  return true;
}

/// That of a copy.
inline Layout layoutLike(const Layout &source, c10::MemoryFormat format) {
  if (format != c10::MemoryFormat::Preserve)
    return Layout::dense(source.sizes, format);
  return isDense(source) ? Layout{source.sizes, source.strides}
                         : Layout::dense(source.sizes, commonOrder(source));
}

} // namespace __kcheck
