#include "record.h"

namespace recordgate {

const char* name_of(Kind kind) {
  constexpr const char* names[] = {"", "BYTES", "FLOAT", "INT64"};
  return names[int(kind)];
}

const char* name_of(Type type) {
  constexpr const char* names[] = {"", "bytes", "float32", "float64", "int32", "int64", "uint64"};
  return names[int(type)];
}

bool is_utf8(Bytes text) {
  for (size_t i = 0; i < text.size();) {
    if (text.size() - i >= 8 && !(load<uint64_t>(&text[i]) & 0x8080808080808080)) {
      i += 8;
      continue;
    }
    uint32_t point = uint8_t(text[i++]);
    if (point < 0x80) continue;
    size_t more = point >= 0xf0 ? 3 : point >= 0xe0 ? 2 : 1;
    if (point < 0xc0 || point > 0xf7 || text.size() - i < more) return false;
    point &= 0x3fu >> more;
    for (size_t k = 0; k < more; ++k) {
      if ((text[i] & 0xc0) != 0x80) return false;
      point = point << 6 | (text[i++] & 0x3f);
    }
    constexpr uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    if (point < least[more] || point > 0x10ffff || (point >= 0xd800 && point < 0xe000))
      return false;
  }
  return true;
}

Key Names::look_up(Bytes name, bool list) {
  auto first_place = [&](Bytes text) { return XXH3_64bits(text.data(), text.size()); };
  size_t mask = table_.size() - 1, place = first_place(name) & mask;
  while (table_[place] != kNoKey && entries_[table_[place]].name != name)
    place = (place + 1) & mask;
  uint32_t number = table_[place];
  if (number == kNoKey) {
    if (!is_utf8(name)) return kNoKey;
    if (entries_.size() >= kMostNames || (bytes_ += name.size()) > kMostBytes) {
      throw Refusal(
          "a shard has more than 1,000,000 distinct feature names, or 256 MiB of them, "
          "which is the limit; its feature names may hold data");
    }
    number = table_[place] = uint32_t(entries_.size());
    entries_.push_back({text_.emplace_back(name), hash128(name), number + 1});
    if (entries_.size() * 4 > table_.size()) {
      table_.assign(table_.size() * 2, kNoKey);
      mask = table_.size() - 1;
      for (uint32_t i = 0; i < entries_.size(); ++i) {
        for (place = first_place(entries_[i].name) & mask; table_[place] != kNoKey;) {
          place = (place + 1) & mask;
        }
        table_[place] = i;
      }
    }
  }
  entries_[last_].next = number;
  return (last_ = number) * 2 + list;
}

Key Names::label(Bytes name, bool list) {
  Key found = key(name, list);
  if (found == kNoKey) throw std::invalid_argument("a feature name is not UTF-8");
  return found;
}

namespace {

WireType unpacked_type(Type type) {
  return type == Type::kFloat32 ? kFixed32 : type == Type::kFloat64 ? kFixed64 : kVarint;
}

void append_varints(Bytes packed, Type type, std::string& out) {
  size_t count = 0, at = out.size();
  count_varints(packed, count);
  out.resize(at + count * sizeof(int64_t));
  Reader reader(packed);
  for (uint64_t value; count-- && reader.varint(value); at += sizeof value) {
    if (type == Type::kInt32) value = uint64_t(int64_t(int32_t(value)));
    std::memcpy(&out[at], &value, sizeof value);
  }
}

}  // namespace

bool is_run(const Field& field, uint32_t number, Type type) {
  return field.number() == number &&
         (field.type() == kDelimited || field.type() == uint32_t(unpacked_type(type)));
}

bool count_values(Bytes message, uint32_t number, Type type, size_t& count) {
  return each_field(message, [&](const Field& field) {
    if (type == Type::kBytes) {
      count += field.number() == number && field.type() == kDelimited;
    } else if (is_run(field, number, type)) {
      if (kind_of(type) == Kind::kInt) return count_varints(field.body, count);
      size_t width = type == Type::kFloat32 ? 4 : 8;
      count += field.body.size() / width;
      return field.body.size() % width == 0;
    }
    return true;
  });
}

void append_numbers(Bytes message, uint32_t number, Type type, std::string& out) {
  each_field(message, [&](const Field& field) {
    if (!is_run(field, number, type)) return true;
    if (kind_of(type) == Kind::kInt) {
      append_varints(field.body, type, out);
    } else {
      out += field.body;
    }
    return true;
  });
}

Bytes number_bytes(const Values& values, std::string& scratch) {
  if (values.layout == Values::kArray) return values.data;
  if (values.layout == Values::kMessage) {
    scratch.clear();
    append_numbers(values.data, 1, values.type, scratch);
    return scratch;
  }
  size_t size = values.count * sizeof(int64_t);
  if (scratch.size() < size) scratch.resize(size);
  Reader reader(values.data);
  uint64_t value;
  for (size_t at = 0; reader.varint(value); at += sizeof value) {
    std::memcpy(&scratch[at], &value, sizeof value);
  }
  return Bytes(scratch.data(), size);
}

Tensor& Record::new_tensor() {
  if (tensors_used_ == tensors_.size()) tensors_.emplace_back();
  Tensor& tensor = tensors_[tensors_used_++];
  tensor.shape.clear();
  tensor.keys.clear();
  tensor.values.clear();
  return tensor;
}

Record::Spare& Record::new_spare() {
  if (spares_used_ == spares_.size()) spares_.emplace_back();
  Spare& spare = spares_[spares_used_++];
  spare.bytes.clear();
  return spare;
}

void Record::fill(const Table& table, uint64_t index) {
  payload = {};
  spares_used_ = 0;
  if (!renames.empty()) features.clear();
  table.fill(index, *this);
  if (!renames.empty()) apply_renames();
}

ParseError Record::parse(const Parser& parser, Bytes bytes) {
  payload = bytes;
  steps.clear();
  tensors_used_ = spares_used_ = 0;
  if (renames.empty()) return parser.parse(payload, *this);
  features.clear();  // They are no longer as they were stored.
  ParseError error = parser.parse(payload, *this);
  if (!error) apply_renames();
  return error;
}

void Record::rename(Bytes from, Bytes to) {
  for (bool list : {false, true})
    renames.push_back({names.label(from, list), names.label(to, list)});
  positions_.resize(names.key_count());
}

// All at once, so that two features can swap their names. If one would take the name of a feature
// that keeps it, none is renamed.
void Record::apply_renames() {
  renamed_.clear();
  for (Rename& rename : renames) {
    if (!find(rename.from)) continue;
    renamed_.emplace_back(&rename, positions_[rename.from]);
    features[positions_[rename.from]].key = kNoKey;
  }
  bool is_taken = false;
  for (auto [rename, position] : renamed_) is_taken |= find(rename->to) != nullptr;
  for (auto [rename, position] : renamed_) {
    Key key = features[position].key = is_taken ? rename->from : rename->to;
    positions_[key] = position;
    rename->was_used |= !is_taken;
  }
}

}  // namespace recordgate
