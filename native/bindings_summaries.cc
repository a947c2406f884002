// The Python face of summarizer.h. src/recordgate/_native.pyi documents it.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "summarizer.h"

namespace py = pybind11;
using namespace pybind11::literals;

namespace recordgate {
namespace {

template <class T>
py::bytes packed(const std::vector<T>& items) {
  return py::bytes(bytes_of(items.data(), items.size()));
}

py::dict describe(NumberSummary& numbers) {
  numbers.settle();
  std::vector<uint64_t> counted, buckets, sample;
  auto count = [&](uint64_t bits, uint64_t n) { counted.insert(counted.end(), {bits, n}); };
  py::dict out("is_float"_a = numbers.is_float, "zeros"_a = numbers.zeros);
  Sums sums;
  numbers.few.each([&](uint64_t bits, uint64_t n) {
    count(bits, n);
    sums.add(bits, n, numbers.is_float);
  });
  if (const NumberSummary::Many* many = numbers.many.get()) {
    sums = many->sums;
    many->sketch.each_frequent([&](uint64_t bits, uint64_t n, uint64_t) { count(bits, n); });
    many->buckets.each([&](uint64_t key, uint64_t n) { buckets.insert(buckets.end(), {key, n}); });
    for (uint64_t hash : many->sketch.smallest.kept()) sample.push_back(unscramble(hash));
    out["sketch"] =
        py::dict("buckets"_a = packed(buckets), "shift"_a = many->shift,
                 "sample"_a = packed(sample), "ends"_a = std::pair(many->least, many->greatest),
                 "distinct"_a = many->sketch.smallest.distinct());
  }
  out["counted"] = packed(counted);
  out["sums"] = py::make_tuple(sums.first_exponent, packed(sums.bins));
  return out;
}

py::dict describe(StringSummary& strings) {
  strings.settle();
  auto entry = [](const Text& text, uint64_t count, uint64_t surely_in_records) {
    return py::make_tuple(text.text, text.size, text.is_utf8, text.hash, count, surely_in_records);
  };
  py::list counted, examples;
  NumberSummary sizes;
  uint64_t not_utf8 = strings.not_utf8;
  sizes.merge(strings.sizes);
  for (const Text& text : strings.texts) {
    const uint64_t count = strings.few[text.hash];
    counted.append(entry(text, count, count - strings.repeats[text.hash]));
    sizes.add_integer(text.size, count);
    not_utf8 += text.is_utf8 ? 0 : count;
  }
  if (strings.many) {
    // `seen` depends on the order of the records. A quarter of the estimate does not, and is less
    // than `seen` unless the estimate is of other values that share all its cells.
    strings.many->each_frequent([&](const Text& text, uint64_t estimate, uint64_t seen) {
      const uint64_t surely = std::min(estimate / 4, seen);
      counted.append(entry(text, estimate, surely / strings.most_in_record(text.hash)));
    });
  }
  for (const auto& [hash, text] : strings.examples) examples.append(entry(text, 1, 1));
  return py::dict(
      "counted"_a = counted, "examples"_a = examples, "sizes"_a = describe(sizes),
      "not_utf8"_a = not_utf8,
      "distinct"_a = strings.many ? strings.many->smallest.distinct() : strings.few.size());
}

py::dict describe(FeatureSummary& feature) {
  py::dict out("counters"_a = feature.counters, "lengths"_a = describe(feature.lengths));
  if (feature.counters[kBytesRecords]) out["BYTES"] = describe(feature.strings);
  if (feature.counters[kFloatRecords]) out["FLOAT"] = describe(feature.floats);
  if (feature.counters[kIntRecords]) out["INT64"] = describe(feature.integers);
  if (feature.large) out["large"] = describe(*feature.large);
  if (auto& steps = feature.steps)
    out["steps"] = std::pair(describe(steps->counts), describe(steps->lengths));
  if (auto& images = feature.images)
    out["images"] =
        py::make_tuple(images->formats, describe(images->heights), describe(images->widths));
  return out;
}

}  // namespace

void bind_summaries(py::module_& m) {
  using Unlocked = py::call_guard<py::gil_scoped_release>;
  py::class_<Summary>(m, "Summary")
      .def(py::init([](Bytes saved) {
             auto summary = std::make_unique<Summary>();
             if (!saved.empty()) Archive{saved}(*summary);
             return summary;
           }),
           "saved"_a = py::bytes())
      .def_readonly("records", &Summary::records)
      .def("merge", &Summary::merge, "other"_a, Unlocked())
      .def("save",
           [](Summary& summary) {
             Archive archive;
             archive(summary);
             return py::bytes(archive.saved);
           })
      .def("names",
           [](const Summary& summary) {
             std::vector<std::pair<std::string, bool>> names;
             for (const auto& [name, _] : summary.features) names.emplace_back(name, false);
             for (const auto& [name, _] : summary.feature_lists) names.emplace_back(name, true);
             return names;
           })
      .def(
          "describe",
          [](Summary& summary, const std::string& name, bool is_list) {
            return describe((is_list ? summary.feature_lists : summary.features).at(name));
          },
          "name"_a, "is_list"_a);

  py::class_<Summarizer, Visitor>(m, "Summarizer")
      .def(py::init([](Scan& scan) { return new Summarizer(scan.names); }), "scan"_a,
           py::keep_alive<1, 2>())
      .def("take", [](Summarizer& from) { return std::make_unique<Summary>(from.take()); });
}

}  // namespace recordgate
