#include "cuda/arch/gpus.h"

#include "cuda/arch/gpu_table.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::cuda {
namespace {

std::optional<int> parse_capability(std::string_view text) {
  if (!consume(text, "SM_") && !consume(text, "SM")) consume(text, "COMPUTE_");
  if (std::string_view dotted = text; const auto version = consume_ptx_version(dotted)) {
    if (!dotted.empty() || version->minor_version > 9) return std::nullopt;
    return version->major_version * 10 + version->minor_version;
  }
  return parse_number<int>(text);
}

// Any run of whole words may be the product: "NVIDIA GeForce RTX 4090 Ti", "A100-SXM4-80GB".
std::optional<int> parse_product(std::string name) {
  std::ranges::replace(name, '-', ' ');
  std::ranges::replace(name, '_', ' ');
  const std::vector<std::string> words = split(name, ' ');
  for (size_t begin = 0; begin < words.size(); ++begin) {
    std::string run;
    for (size_t end = begin; end < words.size(); ++end) {
      run += words[end];
      for (const KnownGpu& gpu : known_gpus()) {
        const auto matches = [&run](const std::string& product) {
          return run == product || run == product + "TI" || run == product + "SUPER";
        };
        if (std::ranges::any_of(split(gpu.products, ' '), matches)) return gpu.number;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

Arch parse_gpu(std::string_view text) {
  std::string name(first(trimmed(text), 100));
  std::ranges::transform(name, name.begin(), upper);
  if (const auto capability = parse_capability(name)) {
    // One past the table is a GPU to come; a gap inside it is a typing mistake.
    const bool is_future = *capability > known_gpus().back().number && *capability < 1000;
    if (is_future || find_known_gpu({*capability}) != nullptr) return {*capability};
  } else if (const auto product = parse_product(name)) {
    return {*product};
  } else if ((name.ends_with('A') || name.ends_with('F')) &&
             parse_capability(first(name, name.size() - 1))) {
    throw Error(format("'{}' is a build target; name the GPU without the last letter", text));
  }
  throw Error(format(
      "'{}' is no GPU that jitprobe knows; write it like sm_86, 8.6, H100 or 'RTX 4090'", text));
}

std::set<Arch> parse_gpu_list(const std::string& list) {
  std::set<Arch> gpus;
  for (const std::string& name : split(list + ',', ',')) gpus.insert(parse_gpu(name));
  return gpus;
}

std::vector<Arch> current_gpus() {
  std::vector<Arch> gpus;
  for (const KnownGpu& gpu : known_gpus()) {
    if (gpu.kind == KnownGpu::Kind::current) gpus.push_back({gpu.number});
  }
  return gpus;
}

bool is_tegra(Arch gpu) {
  const KnownGpu* known = find_known_gpu(gpu);
  return known != nullptr && known->kind == KnownGpu::Kind::tegra;
}

Release parse_driver(std::string_view text) {
  std::string_view rest = trimmed(text);
  const int leading = consume_number<uint16_t>(rest).value_or(0);
  const bool is_version = rest.find_first_not_of(".0123456789") == std::string_view::npos;
  const bool is_branch = leading >= 100;
  const int cuda_version =
      leading * 1000 + (consume(rest, ".") ? consume_number<uint8_t>(rest).value_or(0) * 10 : 0);
  std::optional<Release> newest;
  for (const Release& release : releases()) {
    if (is_branch ? release.driver_branch <= leading : release.cuda_version <= cuda_version)
      newest = release;
  }
  if (!is_version || !newest) {
    throw Error(
        format("'{}' is neither a driver version from {} on, such as 535.104, nor a CUDA version "
               "from 11.0 on",
               text, releases().front().driver_branch));
  }
  const Release& last = releases().back();
  if (is_branch ? leading >= last.driver_branch + 5 : cuda_version > last.cuda_version) {
    throw Error(
        format("the PTX limit of '{}' is unknown, since this jitprobe knows drivers up to {}; "
               "without --driver any PTX is taken",
               text, last.driver_branch));
  }
  return *newest;
}

}  // namespace jitprobe::cuda
