// Which rank of a job a process is. Free of allocation, because the probe asks too.
#pragma once

#include "support/views.h"

namespace jitprobe::variable {

// Set by launchers. One that may run inside another comes before it.
inline constexpr auto rank_names = std::to_array<std::string_view>(
    {"RANK", "OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "PALS_RANKID",
     "FLUX_TASK_RANK", "SLURM_PROCID"});
inline constexpr std::string_view slurm_rank = rank_names.back();
inline constexpr std::string_view slurm_size = "SLURM_STEP_NUM_TASKS";
inline constexpr std::string_view torch_size = "WORLD_SIZE";

// How many ranks mpirun, flux run or srun has started.
inline constexpr auto size_names = std::to_array<std::string_view>(
    {"OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "PMI_SIZE", "FLUX_JOB_SIZE", slurm_size});

// All that a trace must keep to tell whether a process is one rank of several.
inline constexpr auto ranks = [] {
  std::array<std::string_view, rank_names.size() + size_names.size() + 1> all{};
  *std::ranges::copy(size_names, std::ranges::copy(rank_names, all.begin()).out).out = torch_size;
  return all;
}();

// In these functions, `value_of` gives a variable's value. Zero if no launcher tells the size.
template <class Lookup>
uint32_t size_from_launcher(Lookup value_of) {
  uint32_t size = 0;
  for (const std::string_view name : size_names)
    size = std::max(size, parse_number<uint32_t>(value_of(name)).value_or(0));
  return size;
}

// RANK is a launcher's own where torchrun or its like runs inside mpirun or srun. But a shell or
// a container often has one left over, which mpirun then gives to every process.
template <class Lookup>
bool has_stale_rank(Lookup value_of) {
  const auto number = [&value_of](std::string_view name) {
    return parse_number<uint32_t>(value_of(name));
  };
  // Not Slurm's rank, which a batch script has too.
  const bool is_under_mpi =
      std::any_of(rank_names.begin() + 1, rank_names.end() - 1,
                  [&](std::string_view name) { return number(name).has_value(); });
  const uint32_t size = std::max(size_from_launcher(value_of), 1U);
  const bool has_inner_launcher = !value_of("TORCHELASTIC_RUN_ID").empty() ||
                                  (number("LOCAL_RANK") && number(torch_size) > size);
  return (is_under_mpi || (size > 1 && number(slurm_rank))) && !has_inner_launcher;
}

// Empty if no launcher has set a rank.
template <class Lookup>
auto find_rank(Lookup value_of) {
  // Slurm calls a batch script rank 0, and gives a size only to what srun starts.
  const bool is_batch_script = value_of(slurm_rank) == "0" && value_of(slurm_size).empty();
  const size_t end = rank_names.size() - (is_batch_script ? 1 : 0);
  for (size_t index = has_stale_rank(value_of) ? 1 : 0; index < end; ++index) {
    auto value = value_of(rank_names[index]);
    if (parse_number<uint32_t>(value)) return value;
  }
  return decltype(value_of(""))();
}

// How many ranks a launcher or PyTorch's variable says there are. Zero if neither does.
template <class Lookup>
uint32_t size_of_job(Lookup value_of) {
  return std::max(size_from_launcher(value_of),
                  parse_number<uint32_t>(value_of(torch_size)).value_or(0));
}

// Whether the process is a rank, and its job is not known to have only that one.
template <class Lookup>
bool has_peers(Lookup value_of) {
  return !find_rank(value_of).empty() && size_of_job(value_of) != 1;
}

}  // namespace jitprobe::variable
