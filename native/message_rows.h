// Turns protobuf messages of any type into rows, as protobuf's own parsers would read them.
//
// A field is a feature, named by its path. The values of repeated messages are joined, and its Form
// has how many each message holds. Those of a map are in the order of its keys.
#pragma once

#include <map>

#include "row_writer.h"

namespace recordgate {

struct FieldType {
  // As FieldDescriptorProto.Type numbers them.
  enum Of : int {
    kDouble = 1,
    kFloat,
    kInt64,
    kUint64,
    kInt32,
    kFixed64,
    kFixed32,
    kBool,
    kString,
    kGroup,
    kMessage,
    kBytes,
    kUint32,
    kEnum,
    kSfixed32,
    kSfixed64,
    kSint32,
    kSint64,
  };
  std::string name;
  uint32_t number;
  Of of;
  bool repeated;
  bool implicit;   // When it is not stored, it has its default.
  bool is_text;    // It must be UTF-8.
  int oneof;       // -1 if it is in none.
  size_t message;  // Which type, if it is a message.
};

struct MessageType {
  std::string name;
  bool is_map_entry;
  std::vector<FieldType> fields;  // By number.
};

class MessageRows {
 public:
  static constexpr int kMostDepth = 100;  // Protobuf's own limit.
  static constexpr size_t kMostPaths = 100000;

  // The records are of the first type.
  MessageRows(std::vector<MessageType> types, uint64_t limit);

  Batch convert(const Batch& batch);

  // The features that stand for fields with no descriptor, each with its record's position.
  std::vector<std::pair<size_t, std::string>> unknown;

 private:
  // A path of fields. They are made as they are met, since a type can hold itself.
  struct Node {
    std::string path;
    Type type = Type::kNone;
    std::vector<Node*> children = {};          // As the fields of its message.
    std::map<uint32_t, Node*> strangers = {};  // By field number.
    std::string body = {};                     // Its values in this record.
    bool is_held = false;
    Node* empties = nullptr;      // The positions of its messages that hold nothing.
    const Node* owner = nullptr;  // The nearest repeated message that it is in.
    bool is_repeated = false;
    bool is_certain = false;             // Each message of `owner` has just one of it.
    std::vector<uint32_t> lengths = {};  // Its values or messages in each message of `owner`.
    size_t total = 0;                    // Their sum.
  };
  // One appearance of a field in a message.
  struct Stored {
    size_t field;
    Field wire;
  };

  Node* new_node(const Node& parent, Bytes name, Type type);
  std::string& hold(Node& node);
  void count(Node& node, size_t items);
  void write(const Node& node, RowWriter& writer);
  void append_lengths(const Node& node, Form& form);
  bool fail(const Node& node, Bytes cause);
  bool gather(const MessageType& type, Node& node, Bytes message);
  bool drop_replaced(const MessageType& type, Node& node, size_t first, int depth);
  bool walk(const MessageType& type, Node& node, Bytes message, int depth);
  bool add_field(const FieldType& field, Node& node, size_t first, size_t stop, int depth);
  bool add_message(const FieldType& field, Node& node, Bytes message, size_t position, int depth);
  bool add_map(const MessageType& entry, Node& node, size_t first, size_t stop, int depth);
  bool add_values(const FieldType& field, Node& node, Field wire);
  Node& child(const MessageType& type, Node& node, size_t field);

  std::vector<MessageType> types_;
  uint64_t limit_;
  std::deque<Node> nodes_;
  std::vector<Node*> held_, counted_;
  std::vector<Stored> stored_;  // Of every message that is open.
  std::string reason_, lengths_;
  size_t position_ = 0, size_ = 0;
  size_t holds_ = 0;  // The calls of `hold`.
  size_t items_ = 0;  // The values and repeated messages so far.
  int replaced_ = 0;  // Above 0, values are checked and not kept: a later field replaces them.
  std::string discarded_;
};

// Each payload as the one value of a feature.
Batch to_opaque_rows(const Batch& batch, Bytes name);

}  // namespace recordgate
