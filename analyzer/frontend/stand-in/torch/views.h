
namespace at {

inline Tensor Tensor::view(IntArrayRef shape) const {
  __kcheck::Layout result;
  __KCHECK_REQUIRE(__layout().view(__kcheck::inferSizes(shape, numel()), result),
                   "a view does not fit the tensor's sizes and strides");
  return __viewed(result);
}

inline Tensor Tensor::view(ScalarType type) const {
  Body result = __body();
  result.type = type;
  const int64_t from = element_size(), to = elementSize(type), last = dim() - 1;
  const auto rescale = [&](int64_t &elements) {
    __KCHECK_REQUIRE(elements * from % to == 0, "a view as another dtype splits an element");
    elements = elements * from / to;
  };
  if (from != to) {
    __KCHECK_REQUIRE(last >= 0 && stride(last) == 1, "a view as another dtype needs stride 1");
    rescale(result.layout.sizes[last]);
    rescale(result.layout.offset);
    for (int64_t axis = 0; axis < last; ++axis)
      rescale(result.layout.strides[axis]);
  }
  return Tensor(result);
}

inline Tensor Tensor::reshape(IntArrayRef shape) const {
  __kcheck::Layout result;
  return __layout().view(__kcheck::inferSizes(shape, numel()), result) ? __viewed(result)
                                                                       : contiguous().view(shape);
}

inline Tensor Tensor::flatten(int64_t first, int64_t last) const {
  first = __kcheck::wrapAxis(first, dim());
  last = __kcheck::wrapAxis(last, dim());
  __KCHECK_REQUIRE(first <= last, "flatten's first dimension comes after its last");
  if (dim() == 0)
    return reshape(1);
  __kcheck::Axes shape = sizes();
  for (; last > first; --last) {
    shape[first] *= shape[last];
    shape.erase(last);
  }
  return shape.rank == dim() ? *this : reshape(shape);
}

inline Tensor Tensor::permute(IntArrayRef axes) const {
  __KCHECK_REQUIRE(int64_t(axes.size()) == dim(), "a permutation has another rank than the tensor");
  __kcheck::Layout result = __layout();
  unsigned seen = 0;
  for (int64_t i = 0; i < dim(); ++i) {
    const int64_t axis = __kcheck::wrapAxis(axes[i], dim());
    __KCHECK_REQUIRE((seen >> axis & 1) == 0, "a permutation repeats a dimension");
    seen |= 1U << axis;
    result.sizes[i] = size(axis);
    result.strides[i] = stride(axis);
  }
  return __viewed(result);
}

inline Tensor Tensor::transpose(int64_t a, int64_t b) const {
  a = __kcheck::wrapAxis(a, dim());
  b = __kcheck::wrapAxis(b, dim());
  __kcheck::Layout result = __layout();
  if (a != b) {
    std::swap(result.sizes[a], result.sizes[b]);
    std::swap(result.strides[a], result.strides[b]);
  }
  return __viewed(result);
}

inline Tensor Tensor::t() const {
  __KCHECK_REQUIRE(dim() <= 2, "t() takes at most 2 dimensions");
  return transpose(0, -1);
}

inline Tensor Tensor::squeeze() const {
  Tensor result = detach();
  for (int64_t axis = dim() - 1; axis >= 0; --axis)
    result = result.squeeze(axis);
  return result;
}

inline Tensor Tensor::squeeze(int64_t axis) const {
  axis = __kcheck::wrapAxis(axis, dim());
  __kcheck::Layout result = __layout();
  if (dim() > 0 && size(axis) == 1)
    result.erase(axis);
  return __viewed(result);
}

inline Tensor Tensor::unsqueeze(int64_t axis) const {
  axis = __kcheck::wrapAxis(axis, dim() + 1);
  __kcheck::Layout result = __layout();
  result.insert(axis, 1, axis == dim() ? 1 : size(axis) * stride(axis));
  return __viewed(result);
}

inline Tensor Tensor::slice(int64_t axis, optional<int64_t> start, optional<int64_t> end,
                            int64_t step) const {
  const int64_t length = size(axis);
  __KCHECK_REQUIRE(step > 0, "a slice's step must be positive");
  const auto place = [&](int64_t index, int64_t least) {
    index += index < 0 ? length : 0;
    return index < least ? least : index > length ? length : index;
  };
  const int64_t first = place(start.value_or(0), 0), last = place(end.value_or(length), first);
  axis = __kcheck::wrapAxis(axis, dim());
  __kcheck::Layout result = __layout();
  result.offset += first * stride(axis);
  result.sizes[axis] = (last - first + step - 1) / step;
  result.strides[axis] *= step;
  return __viewed(result);
}

inline Tensor Tensor::narrow(int64_t axis, int64_t start, int64_t length) const {
  start += start < 0 ? size(axis) : 0;
  __KCHECK_REQUIRE(start >= 0 && length >= 0 && start <= size(axis) - length,
                   "narrow goes outside the tensor");
  return slice(axis, start, start + length);
}

inline Tensor Tensor::select(int64_t axis, int64_t index) const {
  index += index < 0 ? size(axis) : 0;
  __KCHECK_REQUIRE(index >= 0 && index < size(axis), "an index is outside the tensor");
  __kcheck::Layout result = __layout();
  result.offset += index * stride(axis);
  result.erase(__kcheck::wrapAxis(axis, dim()));
  return __viewed(result);
}

inline Tensor Tensor::index(std::initializer_list<indexing::TensorIndex> indices) const {
  using Index = indexing::TensorIndex;
  int64_t skipped = dim(), axis = 0;
  for (const Index &index : indices)
    skipped -= index.kind == Index::Place || index.kind == Index::Part;
  __KCHECK_REQUIRE(skipped >= 0, "there are more indices than dimensions");
  Tensor result = detach();
  for (const Index &index : indices)
    if (index.kind == Index::Place)
      result = result.select(axis, *index.part.start);
    else if (index.kind == Index::Part)
      result = result.slice(axis++, index.part.start, index.part.end, index.part.step);
    else if (index.kind == Index::NewAxis)
      result = result.unsqueeze(axis++);
    else
      axis += skipped;
  return result;
}

inline Tensor Tensor::as_strided(IntArrayRef shape, IntArrayRef steps,
                                 optional<int64_t> offset) const {
  const __kcheck::Layout result{shape, steps, offset.value_or(storage_offset())};
  __KCHECK_REQUIRE(shape.size() == steps.size() && result.offset >= 0, "as_strided is invalid");
  for (size_t axis = 0; axis < shape.size(); ++axis)
    __KCHECK_REQUIRE(shape[axis] >= 0 && steps[axis] >= 0, "as_strided is invalid");
  __KCHECK_REQUIRE(size_t(result.extent() * element_size()) <=
                       __kcheck_storage_bytes(body->storage),
                   "as_strided goes outside the storage");
  return __viewed(result);
}

inline std::vector<Tensor> Tensor::split(int64_t length, int64_t axis) const {
  __KCHECK_REQUIRE(length > 0 || (length == 0 && size(axis) == 0), "split takes a positive size");
  std::vector<Tensor> parts;
  int64_t start = 0;
  do
    parts.push_back(slice(axis, start, start + length));
  while ((start += length) < size(axis));
  return parts;
}

inline std::vector<Tensor> Tensor::chunk(int64_t count, int64_t axis) const {
  __KCHECK_REQUIRE(count > 0, "chunk takes a positive count");
  return size(axis) == 0 ? std::vector<Tensor>(count, *this)
                         : split(ceil_div(size(axis), count), axis);
}

inline std::vector<Tensor> Tensor::unbind(int64_t axis) const {
  std::vector<Tensor> parts;
  for (int64_t index = 0; index < size(axis); ++index)
    parts.push_back(select(axis, index));
  return parts;
}

__KCHECK_FUNCTION_OF_AXES(reshape)
__KCHECK_FUNCTION_OF_AXES(permute)
__KCHECK_FUNCTION(flatten)
__KCHECK_FUNCTION(transpose)
__KCHECK_FUNCTION(t)
__KCHECK_FUNCTION(squeeze)
__KCHECK_FUNCTION(unsqueeze)
__KCHECK_FUNCTION(slice)
__KCHECK_FUNCTION(narrow)
__KCHECK_FUNCTION(select)
__KCHECK_FUNCTION(split)
__KCHECK_FUNCTION(chunk)
__KCHECK_FUNCTION(unbind)
__KCHECK_FUNCTION(numel)

} // namespace at
