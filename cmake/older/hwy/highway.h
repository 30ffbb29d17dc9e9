// Stands in front of a Highway older than 1.2, and adds the operations that the kernels miss there.
#include_next <hwy/highway.h>

// Included once per instruction set, hence the toggling guard.
#if defined(ANYRIG_OLDER_HIGHWAY) == defined(HWY_TARGET_TOGGLE)
#ifdef ANYRIG_OLDER_HIGHWAY
#undef ANYRIG_OLDER_HIGHWAY
#else
#define ANYRIG_OLDER_HIGHWAY
#endif

#ifndef HWY_SSE2
#define HWY_SSE2 0
#endif

HWY_BEFORE_NAMESPACE();
namespace hwy::HWY_NAMESPACE {

template <class D, class V>
HWY_API Vec<D> ConvertInRangeTo(D d, V v) {
  return ConvertTo(d, v);
}

#if HWY_MINOR == 0 && HWY_PATCH < 5
template <class D>
HWY_API TFromD<D> ReduceSum(D d, Vec<D> v) {
  return GetLane(SumOfLanes(d, v));
}

// For integers: Highway's own overloads for floats are more specific.
template <class V>
HWY_API V MulAdd(V a, V b, V c) {
  return Add(Mul(a, b), c);
}
#endif

#if HWY_MINOR == 0 && HWY_PATCH < 6
template <class D>
HWY_API void StoreN(Vec<D> v, D d, TFromD<D>* target, size_t count) {
  if (count >= Lanes(d)) return StoreU(v, d, target);
  HWY_ALIGN TFromD<D> lanes[MaxLanes(D())];
  Store(v, d, lanes);
  for (size_t i = 0; i < count; ++i) target[i] = lanes[i];
}
#endif

}  // namespace hwy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
