// Summarises every feature of every record, for statistics.
#pragma once

#include <array>

#include "scan.h"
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
  // Of a feature list.
  struct Steps {
    NumberSummary counts, lengths;
    template <class Archive>
    void fields(Archive& archive) {
      archive(counts, lengths);
    }
  };
  struct Images {
    std::map<std::string, uint64_t> formats;
    NumberSummary heights, widths;
    template <class Archive>
    void fields(Archive& archive) {
      archive(formats, heights, widths);
    }
  };

  void merge(const FeatureSummary& other);

  template <class Archive>
  void fields(Archive& archive) {
    archive(counters, floats, integers, strings, lengths, steps, images, large);
  }

  // The last records all had this length, and are not yet in `lengths`.
  uint64_t usual_length = 0, usual_records = 0;
  std::array<uint64_t, kCounters> counters = {};
  NumberSummary floats{true}, integers;
  StringSummary strings;
  NumberSummary lengths;  // A feature list's steps are joined.
  std::unique_ptr<Steps> steps;
  std::unique_ptr<Images> images;
  std::unique_ptr<NumberSummary> large;  // The uint64s from 2^63 on, each less 2^64.
};

// Of some records of one split.
struct Summary {
  static constexpr size_t kMostFeatures = 100000;

  Summary() = default;
  Summary(Summary&&) = default;
  Summary& operator=(Summary&&) = default;

  void merge(const Summary& other);

  template <class Archive>
  void fields(Archive& archive) {
    archive(records, features, feature_lists);
  }

  uint64_t records = 0;
  std::map<std::string, FeatureSummary> features, feature_lists;
};

class Summarizer : public Visitor {
 public:
  explicit Summarizer(Names& names) : Visitor(names) {}

  void visit(const Frame& frame, const Record& record) override;
  // Of the records since the last call.
  Summary take();

 private:
  enum Seen : uint8_t { kSawNonzero = 1, kSawNan = 2, kSawInfinity = 4 };

  FeatureSummary* start(const Feature& feature);
  void add_list(const Record& record, const Feature& feature, FeatureSummary& to);
  uint8_t add_values(const Values& values, FeatureSummary& to);
  void finish_strings(FeatureSummary& to);

  Summary summary_;
  std::vector<FeatureSummary*> by_key_;
  std::string scratch_;
  std::vector<uint64_t> hashes_;  // Of one feature's strings in this record.
  Counts hash_counts_;
};

}  // namespace recordgate
