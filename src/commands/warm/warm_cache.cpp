#include "commands/warm/warm_cache.h"

#include <algorithm>

#include "cuda/arch/releases.h"
#include "cuda/cache/folder.h"
#include "cuda/driver/libcuda.h"
#include "cuda/variables/names.h"
#include "os/clock.h"
#include "os/environment.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::commands::warm {
namespace {

using State = Image::State;

// An entry holds the PTX and its cubin.
uint64_t likely_entry_size(const Image& image) { return 16384 + image.ptx_bytes * 3 / 2; }

std::string show_gpus(const std::string& /*question*/) {
  driver::clear_steering_variables();
  os::set_variable(variable::cache_disable, "1");
  const int result = driver::call_cuda("cuInit", 0);
  int cuda_version = 0;
  driver::call_cuda("cuDriverGetVersion", &cuda_version);
  return format("{} {}\n{}", result, cuda_version, driver::list_gpus());
}

driver::Machine ask_for_gpus(os::HelperProcess& helper) {
  helper.ask("");
  const std::string answer = helper.await(std::chrono::minutes(2)).value_or("");
  std::string_view rest = answer;
  const int result = parse_number<int>(next_field(rest, ' ')).value_or(driver::helper_died);
  if (result != 0)
    throw Error(format("warm needs the GPU's own driver, and {}. jitprobe doctor says more",
                       driver::describe_init_failure(result)));
  const int cuda_version = parse_number<int>(next_field(rest, '\n')).value_or(0);
  return {driver::parse_gpus(rest), cuda_version};
}

std::string visible_name(size_t ordinal, size_t gpu_count) {
  if (gpu_count == 1) return "";
  const std::vector<std::string> chosen =
      split(os::environment_value(variable::visible_devices), ',');
  return ordinal < chosen.size() ? chosen[ordinal] : std::to_string(ordinal);
}

// The images of one architecture.
class Batch {
 public:
  Batch(std::vector<Image>& images, const cache::Location& place, const std::string& visible_gpu)
      : images_(images), place_(place), setting_{place.folder, visible_gpu} {}

  // Returns the limit that the cache needs, if its own is too low.
  std::optional<uint64_t> warm(const Limits& limits, ProgressBar& bar) {
    for (size_t index = 0; index < images_.size() && place_.entries != 0; ++index) {
      if (is_cached(index)) images_[index].state = State::was_cached;
    }
    const size_t total = count_missing();
    if (total == 0) return std::nullopt;
    const auto goes_on = [&] {
      const size_t done = total - count_missing();
      bar.show(done, total, format("compiled {} of {}", done, counted(total, "module")));
      return has_room();
    };
    const auto confirm = [&](size_t index) {
      if (!is_cached(index)) images_[index].state = State::missing;
    };
    // The driver drops an entry when it has waited 0.2 s for the cache's lock, and a compile may
    // be killed for its memory. Those get another turn, with fewer beside them.
    for (const size_t jobs : {limits.jobs, std::max<size_t>(limits.jobs / 4, 1), size_t{1}}) {
      for (Image& image : images_) {
        if (image.result == driver::helper_died && limits.jobs > 1) image.state = State::missing;
      }
      next_measure_ = {};
      if (!goes_on()) break;
      compile_missing(images_, setting_, {jobs, limits.memory}, {goes_on, confirm});
      if (std::ranges::none_of(images_, needs_another_turn)) break;
    }
    next_measure_ = {};
    return has_room() ? std::nullopt : std::optional(needed_);
  }

 private:
  size_t count_missing() const {
    return static_cast<size_t>(std::ranges::count(images_, State::missing, &Image::state));
  }

  static bool needs_another_turn(const Image& image) {
    return image.state == State::missing || image.result == driver::helper_died;
  }

  // Asks the driver itself.
  bool is_cached(size_t index) {
    if (!checker_) checker_ = start_loader(images_, {setting_.cache, setting_.visible_gpu, false});
    checker_->ask(std::to_string(index));
    const int result = await_result(*checker_);
    if (result == driver::helper_died) checker_.reset();
    return result == 0;
  }

  bool has_room() {
    if (os::now() < next_measure_) return needed_ <= place_.limit;
    const Nanos start = os::now();
    needed_ = 0;
    for (const cache::EntryFile& entry : cache::list_entries(place_.folder)) needed_ += entry.size;
    for (const Image& image : images_)
      needed_ += image.state == State::missing ? likely_entry_size(image) : 0;
    next_measure_ = os::now() + (os::now() - start) * 20;
    return needed_ <= place_.limit;
  }

  std::vector<Image>& images_;
  const cache::Location& place_;
  LoaderSetting setting_;
  std::unique_ptr<os::HelperProcess> checker_;
  uint64_t needed_ = 0;
  Nanos next_measure_{};
};

}  // namespace

size_t WarmResult::count(State state) const {
  return static_cast<size_t>(std::ranges::count(selection.images, state, &Image::state));
}

bool WarmResult::has_succeeded() const {
  return count(State::missing) + count(State::failed) == 0 && !needed_limit &&
         selection.errors.empty();
}

WarmResult warm_cache(const Sources& sources, const cache::Location& place, const Limits& limits,
                      ProgressBar& bar) {
  const Nanos start = os::now();
  // While one process has the driver open, the others initialise it ten times as fast.
  os::HelperProcess first_user(show_gpus);
  const driver::Machine machine = ask_for_gpus(first_user);
  const auto release = cuda::release_of_cuda_version(machine.cuda_version);
  WarmResult warmed{.cache = place};
  for (size_t ordinal = 0; ordinal < machine.gpus.size(); ++ordinal) {
    const driver::Gpu& gpu = machine.gpus[ordinal];
    if (std::ranges::count(warmed.gpus, gpu.arch, &driver::Gpu::arch) != 0) continue;
    warmed.gpus.push_back(gpu);
    Workload own =
        select_images(sources, {gpu.arch, release ? std::optional(release->ptx) : std::nullopt});
    Batch batch(own.images, place, visible_name(ordinal, machine.gpus.size()));
    warmed.needed_limit = std::max(warmed.needed_limit, batch.warm(limits, bar));
    // Dying takes a helper a while, so this one does it at the same time as the batch's.
    if (ordinal + 1 == machine.gpus.size()) first_user.dismiss();
    // The files' errors and notes are the same for each GPU.
    own.images.insert(own.images.begin(), warmed.selection.images.begin(),
                      warmed.selection.images.end());
    warmed.selection = std::move(own);
  }
  const cache::Location after = cache::find_location({}, place.folder);
  warmed.cache.entries = after.entries;
  warmed.cache.bytes = after.bytes;
  warmed.time = os::now() - start;
  return warmed;
}

}  // namespace jitprobe::commands::warm
