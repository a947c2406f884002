// The Python face of what makes batches of other formats. src/recordgate/_native.pyi documents it.
#include "bindings.h"
#include "message_rows.h"
#include "parsers.h"
#include "table_rows.h"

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

TableColumn to_column(const py::tuple& given) {
  auto bytes = [&](size_t i) {
    if (given[i].is_none()) return Bytes();
    py::buffer_info info = given[i].cast<py::buffer>().request();
    if (info.ndim != 1 || (info.size > 1 && info.strides[0] != info.itemsize))
      throw py::value_error("expected a flat, contiguous array");
    return view(info);
  };
  std::string type = given[1].cast<std::string>();
  return {given[0].cast<std::string>(),
          type == "int64"     ? Type::kInt64
          : type == "float32" ? Type::kFloat32
          : type == "float64" ? Type::kFloat64
                              : Type::kBytes,
          type == "text",
          bytes(2),
          array_of<int64_t>(bytes(3)),
          array_of<int64_t>(bytes(4)),
          bytes(5),
          bytes(6)};
}

Batch batch_of_columns(const std::vector<py::tuple>& given, size_t rows, uint64_t first,
                       uint64_t offset, uint64_t limit) {
  std::vector<TableColumn> columns;
  for (const py::tuple& column : given) columns.push_back(to_column(column));
  py::gil_scoped_release unlocked;
  return to_rows(columns, rows, first, kNoOffset | offset, limit);
}

py::object batch_of_strings(Bytes parser, const py::tuple& given, size_t rows, uint64_t first,
                            uint64_t offset) {
  TableColumn column = to_column(given);
  if (column.type != Type::kBytes || column.offsets.size) throw py::value_error("expected strings");
  column.check(rows);
  Batch batch(parser_named(parser));
  for (size_t row = 0; row < rows; ++row) {
    bool is_null = !column.held.empty() && !column.held[row];  // A zero byte is no message.
    batch.frames.push_back(
        {is_null ? Bytes("", 1) : column.string(row), first + row, kNoOffset | offset});
  }
  return holding(std::move(batch), given);
}

using Sample = std::tuple<py::dict, std::string, uint64_t, uint64_t>;

Batch batch_of_dicts(const std::vector<Sample>& samples, size_t expected) {
  RowWriter writer(UINT64_MAX, expected);
  for (const auto& [features, reason, index, offset] : samples) {
    writer.start(index, offset);
    for (auto [name, value] : features) {
      std::string text = name.cast<std::string>(), digits;
      if (py::isinstance<py::bytes>(value)) {
        writer.add(text, Type::kBytes, Bytes(value.cast<py::bytes>()));
      } else {
        append_varint(digits, uint64_t(value.cast<int64_t>()));
        writer.add(text, Type::kInt64, digits);
      }
    }
    writer.end(reason);
  }
  return writer.finish();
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
  m.def("batch_of_strings", &batch_of_strings, "parser"_a, "column"_a, "rows"_a, "first"_a,
        "offset"_a);
  m.def("batch_of_dicts", &batch_of_dicts, "samples"_a, "expected"_a);
  m.def("to_opaque_rows", &to_opaque_rows, "batch"_a, "name"_a, Unlocked());
  py::class_<MessageRows>(m, "MessageRows")
      .def(py::init(&message_rows), "types"_a, "limit"_a)
      .def("convert", &MessageRows::convert, "batch"_a, Unlocked())
      .def_readonly("unknown", &MessageRows::unknown);
}

}  // namespace recordgate
