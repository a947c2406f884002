// Findings as they are made: an exact count, and the first few places. Python puts them into words.
#pragma once

#include <cmath>
#include <cstdio>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>
#include <variant>

#include "framing.h"
#include "record.h"

namespace recordgate {

constexpr size_t kMostSamples = 10, kMostFindings = 100000;

struct TooManyFindings : std::exception {};

enum class Code : uint8_t {
  kUnparsable,
  kBadTensor,
  kEmptyRecord,
  kMissing,
  kUnexpected,
  kWrongKind,
  kWrongLength,
  kNonFinite,
  kOutOfRange,
  kNotAllowed,
  kLengthMismatch,
  kWrongShape,
  kOnlyInControl,
  kOnlyInCandidate,
  kRemoved,
  kAdded,
  kKindDiffers,
  kShapeDiffers,
  kValuesDiffer,
};
const char* name_of(Code code);

// Reaches Python as bytes, where a std::string reaches it as text.
struct Blob {
  std::string data;
};
using Arg =
    std::variant<int64_t, uint64_t, float, double, std::string, Blob, std::vector<uint64_t>>;

// Enough of a value for a message to quote.
inline Blob excerpt(Bytes value, size_t most = 256) {
  if (value.size() <= most) return {std::string(value)};
  return {std::string(value.substr(0, most / 2))
              .append("...")
              .append(value.substr(value.size() - most / 2))};
}

// `why` is a key of the table in report/wording.py, and `args` are that entry's arguments.
struct Detail {
  const char* why = "";
  std::vector<Arg> args = {};
  int64_t step = -1;  // In a feature list.
};

struct Place {
  uint64_t index = 0, offset = 0;
  std::optional<Blob> id;
  Blob file;  // Set only where one call sees several files.
};

struct Occurrence {
  Place place;
  Detail detail;
  std::optional<Place> control;
};

struct Hit {
  Code code;
  Key key;
  uint64_t count = 0, last_serial = 0;
  std::vector<Occurrence> samples = {};
};

class Hits {
 public:
  // Starts the next record or pair, which counts at most once in each finding.
  void next() { ++serial_; }

  // `describe` makes the Occurrence, and is called only for the first few. True if this counted.
  template <class Describe>
  bool add(Code code, Key key, Describe&& describe) {
    auto [entry, fresh] =
        positions_.try_emplace(uint64_t(key / 2) << 8 | uint8_t(code), hits.size());
    if (fresh && hits.size() == kMostFindings) throw TooManyFindings();
    if (fresh) hits.push_back({code, key});
    Hit& hit = hits[entry->second];
    if (hit.last_serial == serial_) return false;
    hit.last_serial = serial_;
    if (hit.count++ < kMostSamples || describes_all) hit.samples.push_back(describe());
    described_ += describes_all;
    return true;
  }

  // With `describes_all`, whether it is time to `take`.
  bool full() const { return described_ >= 1 << 13; }
  // The hits so far. Call it between records.
  std::vector<Hit> take() {
    positions_.clear();
    described_ = 0;
    return std::exchange(hits, {});
  }

  std::vector<Hit> hits;
  bool describes_all = false;

 private:
  std::unordered_map<uint64_t, size_t> positions_;
  uint64_t serial_ = 0, described_ = 0;
};

// The features that identify a record, and those that group records.
class Identity {
 public:
  Identity(Names& names, const std::vector<std::string>& id, const std::vector<std::string>& group);

  bool has(Key key) const {
    return std::count(id.begin(), id.end(), key) || std::count(group.begin(), group.end(), key);
  }
  // Whether every part of the id has a value.
  bool identifies(const Record& record) const;
  Place place(const Frame& frame, const Record& record) const;

  // Calls `report(key, detail)` for each id or group feature that is absent or holds no value.
  template <class Report>
  void each_lacking(const Record& record, Report&& report) const {
    for (const auto* keys : {&id, &group}) {
      for (Key key : *keys) {
        const Feature* feature = record.find(key);
        if (!feature || feature->values.count == 0) report(key, feature ? "id-empty" : "absent");
      }
    }
  }

  std::vector<Key> id, group;
};

// A float or a double in the fewest digits that give it back.
template <class Float>
std::string fewest_digits(Float number) {
  char text[32];
  // Six digits never spoil a shorter number, but for the subnormal ones.
  for (int digits = std::isnormal(number) ? 6 : 1; digits <= 17; ++digits) {
    std::snprintf(text, sizeof text, "%.*g", digits, double(number));
    if (Float(std::strtod(text, nullptr)) == number) break;
  }
  return text;
}

// Values as text, joined by commas.
void append_text(const Feature& feature, std::string& out);

// Adds the finding for a payload that is not a record, and returns its code and feature.
std::pair<Code, Key> add_unparsable(Hits& hits, const ParseError& error, const Frame& frame,
                                    const Names& names);

// Adds a finding for each id or group feature that the record lacks. False if it lacks none.
bool add_lacking(Hits& hits, const Identity& identity, const Frame& frame, const Record& record);

}  // namespace recordgate
