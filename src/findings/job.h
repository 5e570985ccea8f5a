// Makes one diagnosis of the many ranks of a job, which is ready when its slowest rank is.
#pragma once

#include <map>
#include <string>
#include <tuple>

#include "findings/diagnosis.h"

namespace jitprobe::analysis {

// It keeps little of each rank, so that a thousand need no more memory than a few.
class JobMerger {
 public:
  void add(const std::string& trace_name, Diagnosis rank);

  // At least one rank must have been added.
  Diagnosis finish() &&;

 private:
  struct BusiestRank {
    size_t rank = 0;
    Nanos work{};  // Its start, less its waits for others.
    Activities activities;
  };

  void merge(Finding finding);
  void follow_wait_to_busiest(Diagnosis& slowest);

  Job job_;
  Diagnosis slowest_;
  BusiestRank busiest_;
  JitStatus jit_ = JitStatus::no_cuda;
  bool missed_until_ = false;
  std::vector<Gpu> gpus_;
  std::map<std::tuple<std::string_view, std::string, std::string>, Finding> findings_;
  std::map<std::string, size_t> notes_;
  DuplicateCounter duplicates_;
};

// "rank 3 on node7", or the trace's name if no launcher gave it a rank.
std::string name_of(const Rank& rank);

}  // namespace jitprobe::analysis
