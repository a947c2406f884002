// The Python face of the scanner. src/recordgate/_native.pyi documents it.
//
// Calls that do a batch of work release the GIL, and results cross as plain tuples.
#include <pybind11/functional.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "checker.h"
#include "comparer.h"
#include "crc32c.h"
#include "profiler.h"
#include "view.h"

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
RECORDGATE_TO_PYTHON(Encoded, pybind11::make_tuple(v.rule, v.place, v.values, v.shape));
RECORDGATE_TO_PYTHON(Case,
                     pybind11::make_tuple(v.location, v.other, v.split, v.other_split, v.position));
RECORDGATE_TO_PYTHON(Cases, pybind11::make_tuple(v.count, v.first));
RECORDGATE_TO_PYTHON(Change::Arrays, pybind11::make_tuple(v.dtype, v.control, v.candidate));

}  // namespace pybind11::detail

namespace {

using Unlocked = py::call_guard<py::gil_scoped_release>;
using Strings = std::vector<std::string>;

py::object name(const Names& names, Key key) {
  return key == kNoKey ? py::object(py::none()) : py::str(names.name(key));
}

py::list hits(const Hits& found, const Names& names) {
  py::list out;
  for (const Hit& hit : found.hits) {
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

Bytes view(const py::buffer_info& info) {
  return {static_cast<const char*>(info.ptr), size_t(info.size * info.itemsize)};
}

py::list take(ValueCursor& cursor, size_t most) {
  py::list out;
  auto append = [&](auto value) {
    if constexpr (std::is_same_v<decltype(value), Bytes>) {
      out.append(py::bytes(value));
    } else {
      out.append(value);
    }
  };
  while (most-- && cursor.next(append)) continue;
  return out;
}

py::tuple to_python(const Values& values) {
  ValueCursor cursor(values);
  return py::make_tuple(name_of(values.type), take(cursor, values.count));
}

py::object fault_of(const RecordView& view) {
  if (!view.fault) return py::none();
  Key key = view.fault.key;
  return py::make_tuple(view.fault.why,
                        excerpt(key == kNoKey ? view.payload : view.names.name(key)));
}

py::object decode(Format format, Bytes payload) {
  RecordView view(format, payload);
  if (view.fault) return fault_of(view);
  const Record& record = view.record;
  py::list out;
  for (const Feature& feature : record.features) {
    py::list lists;
    for (const Values& values : record.lists(feature)) lists.append(to_python(values));
    py::object shape = py::none(), keys = py::none();
    if (feature.tensor) shape = py::cast(feature.tensor->shape);
    if (feature.sparse()) keys = py::cast(feature.tensor->keys);
    out.append(
        py::make_tuple(name(view.names, feature.key), is_list(feature.key), lists, shape, keys));
  }
  return std::move(out);
}

std::vector<Place> places(const Batch& batch, const Strings& id,
                          std::optional<std::vector<size_t>> only) {
  Names names;
  Identity identity(names, id, {});
  Record record(names);
  std::vector<Place> out;
  for (size_t i = 0; i < (only ? only->size() : batch.frames.size()); ++i) {
    const Frame& frame = batch.frames.at(only ? (*only)[i] : i);
    bool parsed = !id.empty() && !record.parse(batch.format, frame.payload);
    out.push_back(parsed ? identity.place(frame, record)
                         : Place{frame.index, frame.offset, {}, {}});
  }
  return out;
}

void bind_view(py::module_& m) {
  py::class_<ValueCursor>(m, "ValueCursor")
      .def_property_readonly("type", [](const ValueCursor& c) { return name_of(c.type); })
      .def_readonly("count", &ValueCursor::count)
      .def("take", &take, "most"_a);

  py::class_<RecordView>(m, "RecordView")
      .def(py::init([](const Batch& batch, size_t position) {
             return new RecordView(batch.format, batch.frames.at(position).payload);
           }),
           "batch"_a, "position"_a, py::keep_alive<1, 2>())
      .def_property_readonly("fault", &fault_of)
      .def("features",
           [](const RecordView& view) {
             py::list out;
             for (size_t i = 0; !view.fault && i < view.record.features.size(); ++i) {
               const Feature& f = view.record.features[i];
               py::object shape = f.tensor ? py::cast(f.tensor->shape) : py::none();
               out.append(py::make_tuple(name(view.names, f.key), is_list(f.key),
                                         view.record.lists(f).size, shape, f.sparse()));
             }
             return out;
           })
      .def(
          "values",
          [](const RecordView& view, size_t feature, size_t step) {
            Record::Lists lists = view.record.lists(view.record.features.at(feature));
            if (view.fault || step >= lists.size) throw py::index_error();
            return ValueCursor(lists[step]);
          },
          "feature"_a, "step"_a = 0, py::keep_alive<0, 1>())
      .def(
          "keys",
          [](const RecordView& view, size_t feature) {
            const Feature& found = view.record.features.at(feature);
            if (view.fault || !found.sparse()) throw py::index_error();
            const std::vector<uint64_t>& keys = found.tensor->keys;
            return ValueCursor(
                {Type::kInt64, Values::kArray, keys.size(), bytes_of(keys.data(), keys.size())});
          },
          "feature"_a, py::keep_alive<0, 1>());
}

void bind_framing(py::module_& m) {
  py::enum_<Format>(m, "Format")
      .value("EXAMPLE", Format::kExample)
      .value("RECORDIO", Format::kRecordIO)
      .value("ROW", Format::kRow);
  m.def(
      "crc32c",
      [](Bytes data, bool portable) { return portable ? crc32c_portable(data) : crc32c(data); },
      "data"_a, "portable"_a = false);
  m.def(
      "sniff",
      [](Bytes head) -> std::optional<Format> {
        if (is_tfrecord_header(head)) return Format::kExample;
        if (is_recordio_header(head)) return Format::kRecordIO;
        return std::nullopt;
      },
      "head"_a);
  m.def(
      "frame",
      [](Format format, const std::vector<py::bytes>& payloads) {
        Blob out;
        for (const py::bytes& payload : payloads) append_frame(format, Bytes(payload), out.data);
        return out;
      },
      "format"_a, "payloads"_a);
  m.def("decode", &decode, "format"_a, "payload"_a);

  py::class_<Batch>(m, "Batch")
      .def(py::init([](Format format,
                       const std::vector<std::tuple<py::bytes, uint64_t, uint64_t>>& records) {
             Batch batch(format);
             for (const auto& [payload, index, offset] : records) {
               batch.frames.push_back({batch.owned.emplace_back(Bytes(payload)), index, offset});
             }
             return batch;
           }),
           "format"_a, "records"_a)
      .def("__len__", [](const Batch& b) { return b.frames.size(); })
      .def_readonly("format", &Batch::format)
      .def_property_readonly("damage", [](const Batch& b) { return b.damage; })
      .def_property_readonly("used_up", [](const Batch& b) { return b.cursor == b.frames.size(); })
      .def(
          "index", [](const Batch& b, size_t i) { return b.frames.at(i).index; }, "position"_a)
      .def(
          "offset", [](const Batch& b, size_t i) { return b.frames.at(i).offset; }, "position"_a)
      .def(
          "payload", [](const Batch& b, size_t i) { return py::bytes(b.frames.at(i).payload); },
          "position"_a)
      .def("places", &places, "id"_a, "positions"_a = py::none(), Unlocked())
      .def("restrict", &Batch::restrict, "first"_a, "stop"_a);

  py::class_<Framer>(m, "Framer")
      .def(
          py::init([](Format format, uint64_t limit, uint64_t offset, uint64_t index, bool search) {
            return Framer::make(format, limit, {offset, index, search});
          }),
          "format"_a, "limit"_a, "offset"_a = 0, "index"_a = 0, "search"_a = false)
      .def(
          "feed",
          [](Framer& framer, const py::bytes& chunk) {
            Bytes data(chunk);
            py::gil_scoped_release unlocked;
            return framer.feed(data);
          },
          "chunk"_a, py::keep_alive<0, 2>())
      .def("finish", &Framer::finish, Unlocked())
      .def_property_readonly("frames_seen", &Framer::frames_seen);

  py::class_<Profiler>(m, "Profiler")
      .def(py::init<>())
      .def("add", py::overload_cast<const Batch&>(&Profiler::add), "batch"_a, Unlocked())
      .def_readonly("records", &Profiler::records)
      .def("profiles", [](const Profiler& profiler) {
        py::list out;
        for (Key key = 0; key < profiler.profiles.size(); ++key) {
          const Profile& p = profiler.profiles[key];
          if (!p.records) continue;
          out.append(py::make_tuple(
              name(profiler.names, key), is_list(key), p.records, p.kinds,
              std::map<uint64_t, uint64_t>{{p.min_length, p.shortest}, {p.max_length, p.longest}},
              p.non_finite, p.images, p.other_strings));
        }
        return out;
      });
}

void bind_validation(py::module_& m) {
  using OptionalStorage = std::optional<std::tuple<std::string, bool, std::vector<uint64_t>>>;
  py::class_<Rule>(m, "Rule").def(
      py::init([](std::string name, bool list, bool optional, bool no_kind_is_null,
                  Strings not_in_split, Strings required_with, std::string kind,
                  uint64_t min_length, uint64_t max_length, uint64_t min_steps, uint64_t max_steps,
                  bool finite, bool is_unsigned, Bound min, Bound max, Strings allowed,
                  std::vector<int64_t> allowed_integers, uint64_t allow_longer_than, bool encoded,
                  std::optional<std::string> shape_from, OptionalStorage storage) {
        Rule rule{name,
                  list,
                  optional,
                  no_kind_is_null,
                  not_in_split,
                  required_with,
                  kind,
                  min_length,
                  max_length,
                  min_steps,
                  max_steps,
                  finite,
                  is_unsigned,
                  min,
                  max,
                  allowed,
                  allowed_integers,
                  allow_longer_than,
                  encoded,
                  shape_from,
                  {}};
        if (storage)
          rule.storage = {std::get<0>(*storage), std::get<1>(*storage), std::get<2>(*storage)};
        return rule;
      }),
      py::kw_only(), "name"_a, "is_list"_a, "optional"_a, "no_kind_is_null"_a, "not_in_split"_a,
      "required_with"_a, "kind"_a, "min_length"_a, "max_length"_a, "min_steps"_a, "max_steps"_a,
      "finite"_a, "is_unsigned"_a, "min"_a, "max"_a, "allowed"_a, "allowed_integers"_a,
      "allow_longer_than"_a, "encoded"_a, "shape_from"_a, "storage"_a);

  py::class_<RuleSet>(m, "RuleSet")
      .def(py::init<const std::vector<Rule>&, bool, const std::vector<Strings>&, Strings, Strings,
                    bool>(),
           "rules"_a, "allow_unexpected"_a, "same_length"_a, "id"_a, "group"_a, "takes_census"_a);

  py::class_<Checker>(m, "Checker")
      .def(py::init<const RuleSet&, const std::optional<std::string>&, uint32_t, uint64_t, bool>(),
           "rules"_a, "split"_a, "split_number"_a, "source"_a, "explain"_a, py::keep_alive<1, 2>())
      .def("check", &Checker::check, "batch"_a, Unlocked())
      .def("hits", [](const Checker& c) { return hits(c.hits, c.names); })
      .def("faults",
           [](const Checker& c) {
             py::list out;
             for (auto [index, code, key] : c.faults)
               out.append(py::make_tuple(index, code, name(c.names, key)));
             return out;
           })
      .def("census",
           [](const Checker& c) {
             py::list out;
             for (Key key = 0; key < c.census.size(); ++key) {
               if (!c.census[key]) continue;
               out.append(py::make_tuple(name(c.names, key), is_list(key), c.census[key]));
             }
             return out;
           })
      .def(
          "drop_rows",
          [](Checker& c, const std::unordered_set<uint64_t>& locations) {
            auto dropped = [&](const KeyRow& row) {
              return row.field || locations.count(row.location);
            };
            c.rows.erase(std::remove_if(c.rows.begin(), c.rows.end(), dropped), c.rows.end());
          },
          "locations"_a, Unlocked())
      .def(
          "compact_rows", [](Checker& c) { return compact(c.rows); }, Unlocked())
      .def(
          "take_rows", [](Checker& c, uint32_t buckets) { return deal(c.rows, buckets); },
          "buckets"_a, Unlocked())
      .def_property_readonly("row_count", [](const Checker& c) { return c.rows.size(); })
      .def_readonly("all_zero_rows", &Checker::all_zero_rows);

  py::class_<KeyJoin>(m, "KeyJoin")
      .def(py::init<bool>(), "keep_all"_a)
      .def("add", &KeyJoin::add, "piece"_a, Unlocked())
      .def("finish", &KeyJoin::finish, Unlocked())
      .def_readonly("duplicates", &KeyJoin::duplicates)
      .def_readonly("leaks", &KeyJoin::leaks)
      .def_readonly("repeats", &KeyJoin::repeats);
}

template <class... Types>
void measure_arrays(Measure& measure, const py::buffer& control, const py::buffer& candidate,
                    const Tolerance& tolerance) {
  py::buffer_info a = control.request(), b = candidate.request();
  if (a.ndim != 1 || b.ndim != 1 || a.size != b.size || a.format != b.format ||
      (a.size > 1 && (a.strides[0] != a.itemsize || b.strides[0] != b.itemsize))) {
    throw py::value_error("expected two flat, contiguous arrays of one size and type");
  }
  auto run = [&](auto zero) {
    using T = decltype(zero);
    if (!a.item_type_is_equivalent_to<T>()) return false;
    py::gil_scoped_release unlocked;
    measure_into(measure, array_of<T>(view(a)), array_of<T>(view(b)), tolerance);
    return true;
  };
  if (!(run(Types()) || ...)) throw py::value_error("unsupported element type " + a.format);
}

void bind_diffing(py::module_& m) {
  py::class_<Tolerance>(m, "Tolerance")
      .def(py::init<double, double, double, double, bool, bool>(), py::kw_only(), "rtol"_a,
           "atol"_a, "integer_atol"_a, "max_differing_fraction"_a, "ignore"_a, "encoded"_a);

  py::class_<Measure>(m, "Measure")
      .def(py::init<>())
      .def("add", &measure_arrays<uint8_t, uint16_t, uint64_t, int64_t, float, double>, "control"_a,
           "candidate"_a, "tolerance"_a)
      .def("exceeds", &Measure::exceeds, "tolerance"_a)
      .def_readwrite("elements", &Measure::elements)
      .def_readwrite("differing", &Measure::differing)
      .def_readonly("max_abs", &Measure::max_abs)
      .def_readonly("max_rel", &Measure::max_rel)
      .def_readonly("worst", &Measure::worst)
      .def_property_readonly("worst_values",
                             [](const Measure& x) { return std::pair(x.control, x.candidate); });

  py::class_<Keyer>(m, "Keyer")
      .def(py::init<const Strings&, const Strings&, bool, bool, Tolerances::Source, uint32_t,
                    uint64_t>(),
           "id"_a, "group"_a, "by_id"_a, "logical"_a, "tolerances"_a, "split_number"_a, "source"_a)
      .def("add", &Keyer::add, "batch"_a, Unlocked())
      .def("hits", [](const Keyer& k) { return hits(k.side.hits, k.names); })
      .def(
          "take_rows", [](Keyer& k, uint32_t buckets) { return deal(k.rows, buckets); },
          "buckets"_a, Unlocked())
      .def_property_readonly("row_count", [](const Keyer& k) { return k.rows.size(); })
      .def("census", [](const Keyer& k) {
        py::list out;
        for (Key key = 0; key < k.census.size(); ++key) {
          for (size_t kind = 0; kind < 4; ++kind) {
            if (!k.census[key][kind]) continue;
            out.append(
                py::make_tuple(name(k.names, key), name_of(Kind(kind)), k.census[key][kind]));
          }
        }
        return out;
      });

  py::class_<PairJoin>(m, "PairJoin")
      .def(py::init([](const py::buffer& buffer, int index_bits, bool by_id) {
             auto [rows, count] = items<PairRow>(buffer);
             py::gil_scoped_release unlocked;
             return PairJoin(rows, count, index_bits, by_id);
           }),
           "rows"_a, "index_bits"_a, "by_id"_a, py::keep_alive<1, 2>())
      .def("take_requests", &PairJoin::take_requests, Unlocked())
      .def(
          "duplicates", [](const PairJoin& j, bool candidate) { return j.duplicates[candidate]; },
          "candidate"_a)
      .def(
          "unpaired", [](const PairJoin& j, bool candidate) { return j.unpaired[candidate]; },
          "candidate"_a)
      .def_readonly("moved", &PairJoin::moved)
      .def_readonly("pairs", &PairJoin::pairs);

  py::class_<Fetcher>(m, "Fetcher")
      .def(py::init([](const py::buffer& buffer, uint64_t source, const py::bytes& file) {
             auto [requests, count] = items<Request>(buffer);
             std::string file_name(file);
             py::gil_scoped_release unlocked;
             return Fetcher(requests, count, source, file_name);
           }),
           "requests"_a, "source"_a, "file"_a, py::keep_alive<1, 2>())
      .def("add", &Fetcher::add, "batch"_a, Unlocked())
      .def("take", &Fetcher::take)
      .def_property_readonly("done", &Fetcher::done)
      .def_readonly("held", &Fetcher::held);

  py::class_<Comparer>(m, "Comparer")
      .def(py::init<const Strings&, const Strings&, Tolerances::Source>(), "id"_a, "group"_a,
           "tolerances"_a)
      .def("pair_in_order", &Comparer::pair_in_order, "control"_a, "candidate"_a, Unlocked())
      .def("add_surplus", &Comparer::add_surplus, "batch"_a, "candidate"_a, "partner_frames"_a,
           Unlocked())
      .def(
          "compare_fetched",
          [](Comparer& c, const py::buffer& pieces) {
            py::buffer_info info = pieces.request();
            py::gil_scoped_release unlocked;
            c.compare_fetched(view(info));
          },
          "pieces"_a)
      .def("hits", [](const Comparer& c) { return hits(c.hits, c.names); })
      .def(
          "side_hits",
          [](const Comparer& c, bool candidate) { return hits(c.sides[candidate].hits, c.names); },
          "candidate"_a)
      .def("changes",
           [](const Comparer& c) {
             py::dict out;
             for (const auto& [key, x] : c.changes) {
               out[name(c.names, key)] = py::make_tuple(x.elements, x.differing, x.max_abs,
                                                        x.max_rel, x.worst, x.pictures);
             }
             return out;
           })
      .def("take_encoded",
           [](Comparer& c) {
             py::list out;
             for (const EncodedPair& p : std::exchange(c.encoded, {})) {
               out.append(py::make_tuple(name(c.names, p.key), is_list(p.key), p.control_place,
                                         p.candidate_place, p.control, p.candidate));
             }
             return out;
           })
      .def_property_readonly("imbalance",
                             [](const Comparer& c) { return c.moved[0].low - c.moved[1].low; })
      .def_readonly("pairs", &Comparer::pairs)
      .def_readonly("differing_pairs", &Comparer::differing_pairs);
}

}  // namespace

PYBIND11_MODULE(_native, m) {
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Refusal& error) {
      py::set_error(py::module_::import("recordgate.errors").attr("RecordgateError"), error.what());
    } catch (const TooManyFindings&) {
      py::object error = py::module_::import("recordgate.limits").attr("too_many_findings")();
      py::set_error(py::type::of(error), error);
    }
  });
  m.attr("MAX_FINDINGS") = kMostFindings;
  bind_framing(m);
  bind_view(m);
  bind_validation(m);
  bind_diffing(m);
}
