// The Python face of what makes batches of other formats. src/recordgate/_native.pyi documents it.
#include "bindings.h"
#include "field_writer.h"
#include "message_rows.h"
#include "parsers.h"
#include "table.h"
#include "webdataset.h"

namespace recordgate {
namespace {

// The batch as a Python object that keeps alive what its frames point into.
py::object holding(Batch batch, py::handle owner) {
  py::object made = py::cast(std::move(batch));
  py::detail::keep_alive_impl(made, owner);
  return made;
}

py::object batch_of(Bytes parser, const py::sequence& payloads, uint64_t first, uint64_t offset) {
  Batch batch(parser_named(parser));
  py::tuple kept(payloads);
  for (py::handle payload : kept)
    batch.frames.push_back({Bytes(payload.cast<py::bytes>()), first++, kNoOffset | offset});
  return holding(std::move(batch), kept);
}

Bytes bytes_in(py::handle array) {
  if (array.is_none()) return {};
  py::buffer_info info = array.cast<py::buffer>().request();
  if (info.ndim != 1 || (info.size > 1 && info.strides[0] != info.itemsize))
    throw py::value_error("expected a flat, contiguous array");
  return view(info);
}

TableColumn to_column(const py::tuple& given) {
  const std::string type_name = given[1].cast<std::string>();
  Type type = Type::kBytes;
  for (Type number : {Type::kInt64, Type::kUint64, Type::kFloat32, Type::kFloat64}) {
    if (type_name == name_of(number)) type = number;
  }
  std::vector<Array<int64_t>> levels;
  for (py::handle ends : given[4].cast<py::tuple>())
    levels.push_back(array_of<int64_t>(bytes_in(ends)));
  Form form{Form::Meaning(given[6].cast<uint8_t>()), given[7].cast<uint8_t>(),
            levels.size() > 1 ? uint32_t(levels.size()) : 0, Bytes(), bytes_in(given[8])};
  return {given[0].cast<std::string>(),          type,   type_name == "text", bytes_in(given[2]),
          array_of<int64_t>(bytes_in(given[3])), levels, bytes_in(given[5]),  form};
}

py::object batch_of_table(const py::sequence& given, std::vector<Frame> frames, uint64_t limit) {
  py::tuple kept(given);
  std::vector<TableColumn> columns;
  for (py::handle column : kept) columns.push_back(to_column(column.cast<py::tuple>()));
  auto make = [&] {
    py::gil_scoped_release unlocked;
    return table_batch(std::move(columns), std::move(frames), limit);
  };
  return holding(make(), kept);
}

py::object batch_of_columns(const py::sequence& given, size_t rows, uint64_t first, uint64_t offset,
                            uint64_t limit) {
  std::vector<Frame> frames;
  frames.reserve(rows);
  for (size_t row = 0; row < rows; ++row) frames.push_back({{}, first + row, kNoOffset | offset});
  return batch_of_table(given, std::move(frames), limit);
}

py::object batch_of_lines(const py::sequence& given, const py::object& indexes,
                          const py::object& offsets, uint64_t limit) {
  const auto index = array_of<uint64_t>(bytes_in(indexes));
  const auto offset = array_of<uint64_t>(bytes_in(offsets));
  std::vector<Frame> frames;
  frames.reserve(index.size);
  for (size_t row = 0; row < index.size; ++row) {
    if (offset.size != index.size || (row && index[row] <= index[row - 1]))
      throw py::value_error("expected ascending indexes, and an offset for each");
    frames.push_back({{}, index[row], offset[row]});
  }
  return batch_of_table(given, std::move(frames), limit);
}

py::object batch_of_strings(Bytes parser, const py::tuple& given, size_t rows, uint64_t first,
                            uint64_t offset) {
  TableColumn column = to_column(given);
  if (column.type != Type::kBytes || column.levels.size())
    throw py::value_error("expected strings");
  column.check(rows);
  Batch batch(parser_named(parser));
  for (size_t row = 0; row < rows; ++row) {
    bool is_null = !column.holds(row);  // A zero byte is no message.
    batch.frames.push_back(
        {is_null ? Bytes("", 1) : column.string(row), first + row, kNoOffset | offset});
  }
  return holding(std::move(batch), given);
}

py::tuple to_python(Written written) {
  return py::make_tuple(std::move(written.data), std::move(written.ends));
}

py::tuple fields(size_t rows, uint8_t number, const std::vector<py::tuple>& given,
                 bool skips_empty) {
  auto numbers = [](py::handle array) {
    return array.is_none() ? std::nullopt : std::optional(array_of<uint64_t>(bytes_in(array)));
  };
  std::vector<FieldPart> parts;
  for (const py::tuple& part : given)
    parts.push_back({bytes_in(part[0]), numbers(part[1]), numbers(part[2])});
  return to_python(write_fields(rows, number, parts, skips_empty));
}

void bind_webdataset(py::module_& m) {
  using Wording = SampleReader::Wording;
  py::class_<SampleReader>(m, "SampleReader")
      .def(py::init([](uint64_t limit, uint64_t first, uint64_t stop, bool as_stored,
                       decltype(Wording::feature) feature, decltype(Wording::refusal) refusal) {
             return new SampleReader(limit, first, stop, as_stored, {feature, refusal});
           }),
           "limit"_a, "first"_a, "stop"_a, "as_stored"_a, "feature"_a, "refusal"_a)
      .def("feed", &SampleReader::feed, "chunk"_a, Unlocked())
      .def("finish", &SampleReader::finish, Unlocked())
      .def("abandon", &SampleReader::abandon)
      .def_readonly("count", &SampleReader::count)
      .def("take_problems", [](SampleReader& reader) {
        py::list out;
        for (const SampleReader::Problem& p : std::exchange(reader.problems, {}))
          out.append(py::make_tuple(p.why, p.index, p.offset, p.figure, p.key));
        return out;
      });
}

using FieldTuple = std::tuple<std::string, uint32_t, int, bool, bool, bool, int, size_t>;
using MessageTuple = std::tuple<std::string, bool, std::vector<FieldTuple>>;

MessageRows* message_rows(const std::vector<MessageTuple>& given, uint64_t limit) {
  std::vector<MessageType> types;
  for (const auto& [name, is_map_entry, fields] : given) {
    types.push_back({name, is_map_entry, {}});
    for (const auto& [field, number, of, repeated, implicit, is_text, oneof, message] : fields)
      types.back().fields.push_back(
          {field, number, FieldType::Of(of), repeated, implicit, is_text, oneof, message});
  }
  return new MessageRows(std::move(types), limit);
}

}  // namespace

void bind_rows(py::module_& m) {
  m.attr("NO_OFFSET") = kNoOffset;
  m.def("batch_of", &batch_of, "parser"_a, "payloads"_a, "first"_a, "offset"_a = 0);
  m.def("batch_of_columns", &batch_of_columns, "columns"_a, "rows"_a, "first"_a, "offset"_a,
        "limit"_a);
  m.def("batch_of_lines", &batch_of_lines, "columns"_a, "indexes"_a, "offsets"_a, "limit"_a);
  m.def("batch_of_strings", &batch_of_strings, "parser"_a, "column"_a, "rows"_a, "first"_a,
        "offset"_a);
  m.def(
      "write_varints",
      [](const py::object& numbers) {
        return to_python(write_varints(array_of<uint64_t>(bytes_in(numbers))));
      },
      "numbers"_a);
  m.def("write_fields", &fields, "rows"_a, "number"_a, "parts"_a, "skips_empty"_a);
  bind_webdataset(m);
  m.def("to_opaque_rows", &to_opaque_rows, "batch"_a, "name"_a, Unlocked());
  py::class_<MessageRows>(m, "MessageRows")
      .def(py::init(&message_rows), "types"_a, "limit"_a)
      .def("convert", &MessageRows::convert, "batch"_a, Unlocked())
      .def_readonly("unknown", &MessageRows::unknown);
}

}  // namespace recordgate
