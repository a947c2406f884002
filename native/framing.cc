#include "framing.h"

#include <algorithm>

#include "crc32c.h"

namespace recordgate {
namespace {

constexpr size_t npos = Bytes::npos;
constexpr Bytes kMagic("\x0a\x23\xd7\xce", 4);
constexpr uint32_t kMostRecordIO = (1u << 29) - 1;

// A cut frame in which a later header turns up was half written; if none does, the file was cut.
constexpr char kCut[] = "cut-payload", kHalfWritten[] = "half-written";
constexpr char kCutHeader[] = "cut-header", kTooLarge[] = "too-large";

// The most room that a length field gets before its bytes arrive.
constexpr size_t kFirstRoom = 4 << 20;

bool is_tfrecord_header(Bytes data) {
  return data.size() >= 12 && masked_crc32c(data.substr(0, 8)) == load<uint32_t>(&data[8]);
}

bool is_recordio_header(Bytes data) { return data.substr(0, 4) == kMagic; }

class TFRecordFramer : public Framer {
 public:
  TFRecordFramer(const Parser& parser, uint64_t limit, Start start)
      : Framer(parser, limit, start) {}

 private:
  size_t header_size() const override { return 12; }

  size_t find_header(Bytes data, size_t stop) const override {
    for (size_t at = 0; at < stop && at + 12 <= data.size(); ++at) {
      // No real length reaches 2^40, and no header is all zeros. That spares most checksums.
      uint64_t length = load<uint64_t>(&data[at]);
      if (length >> 40 || (length | load<uint32_t>(&data[at + 8])) == 0) continue;
      if (is_tfrecord_header(data.substr(at))) return at;
    }
    return npos;
  }

  size_t step(Bytes data, bool last, Batch& batch) override {
    if (!is_tfrecord_header(data)) return damaged("bad-header");
    uint64_t length = load<uint64_t>(data.data());
    if (length > limit_) return damaged(kTooLarge, length);
    need_ = length + 16;
    if (data.size() < need_) return last ? damaged(kCut, length) : 0;
    Bytes payload = data.substr(12, length);
    if (masked_crc32c(payload) != load<uint32_t>(&data[12 + length])) {
      return damaged("bad-checksum", length, need_);
    }
    batch.frames.push_back({payload, index_++, offset_});
    return need_;
  }
};

class RecordIOFramer : public Framer {
 public:
  RecordIOFramer(const Parser& parser, uint64_t limit, Start start)
      : Framer(parser, limit, start) {}

 private:
  enum Flag { kWhole, kFirst, kMiddle, kLast };

  size_t header_size() const override { return 8; }

  size_t find_header(Bytes data, size_t stop) const override {
    Bytes window = data.substr(0, std::min(stop, data.size()) + 3);
    for (size_t at = window.find(kMagic); at != npos; at = window.find(kMagic, at + 1)) {
      if (data.size() - at >= 8 && load<uint32_t>(&data[at + 4]) >> 29 <= kLast) return at;
    }
    return npos;
  }

  size_t step(Bytes data, bool last, Batch& batch) override {
    uint32_t word = load<uint32_t>(&data[4]), flag = word >> 29, length = word & kMostRecordIO;
    if (!is_recordio_header(data)) return abandon(batch), damaged("bad-magic");
    if (flag > kLast) return abandon(batch), damaged("bad-flag", flag);
    if (length + (flag > kFirst ? joined_.size() : 0) > limit_) {
      return abandon(batch), damaged(kTooLarge, length);
    }
    size_t size = 8 + (size_t(length) + 3) / 4 * 4;
    need_ = size + 4;
    if (data.size() < need_ && !last) return 0;
    if (data.size() < size) return abandon(batch, true), damaged(kCut, length);
    // With no checksum, a half-written frame shows only by a header inside it and none after it.
    if (data.size() > size && !is_recordio_header(data.substr(size)) &&
        find_header(data.substr(1, size + 3), size - 1) != npos) {
      return abandon(batch), damaged(kHalfWritten, length, size);
    }
    take(Flag(flag), data.substr(8, length), size, batch);
    return size;
  }

  void take(Flag flag, Bytes payload, size_t size, Batch& batch) {
    if (flag <= kFirst) abandon(batch);
    if (flag == kWhole) {
      batch.frames.push_back({payload, index_++, offset_});
    } else if (flag == kFirst || !cuts_.empty()) {
      if (flag == kFirst) first_offset_ = offset_;
      joined_ += payload;
      cuts_.push_back(joined_.size());
      if (flag == kLast) join(batch);
    } else if (orphans_end_ != offset_) {  // A run of parts with no first one is one record.
      batch.damage.push_back({"orphan-part", index_++, offset_, uint64_t(flag), size});
      orphans_end_ = offset_ + size;
    } else {
      orphans_end_ += size;
    }
  }

  // dmlc cuts a payload at each aligned magic number and drops it; ml-io drops nothing. Nothing in
  // the file says which wrote it, so the join that parses is kept.
  void join(Batch& batch) {
    batch.damage.push_back({"multi-part", index_, first_offset_, cuts_.size(), 0});
    std::string restored;
    bool aligned = true;
    for (size_t i = 0, from = 0; i < cuts_.size(); from = cuts_[i++]) {
      if (i) restored += kMagic;
      aligned &= from % 4 == 0;
      restored.append(joined_, from, cuts_[i] - from);
    }
    bool dmlc = aligned && !record_.parse(parser_, restored);
    batch.frames.push_back(
        {batch.owned.emplace_back(std::move(dmlc ? restored : joined_)), index_++, first_offset_});
    joined_.clear();
    cuts_.clear();
  }

  // Gives up the record whose last part has not come. `same` if the frame in hand belongs to it.
  void abandon(Batch& batch, bool same = false, const char* why = "unfinished-parts") {
    if (cuts_.empty()) return;
    if (!same) batch.damage.push_back({why, index_++, first_offset_, 0, offset_ - first_offset_});
    joined_.clear();
    cuts_.clear();
  }

  void at_end(Batch& batch) override { abandon(batch, false, "cut-parts"); }

  std::string joined_;
  std::vector<size_t> cuts_;
  uint64_t first_offset_ = 0, orphans_end_ = UINT64_MAX;
  Names names_;
  Record record_{names_};
};

void append_tfrecord(Bytes payload, std::string& out) {
  uint64_t length = payload.size();
  uint32_t checks[] = {masked_crc32c(bytes_of(&length)), masked_crc32c(payload)};
  out.append(bytes_of(&length))
      .append(bytes_of(checks))
      .append(payload)
      .append(bytes_of(checks + 1));
}

void append_recordio(Bytes payload, std::string& out) {
  if (payload.size() > kMostRecordIO) throw Refusal("a RecordIO frame holds under 512 MiB");
  uint32_t length = uint32_t(payload.size());
  out.append(kMagic).append(bytes_of(&length)).append(payload).append(-length % 4, '\0');
}

template <class Made>
std::unique_ptr<Framer> make(const Parser& parser, uint64_t limit, Start start) {
  return std::make_unique<Made>(parser, limit, start);
}

// A checksum outweighs a magic number, so TFRecord is tried first.
constexpr Framing kFramings[] = {
    {"tfrecord", is_tfrecord_header, append_tfrecord, make<TFRecordFramer>},
    {"recordio", is_recordio_header, append_recordio, make<RecordIOFramer>},
};

}  // namespace

const Framing& framing_named(Bytes name) {
  for (const Framing& framing : kFramings) {
    if (name == framing.name) return framing;
  }
  throw std::invalid_argument("no framing is named " + std::string(name));
}

const Framing* sniff(Bytes head) {
  for (const Framing& framing : kFramings) {
    if (framing.is_header(head)) return &framing;
  }
  return nullptr;
}

void Batch::restrict(uint64_t first, uint64_t stop) {
  auto keep = [&](auto& items) {
    auto outside = [&](const auto& item) { return item.index < first || item.index >= stop; };
    items.erase(std::remove_if(items.begin(), items.end(), outside), items.end());
  };
  keep(frames);
  keep(damage);
}

size_t Framer::damaged(const char* why, uint64_t declared, uint64_t size) {
  open_ = Damage{why, index_++, offset_, declared, 0};
  searching_ = true;
  search_end_ = size ? offset_ + size : UINT64_MAX;
  // Bad frames nested in each other would be checked over and over. Past a budget, skip them whole.
  searched_ += size;
  return size && searched_ > 4 * offset_ + 2 * size + (64 << 20) ? size : 1;
}

size_t Framer::search(Bytes data, bool last, Batch& batch) {
  size_t stop = size_t(std::min<uint64_t>(search_end_ - offset_, data.size()));
  size_t used = find_header(data, stop);
  bool found = used != npos;
  if (!found) {
    size_t examined = last ? data.size() : data.size() - std::min(data.size(), header_size() - 1);
    used = std::min(stop, examined);
    if (!last && offset_ + used != search_end_) {
      need_ = 1 << 16;
      return used;
    }
  }
  searching_ = false;
  if (open_) {
    open_->extent = offset_ + used - open_->offset;
    if (found && open_->why == kCut) open_->why = kHalfWritten;
    if (!found && open_->why == kTooLarge && open_->extent < open_->declared) open_->why = kCut;
    batch.damage.push_back(*open_);
    open_.reset();
  }
  return used;
}

size_t Framer::scan(Bytes data, bool last, Batch& batch) {
  size_t size = data.size();
  while (true) {
    size_t used;
    bool waiting = false;
    if (searching_) {
      used = search(data, last, batch);
      waiting = searching_;
    } else if (data.size() >= header_size()) {
      used = step(data, last, batch);
      waiting = used == 0;
    } else {
      need_ = header_size();
      break;
    }
    data.remove_prefix(used);
    offset_ += used;
    if (waiting) break;
  }
  return size - data.size();
}

Batch Framer::feed(Bytes chunk) {
  Batch batch(parser_);
  size_t taken = 0;
  // Only a frame that straddles chunks is copied. Room for it grows with the bytes that arrive.
  while (!carry_.empty() && taken < chunk.size()) {
    size_t more = size_t(std::min<uint64_t>(need_ - carry_.size(), chunk.size() - taken));
    size_t size = carry_.size() + more;
    if (size > carry_.capacity()) {
      std::string grown;
      grown.reserve(size_t(std::min<uint64_t>(need_, std::max(2 * size, kFirstRoom))));
      carry_ = std::move(grown.append(carry_));
    }
    carry_.append(chunk.substr(taken, more));
    taken += more;
    if (size < need_) break;
    size_t frames = batch.frames.size();
    auto joined = batch.owned.insert(batch.owned.end(), std::move(carry_));
    Bytes rest = Bytes(*joined).substr(scan(*joined, false, batch));
    carry_.clear();
    if (rest.size() <= taken) {
      taken -= rest.size();
    } else {
      carry_ = rest;
    }
    if (batch.frames.size() == frames) batch.owned.erase(joined);
  }
  if (carry_.empty()) {
    chunk.remove_prefix(taken);
    Bytes rest = chunk.substr(scan(chunk, false, batch));
    if (!rest.empty()) carry_.reserve(size_t(std::min<uint64_t>(need_, kFirstRoom)));
    carry_ = rest;
  }
  return batch;
}

Batch Framer::finish() {
  Batch batch(parser_);
  Bytes data = batch.owned.emplace_back(std::move(carry_));
  carry_.clear();
  size_t left = data.size() - scan(data, true, batch);
  size_t reported = batch.damage.size();
  at_end(batch);
  if (left && batch.damage.size() == reported) {
    batch.damage.push_back({kCutHeader, index_++, offset_, 0, left});
  }
  return batch;
}

}  // namespace recordgate
