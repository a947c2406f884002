// The Python face of framing, batches and single records. src/recordgate/_native.pyi documents it.
#include <cfloat>
#include <cmath>

#include "bindings.h"
#include "crc32c.h"
#include "parsers.h"
#include "trimmer.h"
#include "view.h"

namespace recordgate {
namespace {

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

// If the value is a float32, the number with the fewest digits that rounds to it.
double with_fewest_digits(double value) {
  if (!(std::abs(value) <= FLT_MAX) || float(value) != value) return value;
  return std::strtod(fewest_digits(float(value)).c_str(), nullptr);
}

py::tuple to_python(const Values& values) {
  ValueCursor cursor(values);
  return py::make_tuple(name_of(values.type), take(cursor, values.count));
}

py::object error_of(const RecordView& view) {
  if (!view.error) return py::none();
  if (view.error.bad_tensor)
    return py::make_tuple(view.error.why, bad_tensor_figures(view.payload));
  Key key = view.error.key;
  return py::make_tuple(view.error.why,
                        excerpt(key == kNoKey ? view.payload : view.names.name(key)));
}

py::object decode(Bytes parser, Bytes payload) {
  RecordView view(parser_named(parser), payload);
  if (view.error) return error_of(view);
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
    bool parsed = !id.empty() && !batch.read(frame, record);
    out.push_back(parsed ? identity.place(frame, record)
                         : Place{frame.index, frame.offset, {}, {}});
  }
  return out;
}

py::tuple form_of(const RecordView& view, size_t number) {
  const Feature& feature = view.record.features.at(number);
  if (view.error) throw py::index_error();
  const Form& form = feature.any_form();
  std::vector<std::vector<uint64_t>> levels(form.depth);
  form.each_list(
      [&](uint64_t level, uint64_t, uint64_t n) { return levels[level].push_back(n), true; });
  std::optional<Strings> decimals;
  if (form.meaning == Form::kDecimal) decimals.emplace();
  for (size_t i = 0; decimals && i < feature.values.count; ++i)
    decimals->push_back(form.decimal(i, feature.values.count));
  return py::make_tuple(levels, form.is_time() ? Form::kUnits[form.scale] : nullptr, decimals);
}

// A feature list's steps are joined.
py::object whole(RecordView& view, Bytes name) {
  const Key key = view.names.key(name);
  if (view.error || key == kNoKey) return py::none();
  const Feature* feature = view.record.find(view.record.find(key) ? key : key + 1);
  if (!feature) return py::none();
  Type type = Type::kNone;
  py::list strings;
  std::string numbers, scratch;
  for (const Values& values : view.record.lists(*feature)) {
    if (type == Type::kNone) type = values.type;
    if (values.type != type || type == Type::kNone) continue;
    if (type != Type::kBytes) numbers += number_bytes(values, scratch);
    if (type == Type::kBytes) each_string(values, [&](Bytes s) { strings.append(py::bytes(s)); });
  }
  return py::make_tuple(
      name_of(type), type == Type::kBytes ? py::object(strings) : py::bytes(numbers),
      feature->length(), feature->sparse() ? py::cast(feature->tensor->keys) : py::none());
}

void bind_view(py::module_& m) {
  py::class_<ValueCursor>(m, "ValueCursor")
      .def_property_readonly("type", [](const ValueCursor& c) { return name_of(c.type); })
      .def_readonly("count", &ValueCursor::count)
      .def("take", &take, "most"_a)
      .def(
          "peek",
          [](ValueCursor copy, size_t most) {
            Blob start;
            copy.next([&](auto value) {
              if constexpr (std::is_same_v<decltype(value), Bytes>)
                start.data = value.substr(0, most);
            });
            return start;
          },
          "most"_a);

  py::class_<RecordView>(m, "RecordView")
      .def(py::init([](const Batch& batch, size_t position) {
             return new RecordView(batch, batch.frames.at(position));
           }),
           "batch"_a, "position"_a, py::keep_alive<1, 2>())
      .def(py::init([](Bytes parser, const py::bytes& payload) {
             return new RecordView(parser_named(parser), Bytes(payload));
           }),
           "parser"_a, "payload"_a, py::keep_alive<1, 3>())
      .def_property_readonly("error", &error_of)
      .def("whole", &whole, "name"_a)
      .def("form", &form_of, "feature"_a)
      .def("features",
           [](const RecordView& view) {
             py::list out;
             for (size_t i = 0; !view.error && i < view.record.features.size(); ++i) {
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
            if (view.error || step >= lists.size) throw py::index_error();
            return ValueCursor(lists[step]);
          },
          "feature"_a, "step"_a = 0, py::keep_alive<0, 1>())
      .def(
          "keys",
          [](const RecordView& view, size_t feature) {
            const Feature& found = view.record.features.at(feature);
            if (view.error || !found.sparse()) throw py::index_error();
            const std::vector<uint64_t>& keys = found.tensor->keys;
            return ValueCursor(
                {Type::kInt64, Values::kArray, keys.size(), bytes_of(keys.data(), keys.size())});
          },
          "feature"_a, py::keep_alive<0, 1>());
}

void bind_framing(py::module_& m) {
  m.def(
      "crc32c",
      [](Bytes data, bool portable) { return portable ? crc32c_portable(data) : crc32c(data); },
      "data"_a, "portable"_a = false);
  m.def(
      "sniff",
      [](Bytes head) -> const char* {
        const Framing* framing = sniff(head);
        return framing ? framing->name : nullptr;
      },
      "head"_a);
  m.def(
      "frame",
      [](Bytes name, const std::vector<py::bytes>& payloads) {
        const Framing& framing = framing_named(name);
        Blob out;
        for (const py::bytes& payload : payloads) framing.append(Bytes(payload), out.data);
        return out;
      },
      "framing"_a, "payloads"_a);
  m.def("with_fewest_digits", &with_fewest_digits, "value"_a);
  m.def("decode", &decode, "parser"_a, "payload"_a);
  m.def(
      "trim",
      [](const std::vector<py::bytes>& examples, const Strings& kept) {
        Trimmer trimmer(kept);
        py::list out;
        for (const py::bytes& example : examples)
          out.append(py::bytes(trimmer.trim(Bytes(example))));
        return out;
      },
      "examples"_a, "kept"_a);

  py::class_<Batch>(m, "Batch")
      .def(py::init([](Bytes parser,
                       const std::vector<std::tuple<py::bytes, uint64_t, uint64_t>>& records) {
             Batch batch(parser_named(parser));
             for (const auto& [payload, index, offset] : records) {
               batch.frames.push_back({batch.owned.emplace_back(Bytes(payload)), index, offset});
             }
             return batch;
           }),
           "parser"_a, "records"_a)
      .def("__len__", [](const Batch& b) { return b.frames.size(); })
      .def_property_readonly("parser", [](const Batch& b) { return b.parser->name; })
      .def_property_readonly("damage", [](const Batch& b) { return b.damage; })
      .def_property_readonly("used_up", [](const Batch& b) { return b.cursor == b.frames.size(); })
      .def(
          "index", [](const Batch& b, size_t i) { return b.frames.at(i).index; }, "position"_a)
      .def(
          "offset", [](const Batch& b, size_t i) { return b.frames.at(i).offset; }, "position"_a)
      .def(
          "payload", [](const Batch& b, size_t i) { return py::bytes(b.payload(b.frames.at(i))); },
          "position"_a)
      .def("places", &places, "id"_a, "positions"_a = py::none(), Unlocked())
      .def("restrict", &Batch::restrict, "first"_a, "stop"_a);

  py::class_<Framer>(m, "Framer")
      .def(py::init([](Bytes framing, Bytes parser, uint64_t limit, uint64_t offset, uint64_t index,
                       bool search) {
             return framing_named(framing).start(parser_named(parser), limit,
                                                 {offset, index, search});
           }),
           "framing"_a, "parser"_a, "limit"_a, "offset"_a = 0, "index"_a = 0, "search"_a = false)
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
}

}  // namespace

void bind_reading(py::module_& m) {
  bind_framing(m);
  bind_view(m);
}

}  // namespace recordgate
