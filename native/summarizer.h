// Summarises every feature of every record, for statistics.
#pragma once

#include <array>

#include "fingerprint.h"
#include "scalars.h"
#include "slicer.h"
#include "value_summaries.h"

namespace recordgate {

// Numbers that add up when two summaries merge. Python knows them in this order.
enum Counter {
  kBytesRecords,  // Records that hold the feature, by Kind.
  kFloatRecords,
  kIntRecords,
  kKindlessRecords,
  kNonzeroRecords,  // With a finite number that is not 0.
  kNanRecords,
  kInfiniteRecords,
  kNan,
  kPositiveInfinity,
  kNegativeInfinity,
  kKindlessSteps,
  kDatePartitions,  // Not 0 if the feature is from a folder that is named for a date.
  kCounters,
};

struct FeatureSummary {
  static constexpr size_t kMostPositions = 64;

  // Of a feature list.
  struct Steps {
    explicit Steps(bool is_small = false) : counts(false, is_small), lengths(false, is_small) {}
    NumberSummary counts, lengths;
    template <class Archive>
    void fields(Archive& archive) {
      archive(counts, lengths);
    }
  };
  struct Images {
    explicit Images(bool is_small = false)
        : heights(false, is_small), widths(false, is_small), channels(false, is_small) {}
    std::map<std::string, uint64_t> formats;
    NumberSummary heights, widths, channels;
    template <class Archive>
    void fields(Archive& archive) {
      archive(formats, heights, widths, channels);
    }
  };

  explicit FeatureSummary(bool is_small = false)
      : floats(true, is_small),
        integers(false, is_small),
        strings(is_small),
        lengths(false, is_small) {}

  void merge(const FeatureSummary& other);
  bool is_small() const { return lengths.is_small; }
  // One of its optional parts, made if need be.
  template <class T>
  T& made(std::unique_ptr<T>& part) {
    if (part) return *part;
    if constexpr (std::is_same_v<T, NumberSummary>) {
      return *(part = std::make_unique<T>(false, is_small()));
    } else {
      return *(part = std::make_unique<T>(is_small()));
    }
  }
  // With its positions and elements.
  size_t size() const { return 1 + positions.size() + (elements ? elements->size() : 0); }

  template <class Archive>
  void fields(Archive& archive) {
    archive(counters, floats, integers, strings, lengths, steps, images, large, days);
    archive(positions, elements);
  }

  // The last records all had this length, and are not yet in `lengths`.
  uint64_t usual_length = 0, usual_records = 0;
  std::array<uint64_t, kCounters> counters = {};
  NumberSummary floats, integers;
  StringSummary strings;
  NumberSummary lengths;  // A feature list's steps are joined.
  std::unique_ptr<Steps> steps;
  std::unique_ptr<Images> images;
  std::unique_ptr<NumberSummary> large;  // The uint64s from 2^63 on, each less 2^64.
  std::unique_ptr<NumberSummary> days;   // Since 1970, of dates in text and of a table's dates.
  // Of the lists, steps or tensors that have from 2 to kMostPositions numbers. These are small.
  std::vector<FeatureSummary> positions;
  std::unique_ptr<FeatureSummary> elements;  // Of the tensors that its strings decode to.
};

// Of some records of one split, or of one slice of it.
struct Summary {
  static constexpr size_t kMostFeatures = 100000, kMostInSlices = 50000, kFingerprints = 1024;

  // Those by one feature.
  struct Slices {
    bool too_many = false;
    std::map<std::string, std::unique_ptr<Summary>> by_value;
    template <class Archive>
    void fields(Archive& archive) {
      archive(too_many, by_value);
    }
  };

  explicit Summary(bool is_small = false) : is_small(is_small) {}
  Summary(const Summary&) = delete;

  void merge(const Summary& other);
  FeatureSummary& feature(const std::string& name, bool is_list);
  Summary& slice(const std::string& by, const std::string& value);
  void check_size() const;

  template <class Archive>
  void fields(Archive& archive) {
    archive(is_small, records, features, feature_lists, fingerprints, slices);
  }

  bool is_small;
  uint64_t records = 0;
  std::map<std::string, FeatureSummary> features, feature_lists;
  HashSample fingerprints{kFingerprints};  // Of whole records. A slice has none.
  std::map<std::string, Slices> slices;
};

class Summarizer : public Visitor {
 public:
  // One feature of one record, whose strings are tensors for Python to decode.
  struct Encoded {
    Key key;
    std::vector<Blob> values;
    std::vector<FeatureSummary*> summaries;
  };

  // `tensors` names the features whose strings are tensors.
  Summarizer(Names& names, const Slicer* slicer, const std::vector<std::string>& tensors);

  void visit(const Frame& frame, const Record& record) override;
  // What the strings of one item of `encoded` decode to.
  void add_elements(const Encoded& item, const std::vector<Values>& tensors);
  // Of all the records. Call it once, at the end.
  std::unique_ptr<Summary> take();

  std::vector<Encoded> encoded, taken;  // The second are those that Python is decoding.

 private:
  enum Seen : uint8_t { kSawNonzero = 1, kSawNan = 2, kSawInfinity = 4 };

  // The summary of the whole or of one slice.
  struct Target {
    Summary* summary;
    std::vector<FeatureSummary*> by_key = {};
    std::vector<uint32_t> counts = {};  // Of each of `scalars_`, which the summary still lacks.
  };

  FeatureSummary& summary_of(Target& target, Key key, const Form& form);
  void start(Target& target, Key key, const Form& form);
  void add_in_slices(const Record& record);
  void finish(Target& target);
  void add(const Record& record, const Feature& feature, FeatureSummary& to);
  void add_lists(Record::Lists lists, FeatureSummary& to);
  void add_positions(Record::Lists lists, FeatureSummary& to);
  uint8_t add_values(const Values& values, FeatureSummary& to, uint64_t times = 1);
  void finish_strings(FeatureSummary& to);
  void set_aside_tensors(const Record& record);

  const Slicer* slicer_;
  std::vector<Key> tensors_;
  std::unique_ptr<Summary> summary_ = std::make_unique<Summary>();
  Target whole_{summary_.get()};
  std::vector<std::deque<Target>> slices_;  // By slicing and number, from 1.
  std::vector<Target*> current_{&whole_};   // The whole, and the slices of this record.
  Scalars scalars_;
  std::vector<size_t> numbers_;  // Those of the scalars of this record.
  Fingerprinter fingerprinter_{false, true};
  std::string scratch_;
  std::vector<uint64_t> hashes_;  // Of one feature's strings in this record.
  Counts hash_counts_;
};

}  // namespace recordgate
