// What the files of bindings share.
#pragma once

#include <pybind11/functional.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "rows.h"
#include "scan.h"

namespace py = pybind11;
using namespace pybind11::literals;
using namespace recordgate;

namespace pybind11::detail {

// A one-way conversion to Python of the value `v`.
#define RECORDGATE_TO_PYTHON(Type, expression)                       \
  template <>                                                        \
  struct type_caster<Type> {                                         \
    static constexpr auto name = const_name(#Type);                  \
    static handle cast(const Type& v, return_value_policy, handle) { \
      return object(expression).release();                           \
    }                                                                \
  }

RECORDGATE_TO_PYTHON(Blob, bytes(v.data));
RECORDGATE_TO_PYTHON(Code, str(name_of(v)));
RECORDGATE_TO_PYTHON(Place, pybind11::make_tuple(v.file, v.index, v.offset, v.id));
RECORDGATE_TO_PYTHON(Damage, pybind11::make_tuple(v.why, v.index, v.offset, v.declared, v.extent));
RECORDGATE_TO_PYTHON(Occurrence, pybind11::make_tuple(v.place, v.control, v.detail.why,
                                                      v.detail.args, v.detail.step));
RECORDGATE_TO_PYTHON(Case,
                     pybind11::make_tuple(v.location, v.other, v.split, v.other_split, v.position));
RECORDGATE_TO_PYTHON(Cases, pybind11::make_tuple(v.counts, v.first));

}  // namespace pybind11::detail

namespace recordgate {

using Unlocked = py::call_guard<py::gil_scoped_release>;
using Strings = std::vector<std::string>;

inline py::object name(const Names& names, Key key) {
  return key == kNoKey ? py::object(py::none()) : py::str(names.name(key));
}

inline py::list take_hits(Hits& found, const Names& names) {
  py::list out;
  for (const Hit& hit : found.take()) {
    out.append(py::make_tuple(hit.code, name(names, hit.key), hit.count, hit.samples));
  }
  return out;
}

// The items of a writable buffer, which the caller keeps alive and does not resize.
template <class T>
std::pair<T*, size_t> items(const py::buffer& buffer) {
  py::buffer_info info = buffer.request(true);
  size_t count = size_t(info.size * info.itemsize) / sizeof(T);
  if (count && reinterpret_cast<uintptr_t>(info.ptr) % alignof(T))
    throw py::value_error("unaligned");
  return {count ? static_cast<T*>(info.ptr) : nullptr, count};
}

inline Bytes view(const py::buffer_info& info) {
  return {static_cast<const char*>(info.ptr), size_t(info.size * info.itemsize)};
}

// The constructor of a visitor, which Python gives the scan in place of its names.
template <class Made, class... Args>
auto init_visitor() {
  return py::init([](Scan& scan, Args... args) { return new Made(scan.names, args...); });
}

// Calls `run` with a flat, contiguous array as the first of `Types` that it holds.
template <class... Types, class Run>
void with_array(const py::buffer_info& info, Run&& run) {
  if (info.ndim != 1 || (info.size > 1 && info.strides[0] != info.itemsize))
    throw py::value_error("expected a flat, contiguous array");
  auto attempt = [&](auto zero) {
    using T = decltype(zero);
    if (!info.item_type_is_equivalent_to<T>()) return false;
    py::gil_scoped_release unlocked;
    run(array_of<T>(view(info)));
    return true;
  };
  if (!(attempt(Types()) || ...)) throw py::value_error("unsupported element type " + info.format);
}

// The new names that some feature was given.
inline py::list renamed(const Record& record) {
  py::list out;
  for (const Record::Rename& rename : record.renames) {
    if (rename.was_used) out.append(name(record.names, rename.to));
  }
  return out;
}

void bind_diffing(py::module_& m);
void bind_reading(py::module_& m);
void bind_rows(py::module_& m);
void bind_summaries(py::module_& m);

}  // namespace recordgate
