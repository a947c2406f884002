// tf.train.Example and SequenceExample.
//
// TensorFlow has two parsers: protobuf's, and the stricter one behind tf.io.parse_example. A
// payload is a record only if both read it, and alike.
//
//   Example          1: Features        2: FeatureLists (in a SequenceExample)
//   Features         1: entry { 1: name, 2: Feature }, repeated
//   FeatureLists     1: entry { 1: name, 2: { 1: Feature, repeated } }, repeated
//   Feature          one of 1: BytesList, 2: FloatList, 3: Int64List
//   each list        1: the values, packed or not
#include "parsers.h"

namespace recordgate {
namespace {

constexpr char kMalformed[] = "malformed";
constexpr char kOtherMessage[] = "other-message";
constexpr char kBadEntry[] = "bad-entry";
constexpr char kBadName[] = "bad-name";
constexpr char kBadList[] = "bad-list";
constexpr char kParsersDisagree[] = "parsers-disagree";
constexpr char kRepeatedKey[] = "repeated-key";

constexpr uint8_t kFirst = tag(1, kDelimited), kSecond = tag(2, kDelimited);

class ExampleParser {
 public:
  ExampleParser(bool is_row, Record& record) : is_row_(is_row), record_(record) {}

  ParseError parse(Bytes payload) {
    bool other_fields = false, has_lists = false;
    Reader reader(payload);
    Bytes first;
    if (!reader.accept(kFirst) || !reader.delimited(first)) reader = Reader(payload), first = {};
    if (ParseError error = parse_entries(refill(first), false)) return error;
    while (!reader.done()) {
      bool context = reader.accept(kFirst);
      if (context || reader.accept(kSecond)) {
        Bytes entries;
        if (!reader.delimited(entries)) return {kMalformed};
        if (ParseError error = parse_entries(entries, !context)) return error;
        has_lists |= !context && !entries.empty();
        continue;
      }
      Field field;
      if (!reader.field(field)) return {kMalformed};
      // A padded tag: protobuf reads the field, and parse_example skips it.
      bool padded = field.tag == kFirst || field.tag == kSecond;
      if (padded && !field.body.empty()) return {kParsersDisagree};
      other_fields = true;
    }
    if (other_fields && record_.features.empty()) return {kOtherMessage};
    if (odd_entries_ && has_lists) return {kBadEntry};  // parse_sequence_example takes none.
    if (doubtful_) {
      for (const Feature& feature : record_.features) {
        if (feature.error) return {feature.error, feature.key};
      }
    }
    return {};
  }

 private:
  Type type_of(uint32_t field_tag) const {
    switch (field_tag) {
      case tag(1, kDelimited): return Type::kBytes;
      case tag(2, kDelimited): return Type::kFloat32;
      case tag(3, kDelimited): return Type::kInt64;
      case tag(4, kDelimited): return is_row_ ? Type::kFloat64 : Type::kNone;
      case tag(5, kDelimited): return is_row_ ? Type::kUint64 : Type::kNone;
      default: return Type::kNone;
    }
  }

  // Most records name their features in the order of the one before. As far as this one does, and
  // with small entries, only the values are replaced. Returns the rest of the entries.
  Bytes refill(Bytes entries) {
    Feature *const begin = record_.features.data(), *const end = begin + record_.features.size();
    Feature* feature = begin;
    for (; feature != end && !is_list(feature->key); ++feature) {
      Bytes name;
      size_t size = read_small(entries, name, feature->values);
      if (!size || !same(name, record_.names.name(feature->key))) break;
      feature->tensor = nullptr, feature->form = nullptr, feature->error = nullptr;
      entries.remove_prefix(size);
    }
    if (feature != begin) record_.names.set_last(feature[-1].key);
    record_.keep_features(size_t(feature - begin));
    return entries;
  }

  ParseError parse_entries(Bytes entries, bool lists) {
    for (Reader reader(entries); !reader.done();) {
      Bytes entry, name, value;
      if (size_t size = lists ? 0 : parse_small(reader.rest())) {
        reader.take(size, entry);
        continue;
      }
      if (!reader.accept(kFirst) || !reader.delimited(entry)) return {kOtherMessage};
      Reader parts(entry);
      bool whole = parts.accept(kFirst) && parts.delimited(name) && parts.accept(kSecond) &&
                   parts.delimited(value) && parts.done();
      if (!whole && !parse_odd_entry(entry, name, value)) return {kBadEntry};
      Key key = record_.names.key(name, lists);
      if (key == kNoKey) return {kBadName};
      if (value.empty() && !lists) {
        put_without_kind(key);
        continue;
      }
      Feature& feature = record_.put(key);
      if (lists) {
        if (const char* why = parse_steps(value, feature)) return {why, key};
      } else if (!parse_plain(value, feature.values) && !parse_with_form(value, feature)) {
        feature.error = parse_unusual(value, feature.values);
        if (feature.error == kBadList) return {kBadList, key};
        doubtful_ = true;
      }
    }
    return {};
  }

  // FixedLenFeature passes over a copy with no kind, and reads the copy before it.
  [[gnu::noinline]] void put_without_kind(Key key) {
    const Feature* earlier = record_.find(key);
    bool hides_a_copy = earlier && (earlier->values.type != Type::kNone || earlier->error);
    record_.put(key).error = hides_a_copy ? kRepeatedKey : nullptr;
    doubtful_ |= hides_a_copy;
  }

  // A shortcut for most of a tabular record: a plain entry of under 128 bytes, with one string or
  // one packed run. Every length is then one byte and follows from the first two, so six bytes are
  // checked at once. Returns the entry's size, or 0 to leave it to the general code.
  //
  //   0a size 0a n NAME 12 v kind v-2 0a v-4 VALUES
  [[gnu::always_inline]] size_t read_small(Bytes data, Bytes& name, Values& values) const {
    if (data.size() < 10) return 0;
    uint32_t head = load<uint32_t>(data.data());
    size_t size = uint8_t(data[1]) + 2u, name_size = uint8_t(data[3]);
    if ((head & 0x00ff80ff) != 0x000a000a || size < name_size + 10) return 0;
    if (data.size() < size) return 0;
    const char* middle = data.data() + 4 + name_size;
    // Both words are read backward from their ends, so neither reaches past the entry.
    uint64_t length = size - name_size - 10, word = load<uint64_t>(middle - 2) >> 16;
    if ((word & 0xffffff00ffff) != 0x000a02000412 + length * 0x010001000100) return 0;
    uint8_t kind = uint8_t(word >> 16);
    values.layout = Values::kArray;
    if (kind == tag(1, kDelimited)) {
      values.type = Type::kBytes, values.count = 1;
    } else if (kind == tag(2, kDelimited) && length % 4 == 0) {
      values.type = Type::kFloat32, values.count = length / 4;
    } else if (kind == tag(3, kDelimited) && length - 1 < 8 && uint8_t(data[size - 1]) < 0x80) {
      // Each varint ends with a byte whose top bit is clear. The product adds those up.
      uint64_t ends = ~load<uint64_t>(data.data() + size - 8) >> 7 & 0x0101010101010101;
      values.type = Type::kInt64, values.layout = Values::kVarints;
      values.count = size_t((ends >> (64 - 8 * length)) * 0x0101010101010101 >> 56);
    } else if (kind == tag(4, kDelimited) && length % 8 == 0 && is_row_) {
      values.type = Type::kFloat64, values.count = length / 8;
    } else {
      return 0;
    }
    name = Bytes(data.data() + 4, name_size), values.data = Bytes(middle + 6, length);
    return size;
  }

  size_t parse_small(Bytes data) {
    Bytes name;
    Values values;
    size_t size = read_small(data, name, values);
    Key key = size ? record_.names.key(name) : kNoKey;
    if (key == kNoKey) return 0;
    Values& stored = record_.put(key).values;
    stored.type = values.type, stored.layout = values.layout;
    stored.count = values.count, stored.data = values.data;
    return size;
  }

  // parse_example reads any two fields: so a value before its name, or a name that another
  // replaces.
  bool parse_odd_entry(Bytes entry, Bytes& name, Bytes& value) {
    odd_entries_ = true;
    Reader parts(entry);
    value = {};
    bool first = parts.accept(kSecond)
                     ? parts.delimited(value)
                     : parts.accept(kFirst) && parts.delimited(name) && is_utf8(name);
    return first && parts.accept(kFirst) && parts.delimited(name) && parts.done();
  }

  const char* parse_steps(Bytes list, Feature& feature) {
    feature.first_step = uint32_t(record_.steps.size());
    for (Reader reader(list); !reader.done(); ++feature.steps) {
      Bytes step;
      if (!reader.accept(kFirst) || !reader.delimited(step)) return kBadList;
      Values& values = record_.steps.emplace_back();
      if (parse_plain(step, values)) continue;
      return parse_unusual(step, values) == kBadList ? kBadList : kParsersDisagree;
    }
    return nullptr;
  }

  // What serializers write: nothing, or one list and nothing else.
  bool parse_plain(Bytes feature, Values& values) const {
    if (feature.empty()) return true;
    Reader reader(feature.substr(1));
    Bytes list;
    values.type = type_of(uint8_t(feature[0]));
    if (values.type == Type::kNone || !reader.delimited(list) || !reader.done()) return false;
    Reader items(list);
    return parse_run(list, items, values) && items.done();
  }

  // In a row, a Form may follow the list.
  [[gnu::noinline]] bool parse_with_form(Bytes stored, Feature& feature) {
    Reader reader(stored.substr(1));
    Bytes list, form;
    if (!is_row_ || !reader.delimited(list)) return false;
    Values& values = feature.values = {};
    Form& made = record_.new_spare().form;
    bool is_read = parse_plain(stored.substr(0, stored.size() - reader.left()), values) &&
                   reader.accept(tag(6, kDelimited)) && reader.delimited(form) && reader.done() &&
                   made.read(form, values.count) &&
                   (!made.is_time() || values.type == Type::kInt64) &&
                   (made.meaning != Form::kDecimal || values.type == Type::kInt64 ||
                    values.type == Type::kFloat64);
    if (is_read) feature.form = &made;
    return is_read;
  }

  // Reads from `items` what parse_example reads of a list: its strings, its first packed run, or
  // its unpacked numbers.
  static bool parse_run(Bytes list, Reader& items, Values& values) {
    values.count = 0;
    if (items.done()) return true;
    if (values.type == Type::kBytes) {
      for (; !items.done(); ++values.count) {
        if (!items.accept(kFirst) || !items.delimited(values.data)) return false;
      }
      if (values.count == 1) return true;
    } else if (items.accept(kFirst)) {
      if (!items.delimited(values.data)) return false;
      if (values.type >= Type::kInt64) {
        values.layout = Values::kVarints;
        return count_varints(values.data, values.count);
      }
      size_t shift = values.type == Type::kFloat32 ? 2 : 3;
      values.count = values.data.size() >> shift;
      return values.count << shift == values.data.size();
    } else {
      bool integers = values.type >= Type::kInt64;
      Bytes item;
      for (uint64_t number; !items.done(); ++values.count) {
        bool read = integers ? items.accept(tag(1, kVarint)) && items.varint(number)
                             : items.accept(tag(1, kFixed32)) && items.take(4, item);
        if (!read || values.type == Type::kFloat64) return false;
      }
    }
    values.layout = Values::kMessage;
    values.data = list;
    return true;
  }

  // parse_example reads the first run of the first list, and protobuf reads everything. They
  // agree if the rest adds no values and changes no kind.
  const char* parse_unusual(Bytes feature, Values& values) const {
    values = {};
    Type first = type_of(uint8_t(feature[0]));
    bool one_kind = true;
    size_t count = 0;
    bool valid = each_field(feature, [&](const Field& field) {
      Type type = type_of(field.tag);
      if (type == Type::kNone) return true;
      one_kind &= type == first;
      return count_values(field.body, 1, type, count);
    });
    if (!valid) return kBadList;
    Bytes list;
    if (first == Type::kNone || !Reader(feature.substr(1)).delimited(list)) return kParsersDisagree;
    values.type = first;
    Reader items(list);
    bool alike = parse_run(list, items, values) && one_kind && values.count == count;
    return alike ? nullptr : kParsersDisagree;
  }

  bool is_row_;
  Record& record_;
  bool odd_entries_ = false, doubtful_ = false;
};

}  // namespace

ParseError parse_example(Bytes payload, Record& record) {
  return ExampleParser(/*is_row=*/false, record).parse(payload);
}

ParseError parse_row(Bytes payload, Record& record) {
  if (!payload.empty() && payload[0] == 0) {  // See row_writer.h.
    record.keep_features(0);
    return {"explained"};
  }
  return ExampleParser(/*is_row=*/true, record).parse(payload);
}

}  // namespace recordgate
