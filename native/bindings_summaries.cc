// The Python face of summarizer.h. src/recordgate/_native.pyi documents it.
#include "bindings.h"
#include "summarizer.h"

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
  NumberSummary sizes(false, strings.sizes.is_small);
  HashSample sample = strings.sample;
  uint64_t not_utf8 = strings.not_utf8;
  sizes.merge(strings.sizes);
  for (const Text& text : strings.texts) {
    const uint64_t count = strings.few[text.hash];
    counted.append(entry(text, count, count - strings.repeats[text.hash]));
    sample.add(text.hash, count);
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
  for (const auto& [hash, repeats] : strings.repeated.counts) {
    if (sample.counts.count(hash)) sample.counts[hash] -= repeats;
  }
  return py::dict(
      "is_exact"_a = !strings.many, "sample"_a = sample.counts, "counted"_a = counted,
      "examples"_a = examples, "sizes"_a = describe(sizes), "not_utf8"_a = not_utf8,
      "distinct"_a = strings.many ? strings.many->smallest.distinct() : strings.few.size());
}

py::dict describe(FeatureSummary& feature) {
  py::dict out("is_small"_a = feature.is_small(), "counters"_a = feature.counters,
               "lengths"_a = describe(feature.lengths));
  if (feature.counters[kBytesRecords]) out["BYTES"] = describe(feature.strings);
  if (feature.counters[kFloatRecords]) out["FLOAT"] = describe(feature.floats);
  if (feature.counters[kIntRecords]) out["INT64"] = describe(feature.integers);
  if (feature.large) out["large"] = describe(*feature.large);
  if (auto& steps = feature.steps)
    out["steps"] = std::pair(describe(steps->counts), describe(steps->lengths));
  if (auto& images = feature.images)
    out["images"] = py::make_tuple(images->formats, describe(images->heights),
                                   describe(images->widths), describe(images->channels));
  if (feature.days) out["days"] = describe(*feature.days);
  if (feature.elements) out["elements"] = describe(*feature.elements);
  py::list positions;
  for (FeatureSummary& position : feature.positions) positions.append(describe(position));
  out["positions"] = positions;
  return out;
}

// Takes one item's flat arrays of float32, float64 or int64.
void add_tensors(Summarizer& to, size_t turn, const std::vector<py::buffer>& decoded) {
  std::vector<py::buffer_info> held;
  std::vector<Values> tensors;
  for (const py::buffer& array : decoded) {
    const py::buffer_info& info = held.emplace_back(array.request());
    const Type type = info.item_type_is_equivalent_to<float>()    ? Type::kFloat32
                      : info.item_type_is_equivalent_to<double>() ? Type::kFloat64
                                                                  : Type::kInt64;
    if (type == Type::kInt64 && info.itemsize != 8) throw py::value_error("unsupported type");
    tensors.push_back({type, Values::kArray, size_t(info.size), view(info)});
  }
  py::gil_scoped_release unlocked;
  to.add_elements(to.taken.at(turn), tensors);
}

py::list describe(const Slicer& slicer) {
  py::list out;
  for (const Slicing& slicing : slicer.slicings) {
    py::list slices;
    for (const auto& [value, records, held] : slicing.slices)
      slices.append(py::make_tuple(Blob{value}, records, held));
    out.append(py::make_tuple(slicing.too_many, slices, Blob{slicing.by_index}));
  }
  return out;
}

}  // namespace

void bind_summaries(py::module_& m) {
  py::class_<Summary>(m, "Summary")
      .def(py::init([](Bytes saved) {
             auto summary = std::make_unique<Summary>();
             if (!saved.empty()) Archive{saved}(*summary);
             return summary;
           }),
           "saved"_a = py::bytes())
      .def_readonly("records", &Summary::records)
      .def("fingerprints", [](const Summary& summary) { return summary.fingerprints.counts; })
      .def("slices",
           [](const py::object& self) {
             py::list out;
             for (const auto& [by, own] : self.cast<const Summary&>().slices) {
               for (const auto& [value, slice] : own.by_value) {
                 auto kept =
                     py::cast(slice.get(), py::return_value_policy::reference_internal, self);
                 out.append(py::make_tuple(by, Blob{value}, kept));
               }
             }
             return out;
           })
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

  py::class_<Slicer, Visitor>(m, "Slicer")
      .def(init_visitor<Slicer, const Strings&, const std::vector<std::pair<std::string, bool>>&,
                        std::optional<uint64_t>>(),
           "scan"_a, "by"_a, "counted"_a, "first"_a, py::keep_alive<1, 2>())
      .def("describe", [](const Slicer& slicer) { return describe(slicer); });

  py::class_<Summarizer, Visitor>(m, "Summarizer")
      .def(init_visitor<Summarizer, const Slicer*, const Strings&>(), "scan"_a, "slicer"_a,
           "tensors"_a, py::keep_alive<1, 2>(), py::keep_alive<1, 3>())
      .def("take_encoded",
           [](Summarizer& from) {
             from.taken = std::exchange(from.encoded, {});
             py::list out;
             for (const auto& item : from.taken)
               out.append(py::make_tuple(name(from.names, item.key), item.values));
             return out;
           })
      .def("add_tensors", &add_tensors, "turn"_a, "decoded"_a)
      .def("take", &Summarizer::take, Unlocked());
}

}  // namespace recordgate
