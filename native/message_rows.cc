#include "message_rows.h"

#include <utility>

namespace recordgate {
namespace {

using Of = FieldType::Of;

constexpr char kTooLarge[] = "is past the limit on its size (see --max-record-bytes)";

uint32_t wire_type_of(Of of) {
  switch (of) {
    case Of::kDouble:
    case Of::kFixed64:
    case Of::kSfixed64: return kFixed64;
    case Of::kFloat:
    case Of::kFixed32:
    case Of::kSfixed32: return kFixed32;
    case Of::kString:
    case Of::kBytes:
    case Of::kMessage: return kDelimited;
    default: return kVarint;
  }
}

Type type_of(Of of) {
  if (of == Of::kDouble || of == Of::kFloat)
    return of == Of::kDouble ? Type::kFloat64 : Type::kFloat32;
  if (of == Of::kUint64 || of == Of::kFixed64) return Type::kUint64;
  return wire_type_of(of) == kDelimited ? Type::kBytes : Type::kInt64;
}

// Reads one integer, as the bits of an int64.
bool read_integer(Of of, Reader& reader, uint64_t& value) {
  uint32_t wire = wire_type_of(of);
  Bytes bytes;
  if (wire == kVarint ? !reader.varint(value) : !reader.take(wire == kFixed32 ? 4 : 8, bytes))
    return false;
  if (wire != kVarint)
    value = wire == kFixed32 ? load<uint32_t>(bytes.data()) : load<uint64_t>(bytes.data());
  if (of == Of::kUint32 || of == Of::kSint32) value = uint32_t(value);
  if (of == Of::kSint32 || of == Of::kSint64) value = value >> 1 ^ -(value & 1);
  if (of == Of::kInt32 || of == Of::kEnum || of == Of::kSfixed32)
    value = uint64_t(int64_t(int32_t(value)));
  if (of == Of::kBool) value = value != 0;
  return true;
}

// What an implicit field holds when it is not stored.
Field default_of(const FieldType& field) {
  static constexpr char zeros[8] = {};
  uint32_t wire = wire_type_of(field.of);
  return {wire, Bytes(zeros, wire == kVarint    ? 1
                             : wire == kFixed32 ? 4
                             : wire == kFixed64 ? 8
                                                : 0)};
}

}  // namespace

MessageRows::MessageRows(std::vector<MessageType> types, uint64_t limit)
    : types_(std::move(types)), limit_(limit), nodes_(1) {
  bool is_sound = !types_.empty();
  for (const MessageType& type : types_) {
    is_sound &= !type.is_map_entry || type.fields.size() == 2;
    for (const FieldType& field : type.fields) is_sound &= field.message < types_.size();
  }
  if (!is_sound) throw std::invalid_argument("the message types do not fit together");
}

Batch MessageRows::convert(const Batch& batch) {
  size_t expected = 0;
  for (const Frame& frame : batch.frames) expected += 2 * frame.payload.size();
  RowWriter writer(limit_, std::min<size_t>(expected, 4 << 20));
  unknown.clear();
  for (position_ = 0; position_ < batch.frames.size(); ++position_) {
    const Frame& frame = batch.frames[position_];
    size_t known = unknown.size();
    stored_.clear();
    reason_.clear();
    size_ = 0, replaced_ = 0;
    writer.start(frame.index, frame.offset);
    if (!walk(types_[0], nodes_[0], frame.payload, 0)) unknown.resize(known);
    for (Node* node : held_) {
      if (reason_.empty()) write(*node, writer);
      node->body.clear();
      node->is_held = false;
    }
    for (Node* node : counted_) node->lengths.clear(), node->total = 0;
    held_.clear(), counted_.clear();
    writer.end(reason_);
  }
  return writer.finish();
}

void MessageRows::write(const Node& node, RowWriter& writer) {
  Form form;
  const Node* innermost = node.is_certain ? node.owner : &node;
  if (innermost && innermost->owner) {
    lengths_.clear();
    append_lengths(*innermost, form);
    form.lengths = lengths_;
    if ((size_ += lengths_.size()) > limit_) fail(nodes_[0], kTooLarge);
  }
  const Values::Layout layout = node.type == Type::kBytes          ? Values::kMessage
                                : kind_of(node.type) == Kind::kInt ? Values::kVarints
                                                                   : Values::kArray;
  writer.add(node.path, {node.type, layout, 0, node.body}, form.depth ? &form : nullptr);
}

// The levels of the repeated messages around the node, and then its own.
void MessageRows::append_lengths(const Node& node, Form& form) {
  if (node.owner) append_lengths(*node.owner, form);
  ++form.depth;
  for (uint32_t length : node.lengths) append_varint(lengths_, length);
  lengths_.append((node.owner ? node.owner->total : 1) - node.lengths.size(), '\0');
}

// Adds values or messages to those that the node has in the open message of its owner.
void MessageRows::count(Node& node, size_t items) {
  if (replaced_) return;
  items_ += items;
  if (node.is_certain) return;
  if (node.lengths.empty()) counted_.push_back(&node);
  const size_t messages = node.owner ? node.owner->total : 1;
  size_ += messages - node.lengths.size();
  node.lengths.resize(messages);
  node.lengths.back() += uint32_t(items);
  node.total += items;
}

MessageRows::Node* MessageRows::new_node(const Node& parent, Bytes name, Type type) {
  if (nodes_.size() > kMostPaths)
    throw Refusal("the messages of a shard have more than 100,000 paths of fields, the limit");
  std::string path = parent.path.empty() ? "" : parent.path + "/";
  Node& node = nodes_.emplace_back(Node{path.append(name), type});
  node.owner = parent.is_repeated ? &parent : parent.owner;
  return &node;
}

MessageRows::Node& MessageRows::child(const MessageType& type, Node& node, size_t field) {
  node.children.resize(type.fields.size());
  Node*& found = node.children[field];
  if (found) return *found;
  const FieldType& of = type.fields[field];
  found = new_node(node, of.name, type_of(of.of));
  found->is_repeated = of.repeated;
  found->is_certain = of.implicit && !of.repeated && (node.is_repeated || node.is_certain);
  return *found;
}

std::string& MessageRows::hold(Node& node) {
  ++holds_;
  if (replaced_) return discarded_.erase();
  if (!std::exchange(node.is_held, true)) held_.push_back(&node);
  return node.body;
}

bool MessageRows::fail(const Node& node, Bytes cause) {
  reason_ = "not a " + types_[0].name + ": " + (node.path.empty() ? "the payload" : node.path);
  reason_.append(" ").append(cause);
  return false;
}

// Adds the message's known fields to `stored_`, and keeps the others as they are.
bool MessageRows::gather(const MessageType& type, Node& node, Bytes message) {
  const std::vector<FieldType>& fields = type.fields;
  Field wire;
  size_t at = 0;
  for (Reader reader(message); !reader.done();) {
    if (!reader.field(wire)) return fail(node, "is malformed");
    uint32_t number = wire.number();
    if (at + 1 < fields.size() && fields[at + 1].number == number) ++at;
    if (at >= fields.size() || fields[at].number != number) {
      auto is_before = [](const FieldType& field, uint32_t n) { return field.number < n; };
      at = size_t(std::lower_bound(fields.begin(), fields.end(), number, is_before) -
                  fields.begin());
    }
    if (at < fields.size() && fields[at].number == number) {
      bool is_packed = fields[at].repeated && wire.type() == kDelimited;
      if (wire.type() != wire_type_of(fields[at].of) && !is_packed)
        return fail(child(type, node, at), "is stored as another type");
      stored_.push_back({at, wire});
      continue;
    }
    Node*& stranger = node.strangers[number];
    if (!stranger) stranger = new_node(node, "#" + std::to_string(number), Type::kBytes);
    if (!stranger->is_held && !replaced_) unknown.emplace_back(position_, stranger->path);
    append_string(hold(*stranger), wire.body);
    count(*stranger, 1);
  }
  return true;
}

// Of the members of a oneof, the last one stored replaces whatever came before another.
bool MessageRows::drop_replaced(const MessageType& type, Node& node, size_t first, int depth) {
  std::map<int, size_t> members;  // By oneof. SIZE_MAX once another member has been passed.
  size_t kept = stored_.size();
  for (size_t i = stored_.size(); i-- > first;) {
    Stored item = stored_[i];
    const FieldType& field = type.fields[item.field];
    if (field.oneof >= 0 &&
        members.try_emplace(field.oneof, item.field).first->second != item.field) {
      members[field.oneof] = SIZE_MAX;
      ++replaced_;
      if (!add_field(field, child(type, node, item.field), i, i + 1, depth)) return false;
      --replaced_;
    } else {
      stored_[--kept] = item;
    }
  }
  stored_.erase(stored_.begin() + ptrdiff_t(first), stored_.begin() + ptrdiff_t(kept));
  return true;
}

bool MessageRows::walk(const MessageType& type, Node& node, Bytes message, int depth) {
  if (depth > kMostDepth)
    return fail(nodes_[0], "is nested more than 100 deep, which is the limit");
  // Defaults take room that the payload does not.
  if ((size_ += type.fields.size()) > limit_) return fail(nodes_[0], kTooLarge);
  size_t first = stored_.size();
  if (!gather(type, node, message)) return false;
  if (depth == 0 && stored_.empty() && !message.empty())
    return fail(node, "has none of its fields, so it is some other message type");
  auto begin = [&] { return stored_.begin() + ptrdiff_t(first); };
  auto is_member = [&](const Stored& item) { return type.fields[item.field].oneof >= 0; };
  if (std::count_if(begin(), stored_.end(), is_member) > 1 &&
      !drop_replaced(type, node, first, depth))
    return false;
  auto by_field = [](const Stored& a, const Stored& b) { return a.field < b.field; };
  if (!std::is_sorted(begin(), stored_.end(), by_field))
    std::stable_sort(begin(), stored_.end(), by_field);
  for (size_t field = 0, at = first, end = stored_.size(); field < type.fields.size(); ++field) {
    const FieldType& of = type.fields[field];
    size_t start = at;
    while (at < end && stored_[at].field == field) ++at;
    if (start == at && !of.implicit && (of.of == Of::kMessage || !of.repeated)) continue;
    if (!add_field(of, child(type, node, field), start, at, depth)) return false;
  }
  stored_.resize(first);
  return true;
}

// The field's appearances are from `first` up to `stop` in `stored_`.
bool MessageRows::add_field(const FieldType& field, Node& node, size_t first, size_t stop,
                            int depth) {
  if (field.of != Of::kMessage) {
    hold(node);
    if (first == stop && !field.repeated) return add_values(field, node, default_of(field));
    for (size_t i = first; i < stop; ++i) {
      bool is_replaced = !field.repeated && i + 1 < stop;
      replaced_ += is_replaced;
      if (!add_values(field, node, stored_[i].wire)) return false;
      replaced_ -= is_replaced;
    }
    return true;
  }
  const MessageType& type = types_[field.message];
  if (first == stop) return walk(type, node, {}, depth + 1);  // A map's value.
  if (type.is_map_entry && stop - first > 1) return add_map(type, node, first, stop, depth);
  if (!field.repeated && stop - first > 1) {  // They merge, as if they were one.
    std::string merged;
    for (size_t i = first; i < stop; ++i) {
      Bytes part = stored_[i].wire.body;
      if (!each_field(part, [](const Field&) { return true; })) return fail(node, "is malformed");
      merged += part;
    }
    return add_message(field, node, merged, 0, depth);
  }
  for (size_t i = first; i < stop; ++i) {
    if (!add_message(field, node, stored_[i].wire.body, i - first, depth)) return false;
  }
  return true;
}

// One that gives no feature would otherwise be the same as none.
bool MessageRows::add_message(const FieldType& field, Node& node, Bytes message, size_t position,
                              int depth) {
  if (field.repeated) count(node, 1);
  // Inside a repeated message, an unset message and one with only empty lists have equal lengths.
  const size_t& signs = node.owner && !field.repeated ? items_ : holds_;
  const size_t before = signs;
  if (!walk(types_[field.message], node, message, depth + 1)) return false;
  if (signs == before && !field.implicit) {
    if (!node.empties) node.empties = new_node(node, "__empty__", Type::kInt64);
    append_varint(hold(*node.empties), position);
    count(*node.empties, 1);
  }
  return true;
}

// A writer may put the entries in any order, and the last of two equal keys wins.
bool MessageRows::add_map(const MessageType& entry, Node& node, size_t first, size_t stop,
                          int depth) {
  const FieldType& key_type = entry.fields[0];
  std::vector<std::tuple<Bytes, int64_t, size_t>> keys;
  for (size_t i = first; i < stop; ++i) {
    auto& [text, number, position] = keys.emplace_back(Bytes(), 0, i);
    Field wire;
    for (Reader reader(stored_[i].wire.body); reader.field(wire);) {
      if (wire.number() != key_type.number) continue;
      Reader value(wire.body);
      uint64_t bits = 0;
      if (key_type.of == Of::kString) text = wire.body;
      if (key_type.of != Of::kString && read_integer(key_type.of, value, bits))
        number = int64_t(bits);
    }
  }
  std::sort(keys.begin(), keys.end());
  for (size_t i = 0; i < keys.size(); ++i) {
    auto [text, number, position] = keys[i];
    bool is_replaced = i + 1 < keys.size() && std::get<0>(keys[i + 1]) == text &&
                       std::get<1>(keys[i + 1]) == number;
    replaced_ += is_replaced;
    count(node, 1);
    if (!walk(entry, node, stored_[position].wire.body, depth + 1)) return false;
    replaced_ -= is_replaced;
  }
  return true;
}

bool MessageRows::add_values(const FieldType& field, Node& node, Field wire) {
  std::string& body = hold(node);
  size_t items = 1;
  if (node.type == Type::kBytes) {
    if (field.is_text && !is_utf8(wire.body)) return fail(node, "is a string that is not UTF-8");
    append_string(body, wire.body);
  } else if (kind_of(node.type) == Kind::kInt) {
    uint64_t value;
    items = 0;
    for (Reader reader(wire.body); !reader.done(); append_varint(body, value), ++items) {
      if (!read_integer(field.of, reader, value)) return fail(node, "is malformed");
    }
  } else {
    const size_t width = node.type == Type::kFloat32 ? 4 : 8;
    if (wire.body.size() % width) return fail(node, "is malformed");
    body += wire.body;
    items = wire.body.size() / width;
  }
  count(node, items);
  return true;
}

Batch to_opaque_rows(const Batch& batch, Bytes name) {
  size_t expected = 0;
  for (const Frame& frame : batch.frames) expected += frame.payload.size() + name.size() + 32;
  RowWriter writer(UINT64_MAX, expected);
  for (const Frame& frame : batch.frames) {
    writer.start(frame.index, frame.offset);
    writer.add(name, Type::kBytes, frame.payload);
    writer.end();
  }
  return writer.finish();
}

}  // namespace recordgate
