// SageMaker's Record message, the payload of RecordIO-protobuf.
//
//   Record   1: features, 2: label (maps of entry { 1: name, 2: Value }), 3 to 5: strings
//   Value    one of 2: float32, 3: float64, 7: int32 tensor, 9: bytes
//   tensor   1: values, 2: keys, 3: shape
#include <algorithm>
#include <numeric>

#include "parsers.h"

namespace recordgate {
namespace {

constexpr char kNotRecord[] = "not-sagemaker";

Type type_of(uint32_t field_tag) {
  switch (field_tag) {
    case tag(2, kDelimited): return Type::kFloat32;
    case tag(3, kDelimited): return Type::kFloat64;
    case tag(7, kDelimited): return Type::kInt32;
    case tag(9, kDelimited): return Type::kBytes;
    default: return Type::kNone;
  }
}

bool read_unsigned(Bytes message, uint32_t number, std::vector<uint64_t>& out) {
  size_t count = 0;
  if (!count_values(message, number, Type::kInt64, count)) return false;
  if (count == 0) return true;
  std::string numbers;
  append_numbers(message, number, Type::kInt64, numbers);
  out.resize(count);
  std::memcpy(out.data(), numbers.data(), numbers.size());
  return true;
}

// Spark writes a sparse matrix column by column, so unsorted keys are valid.
void sort_by_key(Tensor& tensor) {
  if (std::is_sorted(tensor.keys.begin(), tensor.keys.end())) return;
  std::vector<size_t> order(tensor.keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](size_t a, size_t b) { return tensor.keys[a] < tensor.keys[b]; });
  size_t width = tensor.values.size() / order.size();
  std::string sorted;
  for (size_t from : order) sorted.append(tensor.values, from * width, width);
  tensor.values = sorted;
  std::sort(tensor.keys.begin(), tensor.keys.end());
}

// Works out the tensor's logical form, or says how it contradicts itself.
const char* settle(Tensor& tensor, size_t count) {
  tensor.sparse = !tensor.keys.empty() || (count == 0 && !tensor.shape.empty());
  if (tensor.shape.empty()) {
    if (tensor.sparse) return "keys-without-shape";
    tensor.shape.push_back(count);
  }
  tensor.size = 1;
  for (uint64_t extent : tensor.shape) {
    if (__builtin_mul_overflow(tensor.size, extent, &tensor.size) || tensor.size > INT64_MAX) {
      return "shape-overflow";
    }
  }
  if (!tensor.sparse) return tensor.size == count ? nullptr : "dense-count";
  if (tensor.keys.size() != count) return "key-count";
  sort_by_key(tensor);
  if (count && tensor.keys.back() >= tensor.size) return "key-range";
  bool repeats = std::adjacent_find(tensor.keys.begin(), tensor.keys.end()) != tensor.keys.end();
  return repeats ? "key-repeated" : nullptr;
}

bool parse_value(Bytes value, Feature& feature, Record& record) {
  Values& values = feature.values;
  Bytes body;
  bool valid = each_field(value, [&](const Field& field) {
    if (type_of(field.tag) == Type::kNone) return true;
    if (values.type != Type::kNone) feature.error = "several-members";
    values.type = type_of(field.tag);
    body = field.body;
    values.count = 0;
    return count_values(body, 1, values.type, values.count);
  });
  if (!valid) return false;
  if (values.type == Type::kNone) {
    feature.error = "no-member";
  } else if (values.type == Type::kBytes) {
    values.layout = Values::kMessage;
    values.data = body;
  } else {
    Tensor& tensor = record.new_tensor();
    if (!read_unsigned(body, 2, tensor.keys) || !read_unsigned(body, 3, tensor.shape)) return false;
    append_numbers(body, 1, values.type, tensor.values);
    if (const char* why = settle(tensor, values.count)) feature.error = why;
    values.data = tensor.values;
    feature.tensor = &tensor;
  }
  return true;
}

bool parse_entry(Bytes entry, const char* map, Record& record) {
  Bytes name, value;
  int values = 0;
  bool valid = each_field(entry, [&](const Field& field) {
    if (field.tag == tag(1, kDelimited)) name = field.body;
    if (field.tag == tag(2, kDelimited)) value = field.body, ++values;
    return true;
  });
  if (!valid || values > 1) return false;
  Key key = record.names.key(std::string(map).append(name));
  return key != kNoKey && parse_value(value, record.put(key), record);
}

}  // namespace

ParseError parse_sagemaker(Bytes payload, Record& record) {
  record.keep_features(0);
  bool has_entries = false;
  bool valid = each_field(payload, [&](const Field& field) {
    if (field.type() != kDelimited || field.number() > 5) return true;
    if (field.number() <= 2) {
      has_entries = true;
      return parse_entry(field.body, field.number() == 1 ? "features/" : "label/", record);
    }
    constexpr const char* names[] = {"uid", "metadata", "configuration"};
    record.put(record.names.key(names[field.number() - 3])).values = {Type::kBytes, Values::kArray,
                                                                      1, field.body};
    return true;
  });
  if (!valid) return {kNotRecord};
  if (!has_entries) return {payload.empty() ? "empty-record" : kNotRecord};
  for (const Feature& feature : record.features) {
    if (feature.error) return {feature.error, feature.key, true};
  }
  return {};
}

std::vector<uint64_t> bad_tensor_figures(Bytes payload) {
  Names names;
  Record record(names);
  record.parse(parser_named("sagemaker"), payload);
  for (const Feature& feature : record.features) {
    if (!feature.error) continue;
    if (!feature.tensor) break;
    const Tensor& tensor = *feature.tensor;
    const std::vector<uint64_t>& keys = tensor.keys;
    uint64_t key = keys.empty() ? 0 : keys.back();
    const auto repeated = std::adjacent_find(keys.begin(), keys.end());
    if (key < tensor.size && repeated != keys.end()) key = *repeated;
    std::vector<uint64_t> figures{feature.values.count, keys.size(), key};
    figures.insert(figures.end(), tensor.shape.begin(), tensor.shape.end());
    return figures;
  }
  return {0, 0, 0};
}

}  // namespace recordgate
