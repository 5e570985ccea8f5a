#include "cuda/arch/gpu_table.h"

namespace jitprobe::cuda {
namespace {

using Kind = KnownGpu::Kind;

constexpr auto gpu_table = std::to_array<KnownGpu>({
    {35, Kind::other, 5000, 12000, "K20 K40"},
    {37, Kind::other, 7000, 12000, "K80"},
    {50, Kind::other, 6000, 13000, "M10 GTX750"},
    {52, Kind::other, 7000, 13000, "M40 M60 GTX950 GTX960 GTX970 GTX980"},
    {53, Kind::tegra, 7000, 13000, "JETSONNANO"},
    {60, Kind::other, 8000, 13000, "P100"},
    {61, Kind::other, 8000, 13000, "P4 P40 GTX1050 GTX1060 GTX1070 GTX1080 TITANXP"},
    {62, Kind::tegra, 8000, 13000, "TX2"},
    {70, Kind::other, 9000, 13000, "V100 V100S TITANV"},
    {72, Kind::tegra, 9010, 13000, "XAVIER"},
    {75, Kind::current, 10000, {}, "T4 GTX1650 GTX1660 RTX2060 RTX2070 RTX2080 TITANRTX"},
    {80, Kind::current, 11000, {}, "A100 A30 A800"},
    {86,
     Kind::current,
     11010,
     {},
     "A2 A10 A10G A16 A40 RTX3050 RTX3060 RTX3070 RTX3080 RTX3090 RTXA2000 RTXA4000 RTXA4500 "
     "RTXA5000 RTXA6000 A4000 A5000 A6000"},
    {87, Kind::tegra, 11040, {}, "ORIN"},
    {88, Kind::tegra, 13000, {}, ""},
    {89,
     Kind::current,
     11080,
     {},
     "L4 L20 L40 L40S RTX4050 RTX4060 RTX4070 RTX4080 RTX4090 RTX2000ADA RTX4000ADA RTX5000ADA "
     "RTX6000ADA"},
    {90, Kind::current, 11080, {}, "H100 H200 H20 H800 GH200"},
    {100, Kind::current, 12080, {}, "B100 B200 GB200"},
    {101, Kind::tegra, 12080, 13000, ""},
    {103, Kind::current, 12090, {}, "B300 GB300"},
    {110, Kind::tegra, 13000, {}, "THOR"},
    {120,
     Kind::current,
     12080,
     {},
     "RTX5050 RTX5060 RTX5070 RTX5080 RTX5090 RTXPRO4000 RTXPRO5000 RTXPRO6000"},
    {121, Kind::other, 12090, {}, "GB10 DGXSPARK"},
});

}  // namespace

std::span<const KnownGpu> known_gpus() { return gpu_table; }

const KnownGpu* find_known_gpu(Arch arch) {
  const auto* found = std::ranges::find(gpu_table, arch.number, &KnownGpu::number);
  return found == gpu_table.end() ? nullptr : found;
}

}  // namespace jitprobe::cuda
