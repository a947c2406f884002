// Counts by a 64-bit key, and the saving of such state for another process.
#pragma once

#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "wire.h"

namespace recordgate {

// Reads a table in order, which is far quicker than missing the cache at each random place.
template <class T>
void warm(const std::vector<T>& table) {
  const char* const data = reinterpret_cast<const char*>(table.data());
  for (size_t at = 0; at < table.size() * sizeof(T); at += 64) __builtin_prefetch(data + at, 1, 2);
}

// An open-addressed table that starts small, since a dataset may have thousands of features.
class Counts {
 public:
  size_t size() const { return size_; }

  // Whether the key is new. `count` must not be 0.
  bool add(uint64_t key, uint64_t count) {
    Slot& slot = slots_[position(key)];
    if (slot.count) return slot.count += count, false;
    slot = {key, count};
    if (2 * ++size_ > slots_.size()) grow();
    return true;
  }
  // Adds 1 if the key is in one of its first two slots, and says so. It takes no branch.
  bool increment_if_near(uint64_t key) {
    const size_t at = home(key);
    Slot &first = slots_[at], &second = slots_[(at + 1) & (slots_.size() - 1)];
    const bool in_first = (first.key == key) & (first.count != 0);
    const bool in_second = (second.key == key) & (second.count != 0);
    first.count += in_first, second.count += in_second;
    return in_first | in_second;
  }
  uint64_t operator[](uint64_t key) const { return slots_[position(key)].count; }

  template <class Visit>
  void each(Visit&& visit) const {
    for (const Slot& slot : slots_) {
      if (slot.count) visit(slot.key, slot.count);
    }
  }
  void warm() const { recordgate::warm(slots_); }
  void clear() { slots_.assign(slots_.size(), {}), size_ = 0; }
  // Empties it, and leaves just enough room for so many keys.
  void clear_for(size_t keys) {
    shift_ = __builtin_clzll(2 * keys | 1);
    slots_.assign(size_t(1) << (64 - shift_), {}), size_ = 0;
  }

  template <class Archive>
  void fields(Archive& archive) {
    archive(slots_, size_, shift_);
  }

 private:
  struct Slot {
    uint64_t key = 0, count = 0;
  };

  size_t home(uint64_t key) const {
    return size_t(key * 0x9e3779b97f4a7c15 + (key >> 32) * 0xbf58476d1ce4e5b9) >> shift_;
  }
  size_t position(uint64_t key) const {
    size_t at = home(key);
    while (slots_[at].key != key && slots_[at].count) at = (at + 1) & (slots_.size() - 1);
    return at;
  }
  [[gnu::noinline]] void grow() {
    std::vector<Slot> old(2 * slots_.size());
    old.swap(slots_);
    --shift_;
    for (const Slot& slot : old) {
      if (slot.count) slots_[position(slot.key)] = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(2);
  size_t size_ = 0;
  int shift_ = 63;
};

// Saves to, or loads from, bytes that only this build reads. A class lists its state in `fields`.
class Archive {
 public:
  Archive() = default;
  explicit Archive(Bytes saved) : loading_(true), reader_(saved) {}

  template <class... Items>
  void operator()(Items&... items) {
    (visit(items), ...);
  }

  std::string saved;

 private:
  void raw(void* data, size_t size) {
    if (!size) return;
    if (!loading_) return void(saved.append(static_cast<const char*>(data), size));
    Bytes part;
    if (!reader_.take(size, part)) throw std::invalid_argument("saved statistics are cut short");
    std::memcpy(data, part.data(), size);
  }
  template <class T>
  void visit(T& item) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      raw(&item, sizeof item);
    } else {
      item.fields(*this);
    }
  }
  template <class T>
  void visit(std::vector<T>& items) {
    size_t size = items.size();
    visit(size);
    items.resize(size);
    if constexpr (std::is_trivially_copyable_v<T>) return raw(items.data(), size * sizeof(T));
    for (T& item : items) visit(item);
  }
  void visit(std::string& text) {
    size_t size = text.size();
    visit(size);
    text.resize(size);
    raw(text.data(), size);
  }
  template <class T>
  void visit(std::unique_ptr<T>& item) {
    bool is_set = bool(item);
    visit(is_set);
    if (is_set && loading_) item = std::make_unique<T>();
    if (is_set) visit(*item);
  }
  template <class K, class V>
  void visit(std::map<K, V>& items) {
    size_t size = items.size();
    visit(size);
    if (!loading_) {
      for (auto& [key, value] : items) visit(const_cast<K&>(key)), visit(value);
    }
    for (K key; loading_ && size--;) visit(key), visit(items[key]);
  }

  bool loading_ = false;
  Reader reader_{Bytes()};
};

}  // namespace recordgate
