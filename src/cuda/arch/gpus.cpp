#include "cuda/arch/gpus.h"

#include "support/error.h"
#include "support/text.h"

namespace jitprobe::image {
namespace {

// Every architecture, and its products in capitals, without blanks or brand.
constexpr auto products = std::to_array<std::pair<int, std::string_view>>({
    {35, "K20 K40"},
    {37, "K80"},
    {50, "M10 GTX750"},
    {52, "M40 M60 GTX950 GTX960 GTX970 GTX980"},
    {53, "JETSONNANO"},
    {60, "P100"},
    {61, "P4 P40 GTX1050 GTX1060 GTX1070 GTX1080 TITANXP"},
    {62, "TX2"},
    {70, "V100 V100S TITANV"},
    {72, "XAVIER"},
    {75, "T4 GTX1650 GTX1660 RTX2060 RTX2070 RTX2080 TITANRTX"},
    {80, "A100 A30 A800"},
    {86,
     "A2 A10 A10G A16 A40 RTX3050 RTX3060 RTX3070 RTX3080 RTX3090 RTXA2000 RTXA4000 RTXA4500 "
     "RTXA5000 RTXA6000 A4000 A5000 A6000"},
    {87, "ORIN"},
    {88, ""},
    {89,
     "L4 L20 L40 L40S RTX4050 RTX4060 RTX4070 RTX4080 RTX4090 RTX2000ADA RTX4000ADA RTX5000ADA "
     "RTX6000ADA"},
    {90, "H100 H200 H20 H800 GH200"},
    {100, "B100 B200 GB200"},
    {101, ""},
    {103, "B300 GB300"},
    {110, "THOR"},
    {120, "RTX5050 RTX5060 RTX5070 RTX5080 RTX5090 RTXPRO4000 RTXPRO5000 RTXPRO6000"},
    {121, "GB10 DGXSPARK"},
});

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
      for (const auto& [capability, names] : products) {
        const auto matches = [&run](const std::string& product) {
          return run == product || run == product + "TI" || run == product + "SUPER";
        };
        if (std::ranges::any_of(split(names, ' '), matches)) return capability;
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
    const bool is_future = *capability > products.back().first && *capability < 1000;
    if (is_future ||
        std::ranges::count(products, *capability, &std::pair<int, std::string_view>::first) != 0)
      return {*capability};
  } else if (const auto product = parse_product(name)) {
    return {*product};
  } else if ((name.ends_with('A') || name.ends_with('F')) &&
             parse_capability(first(name, name.size() - 1))) {
    throw Error(format("'{}' is a build target; name the GPU without the last letter", text));
  }
  throw Error(format(
      "'{}' is no GPU that jitprobe knows; write it like sm_86, 8.6, H100 or 'RTX 4090'", text));
}

std::vector<Arch> current_gpus() { return {{75}, {80}, {86}, {89}, {90}, {100}, {103}, {120}}; }

bool is_tegra(Arch gpu) {
  constexpr std::array tegras{53, 62, 72, 87, 88, 101, 110};
  return std::ranges::count(tegras, gpu.number) != 0;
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

}  // namespace jitprobe::image
