
// The results of a network's layers, and of further operators.
namespace at {

#define __KCHECK_ACTIVATION(NAME)                                                                  \
  template <class... Options>                                                                      \
  Tensor NAME(const Tensor &x, const Options &...) {                                               \
    return x.abs();                                                                                \
  }
__KCHECK_ACTIVATION(gelu)
__KCHECK_ACTIVATION(silu)
__KCHECK_ACTIVATION(leaky_relu)
__KCHECK_ACTIVATION(elu)
__KCHECK_ACTIVATION(selu)
__KCHECK_ACTIVATION(mish)
__KCHECK_ACTIVATION(softplus)
__KCHECK_ACTIVATION(hardtanh)
__KCHECK_ACTIVATION(hardswish)
__KCHECK_ACTIVATION(hardsigmoid)
#undef __KCHECK_ACTIVATION

inline Tensor dropout(const Tensor &x, double chance, bool trains) {
  return trains && chance != 0 ? x.abs() : x;
}

inline Tensor __normalized(const Tensor &x, int64_t leastRank) {
  __requireContiguous(x);
  __KCHECK_REQUIRE(x.dim() >= leastRank, "a normalisation takes a batch with channels");
  return __result(x, x.sizes(), x.scalar_type());
}
inline Tensor batch_norm(const Tensor &x, const optional<Tensor> &, const optional<Tensor> &,
                         const optional<Tensor> &mean, const optional<Tensor> &variance,
                         bool trains, double, double, bool) {
  for (const optional<Tensor> *statistic : {&mean, &variance})
    if (trains && *statistic && (*statistic)->defined())
      (*statistic)->__changed();
  return __normalized(x, 2);
}
inline Tensor group_norm(const Tensor &x, int64_t groups, const optional<Tensor> & = {},
                         const optional<Tensor> & = {}, double = 0, bool = true) {
  __KCHECK_REQUIRE(groups > 0 && x.size(1) % groups == 0, "the groups do not divide the channels");
  return __normalized(x, 2);
}
inline Tensor layer_norm(const Tensor &x, IntArrayRef shape, const optional<Tensor> & = {},
                         const optional<Tensor> & = {}, double = 0, bool = true) {
  __KCHECK_REQUIRE(int64_t(shape.size()) <= x.dim() &&
                       x.sizes().slice(x.dim() - shape.size()) == shape,
                   "layer_norm's shape is not the end of the tensor's");
  return __result(x, x.sizes(), x.scalar_type());
}

/// The item of a list for one of the last axes. A single item stands for all.
inline int64_t __itemFor(IntArrayRef list, int64_t axis) {
  return list.at(list.size() == 1 ? 0 : axis);
}

inline Tensor convolution(const Tensor &x, const Tensor &weight, const optional<Tensor> &bias,
                          IntArrayRef stride, IntArrayRef padding, IntArrayRef dilation,
                          bool isTransposed, IntArrayRef outputPadding, int64_t groups) {
  __requireContiguous(x);
  __requireContiguous(weight);
  const int64_t axes = weight.dim() - 2, channelAxis = x.dim() - axes - 1;
  const int64_t channels = isTransposed ? weight.size(1) * groups : weight.size(0);
  __KCHECK_REQUIRE(axes > 0 && (channelAxis == 0 || channelAxis == 1) && groups > 0 &&
                       weight.size(0) % groups == 0 && x.dtype() == weight.dtype() &&
                       x.size(channelAxis) ==
                           (isTransposed ? weight.size(0) : weight.size(1) * groups) &&
                       (!bias || !bias->defined() || bias->sizes() == IntArrayRef(channels)),
                   "the tensors of a convolution do not match");
  __kcheck::Axes shape = x.sizes().slice(0, channelAxis);
  shape.push(channels);
  for (int64_t axis = 0; axis < axes; ++axis) {
    const auto of = [&](IntArrayRef list) { return __itemFor(list, axis); };
    const int64_t size = x.size(axis - axes), span = of(dilation) * (weight.size(axis + 2) - 1) + 1;
    const int64_t room =
        isTransposed ? (size - 1) * of(stride) + span + of(outputPadding) - 2 * of(padding) - 1
                     : size + 2 * of(padding) - span;
    __KCHECK_REQUIRE(room >= 0 && of(stride) > 0, "a convolution has no output");
    shape.push((isTransposed ? room : room / of(stride)) + 1);
  }
  return __result(x, shape, x.scalar_type());
}

#define __KCHECK_CONVOLUTION(N)                                                                    \
  inline Tensor conv##N##d(const Tensor &x, const Tensor &weight,                                  \
                           const optional<Tensor> &bias = {}, IntArrayRef stride = 1,              \
                           IntArrayRef padding = 0, IntArrayRef dilation = 1,                      \
                           int64_t groups = 1) {                                                   \
    __KCHECK_REQUIRE(weight.dim() == N + 2, "a convolution's weight has the wrong rank");          \
    return convolution(x, weight, bias, stride, padding, dilation, false, 0, groups);              \
  }                                                                                                \
  inline Tensor conv_transpose##N##d(const Tensor &x, const Tensor &weight,                        \
                                     const optional<Tensor> &bias = {}, IntArrayRef stride = 1,    \
                                     IntArrayRef padding = 0, IntArrayRef outputPadding = 0,       \
                                     int64_t groups = 1, IntArrayRef dilation = 1) {               \
    __KCHECK_REQUIRE(weight.dim() == N + 2, "a convolution's weight has the wrong rank");          \
    return convolution(x, weight, bias, stride, padding, dilation, true, outputPadding, groups);   \
  }
__KCHECK_CONVOLUTION(1)
__KCHECK_CONVOLUTION(2)
__KCHECK_CONVOLUTION(3)
#undef __KCHECK_CONVOLUTION

inline Tensor __pooled(const Tensor &x, int64_t axes, IntArrayRef window, IntArrayRef stride,
                       IntArrayRef padding, IntArrayRef dilation, bool roundsUp) {
  __requireContiguous(x);
  __KCHECK_REQUIRE(x.dim() == axes + 1 || x.dim() == axes + 2,
                   "a pooling's input has the wrong rank");
  __kcheck::Axes shape = x.sizes().slice(0, x.dim() - axes);
  for (int64_t axis = 0; axis < axes; ++axis) {
    const int64_t size = x.size(axis - axes), pad = __itemFor(padding, axis);
    const int64_t step = __itemFor(stride.empty() ? window : stride, axis);
    const int64_t span = __itemFor(dilation, axis) * (__itemFor(window, axis) - 1) + 1;
    const int64_t room = size + 2 * pad - span + (roundsUp ? step - 1 : 0);
    __KCHECK_REQUIRE(span > 0 && step > 0 && pad >= 0 && pad <= span / 2 && room >= 0,
                     "a pooling has no output");
    shape.push(room / step + (roundsUp && room / step * step >= size + pad ? 0 : 1));
  }
  return __result(x, shape, x.scalar_type());
}

#define __KCHECK_POOLING(N)                                                                        \
  inline Tensor max_pool##N##d(const Tensor &x, IntArrayRef window, IntArrayRef stride = {},       \
                               IntArrayRef padding = 0, IntArrayRef dilation = 1,                  \
                               bool roundsUp = false) {                                            \
    return __pooled(x, N, window, stride, padding, dilation, roundsUp);                            \
  }                                                                                                \
  inline Tensor avg_pool##N##d(const Tensor &x, IntArrayRef window, IntArrayRef stride = {},       \
                               IntArrayRef padding = 0, bool roundsUp = false, bool = true) {      \
    return __pooled(x, N, window, stride, padding, 1, roundsUp);                                   \
  }                                                                                                \
  inline Tensor adaptive_avg_pool##N##d(const Tensor &x, IntArrayRef last) {                       \
    __kcheck::Axes shape = __pooled(x, N, 1, 1, 0, 1, false).sizes();                              \
    for (int64_t axis = 0; axis < N; ++axis)                                                       \
      shape[x.dim() - N + axis] = __itemFor(last, axis);                                           \
    return __result(x, shape, x.scalar_type());                                                    \
  }
__KCHECK_POOLING(1)
__KCHECK_POOLING(2)
__KCHECK_POOLING(3)
#undef __KCHECK_POOLING

inline Tensor constant_pad_nd(const Tensor &x, IntArrayRef pads, Scalar = 0) {
  __requireContiguous(x);
  __KCHECK_REQUIRE(pads.size() % 2 == 0 && int64_t(pads.size()) <= 2 * x.dim(),
                   "there must be two pads for each of the last dimensions");
  __kcheck::Axes shape = x.sizes();
  for (size_t i = 0; i < pads.size(); ++i) {
    shape[x.dim() - 1 - i / 2] += pads[i];
    if (pads[i] < 0)
      __kcheck_unmodelled("a negative pad");
  }
  return __result(x, shape, x.scalar_type());
}

inline Tensor Tensor::tril(int64_t) const {
  __KCHECK_REQUIRE(dim() >= 2, "a triangle takes a matrix");
  return __result(*this, sizes(), scalar_type());
}

inline Tensor Tensor::masked_fill(const Tensor &mask, Scalar) const {
  return __result(*this, __kcheck::broadcast(sizes(), mask.sizes()), scalar_type());
}

inline Tensor Tensor::gather(int64_t axis, const Tensor &indices) const {
  __kcheck::wrapAxis(axis, dim());
  return __result(*this, indices.sizes(), scalar_type());
}

inline TensorPair Tensor::topk(int64_t count, int64_t axis, bool, bool) const {
  __KCHECK_REQUIRE(count >= 0 && count <= size(axis), "topk asks for more than there is");
  __kcheck::Axes shape = sizes();
  shape[__kcheck::wrapAxis(axis, dim())] = count;
  return {__result(*this, shape, scalar_type()),
          __within(new_empty(shape, kLong), 0, size(axis) - 1)};
}

inline TensorPair Tensor::sort(int64_t axis, bool) const {
  __requireContiguous(*this);
  return topk(size(axis), axis);
}
inline Tensor Tensor::argsort(int64_t axis, bool) const { return std::get<1>(sort(axis)); }

__KCHECK_FUNCTION(tril)
__KCHECK_FUNCTION(triu)
__KCHECK_FUNCTION(masked_fill)
__KCHECK_FUNCTION(gather)
__KCHECK_FUNCTION(topk)
__KCHECK_FUNCTION(sort)
__KCHECK_FUNCTION(argsort)

} // namespace at
