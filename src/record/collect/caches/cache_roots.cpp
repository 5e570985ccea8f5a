#include "record/collect/caches/cache_roots.h"

#include "cuda/frameworks/lookup.h"
#include "support/paths.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::collect {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

bool consists_of(std::string_view text, std::string_view letters) {
  return !text.empty() && text.find_first_not_of(letters) == std::string_view::npos;
}

bool is_hexadecimal(std::string_view text) { return consists_of(text, "0123456789abcdefABCDEF"); }

std::vector<std::string> parts_of_name(std::string_view name) {
  std::string spaced(name);
  std::ranges::replace_if(
      spaced,
      [](char c) {
        return contains("._-+", {&c, 1});
      },
      ' ');
  return split(spaced, ' ');
}

// Such as "v2", "1.4.0", "sm_90a", "py312_cu128" and "rank_0_0".
bool is_version_name(std::string_view name) {
  const auto is_version_part = [](std::string_view part) {
    const size_t number = part.find_first_of(decimal_digits);
    return is_listed(first(part, number),
                     " v sm compute py python cp cpython cu cuda rank dev rc post x linux gnu") &&
           after(part, part.find_first_not_of(decimal_digits, number)).size() <= 1;
  };
  return name.find_first_of(decimal_digits) != std::string_view::npos &&
         std::ranges::all_of(parts_of_name(name), is_version_part);
}

// Large caches spread their entries over folders that are named by the start of the digest.
bool is_entry_name(std::string_view name) {
  return has_hash(name) || (name.size() <= 2 && is_hexadecimal(name));
}

bool is_credential_folder(std::string_view name) {
  return is_listed(name, ".ssh .gnupg .aws .azure .kube .docker .pki gcloud keyrings secrets");
}

}  // namespace

bool has_hash(std::string_view name) {
  return std::ranges::any_of(parts_of_name(name), [](std::string_view part) {
    const auto digits = static_cast<size_t>(std::ranges::count_if(part, [](char c) {
      return contains(decimal_digits, {&c, 1});
    }));
    // A date is a number too, but a shorter one.
    if (digits == part.size()) return digits >= 16;
    return (part.size() >= 8 && is_hexadecimal(part)) ||
           (part.size() >= 24 && digits >= 2 && is_word(part, "="));
  });
}

bool is_foreign_to_caches(std::string_view name) {
  constexpr std::string_view names =
      "token stored_tokens credentials .netrc .env .git-credentials .pypirc id_rsa id_ecdsa "
      "id_ed25519 .git pyproject.toml setup.py pyvenv.cfg conda-meta site-packages";
  constexpr std::string_view suffixes =
      ".pem .p12 .pfx .token .ckpt .pt .pth .safetensors .gguf .onnx .h5 .npy .npz .csv .parquet "
      ".png .jpg .mp4 .wav .ipynb";
  return is_credential_folder(name) || is_listed(name, names) ||
         is_listed(after(name, name.rfind('.')), suffixes) || name.starts_with("credentials.") ||
         name.starts_with("events.out.tfevents");
}

bool CacheRoots::is_shared(const std::string& folder) const {
  constexpr std::string_view names =
      ".cache .local .config .nv share tmp temp shm lib lib64 bin opt local site-packages "
      "dist-packages __pycache__";
  const std::string above = folder_of(folder);
  const auto holds = [&folder](const std::string& each) { return lies_in(each, folder); };
  return above.size() <= 1 || is_listed(above, "/home /Users /var /mnt /run/user") ||
         is_listed(base_name(folder), names) || std::ranges::any_of(shared_, holds);
}

std::string CacheRoots::root_of(const std::string& folder) const {
  // An entry may have folders of its own, such as HASH/build/lib.
  constexpr int deepest_in_entry = 2;
  std::string root = folder;
  std::string above = folder;
  for (int depth = 0; depth < deepest_in_entry && !is_shared(folder_of(above)); ++depth) {
    above = folder_of(above);
    if (has_hash(base_name(above)) && !is_shared(folder_of(above))) root = above;
  }
  while ((is_entry_name(base_name(root)) || is_version_name(base_name(root))) &&
         !is_shared(folder_of(root)))
    root = folder_of(root);
  // A folder with a random name serves no later run.
  const std::string_view name = base_name(root);
  const bool is_temporary = is_entry_name(name) || name.starts_with("tmp");
  const bool is_refused = is_temporary || is_shared(root) ||
                          std::ranges::any_of(split(root, '/'), is_credential_folder);
  return is_refused ? "" : root;
}

bool CacheRoots::is_named_like_cache(const std::string& root) const {
  std::string folder = root;
  for (int depth = 0; depth < 3 && !is_shared(folder); ++depth, folder = folder_of(folder)) {
    const std::string name = upper_case(base_name(folder));
    if (contains(name, "CACHE") || std::ranges::count(parts_of_name(name), "JIT") != 0) return true;
  }
  return is_listed(base_name(folder), ".cache cache");
}

}  // namespace jitprobe::collect
