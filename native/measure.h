// The numeric rules of a diff, for stored and for decoded elements alike.
#pragma once

#include <cmath>
#include <limits>

#include "hits.h"
#include "tolerance.h"

namespace recordgate {

// How two runs of elements differ. The errors are over the elements that do not match.
struct Measure {
  uint64_t elements = 0, differing = 0;
  double max_abs = -1, max_rel = -1;  // Negative until a number differs.
  uint64_t worst = 0;                 // The first element with the largest absolute error.
  Arg control, candidate;             // The values there.
  bool is_spoiled = false;            // A number became infinite, or anything became NaN.

  // Counts element `at` of the next run. True if it is the worst yet, whose values must be set.
  bool add_difference(size_t at, double error, double expected) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    ++differing;
    bool is_unbounded = expected == 0 || error == kInfinity;
    max_rel = std::max(max_rel, is_unbounded ? kInfinity : error / std::fabs(expected));
    if (error <= max_abs) return false;
    max_abs = error, worst = elements + at;
    return true;
  }
  bool exceeds(const Tolerance& tolerance) const {
    return differing && double(differing) / double(elements) > tolerance.max_differing_fraction;
  }
};

template <class T>
Arg as_arg(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return value;
  } else if constexpr (std::is_signed_v<T>) {
    return int64_t(value);
  } else {
    return uint64_t(value);
  }
}

// The error of a rescaled number, or a negative one if it matches.
template <class T>
double rescaled_error(T a, T b, const Tolerance& tolerance) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const double scale = tolerance.scale, offset = tolerance.offset;
  double scaled = double(a) * scale, expected = scaled + offset;
  double error = std::fabs(double(b) - expected), size = std::fabs(scaled) + std::fabs(offset);
  if constexpr (std::is_floating_point_v<T>) {
    if (!std::isfinite(expected) || !std::isfinite(b))
      return b == expected || (b != b && expected != expected) ? -1 : kInfinity;
    // Where the offset cancels most of a value, its rounding is large beside what is left.
    double rounding = 2 * double(std::numeric_limits<T>::epsilon()) * size;
    double allowed = tolerance.atol_of<T>() + tolerance.rtol_of<T>() * std::fabs(expected);
    return error <= allowed + rounding ? -1 : error;
  } else {
    auto is_whole = [](double x) { return x == std::trunc(x) && std::fabs(x) < 0x1p62; };
    double rounding = 0.5 + std::numeric_limits<double>::epsilon() * size;
    if (is_whole(scale) && is_whole(offset)) {  // A double would round a time in nanoseconds.
      error = std::fabs(double(__int128(b) - __int128(a) * int64_t(scale) - int64_t(offset)));
      rounding = 0;
    }
    return error <= tolerance.integer_atol + rounding ? -1 : error;
  }
}

// Adds two arrays of one size to `measure`.
template <class T>
void measure_into(Measure& measure, Array<T> control, Array<T> candidate,
                  const Tolerance& tolerance) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr size_t kBlock = 256;
  const double rtol = tolerance.rtol_of<T>(), atol = tolerance.atol_of<T>();
  const double slack = tolerance.integer_atol;
  const uint64_t integer_atol = slack >= 18446744073709551616.0 ? UINT64_MAX : uint64_t(slack);
  for (size_t start = 0; start < control.size; start += kBlock) {
    size_t stop = std::min(start + kBlock, control.size), skip = start * sizeof(T);
    if (!tolerance.rescales &&
        !std::memcmp(control.data + skip, candidate.data + skip, (stop - start) * sizeof(T)))
      continue;
    for (size_t i = start; i < stop; ++i) {
      T a = control[i], b = candidate[i];
      double error, expected = double(a);
      if (tolerance.rescales) {
        if ((error = rescaled_error(a, b, tolerance)) < 0) continue;
        expected = expected * tolerance.scale + tolerance.offset;
      } else if constexpr (std::is_floating_point_v<T>) {
        if (a == b || (a != a && b != b)) continue;
        bool finite = std::isfinite(a) && std::isfinite(b);
        // In T, as numpy.allclose computes it.
        if (finite && std::fabs(b - a) <= T(atol) + T(rtol) * std::fabs(a)) continue;
        error = finite ? std::fabs(double(b) - double(a)) : kInfinity;
      } else {
        uint64_t distance = a < b ? uint64_t(b) - uint64_t(a) : uint64_t(a) - uint64_t(b);
        if (distance <= integer_atol) continue;
        error = double(distance);
      }
      if constexpr (std::is_floating_point_v<T>) {
        if (error == kInfinity)
          measure.is_spoiled |= std::isnan(b) ? !std::isnan(a) : std::isinf(b) && std::isfinite(a);
      }
      if (!measure.add_difference(i, error, expected)) continue;
      measure.control = as_arg(a);
      measure.candidate = as_arg(b);
    }
  }
  measure.elements += control.size;
}

}  // namespace recordgate
