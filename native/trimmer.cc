#include "trimmer.h"

#include "row_writer.h"

namespace recordgate {
namespace {

constexpr uint8_t kFirst = tag(1, kDelimited), kSecond = tag(2, kDelimited);

}  // namespace

Trimmer::Trimmer(const std::vector<std::string>& kept) {
  for (const std::string& name : kept) names_.label(name);
  kept_keys_ = names_.key_count();
}

Bytes Trimmer::trim(Bytes payload) {
  out_.clear();
  for (Reader reader(payload); !reader.done();) {
    uint8_t field_tag = reader.accept(kFirst) ? kFirst : reader.accept(kSecond) ? kSecond : 0;
    Bytes entries;
    if (!field_tag || !reader.delimited(entries) || !add_entries(entries, field_tag))
      return payload;
  }
  return out_;
}

bool Trimmer::add_entries(Bytes entries, uint8_t field_tag) {
  entries_.clear();
  for (Reader reader(entries); !reader.done();) {
    Bytes start = reader.rest(), entry, name, value;
    if (!reader.accept(kFirst) || !reader.delimited(entry)) return false;
    Reader parts(entry);
    bool is_plain = parts.accept(kFirst) && parts.delimited(name) && parts.accept(kSecond) &&
                    parts.delimited(value) && parts.done();
    if (!is_plain) return false;
    if (names_.key(name) < kept_keys_) entries_ += start.substr(0, start.size() - reader.left());
  }
  out_ += char(field_tag);
  append_varint(out_, entries_.size());
  out_ += entries_;
  return true;
}

}  // namespace recordgate
