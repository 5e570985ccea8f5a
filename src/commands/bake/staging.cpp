#include "commands/bake/staging.h"

#include "commands/bake/remaining_ptx.h"
#include "cuda/rewrite/wheel.h"
#include "os/files.h"
#include "os/replacement.h"
#include "support/error.h"
#include "support/paths.h"
#include "support/text.h"

namespace jitprobe::commands::bake {
namespace {

class Stager {
 public:
  Stager(Inputs& inputs, const Steps& steps, const Request& request, os::Signals& signals)
      : inputs_(inputs), steps_(steps), request_(request), signals_(signals) {}

  void stage_copy(const Input& input) {
    os::make_folder(folder_of(os::absolute_path(input.destination)));
    const std::string root = staged_.emplace_back(input.destination).path();
    for (const InputFile& file : input.files) {
      stop_if_interrupted(signals_);
      const std::string path = root + file.below;
      if (file.kind == InputFile::Kind::folder) {
        os::make_folder(path);
      } else if (file.kind == InputFile::Kind::link ||
                 !write_changed(file, path, input.destination + file.below)) {
        os::copy_as_it_is(file.path, path);
      }
      if (file.kind == InputFile::Kind::regular) look_for_ptx(path, input.destination + file.below);
    }
    // Only now, since a folder may be closed to writing.
    for (const InputFile& file : input.files) {
      if (file.kind == InputFile::Kind::folder)
        os::copy_access_rights(file.path, root + file.below);
    }
  }

  void stage_in_place(const Input& input) {
    for (const InputFile& file : input.files) {
      stop_if_interrupted(signals_);
      if (file.kind != InputFile::Kind::regular) continue;
      const std::string destination = input.destination + file.below;
      const size_t known = baked_.size();
      if (file.binaries.empty() ||
          !write_changed(file, staged_.emplace_back(destination).path(), destination)) {
        if (!file.binaries.empty()) staged_.pop_back();
        look_for_ptx(destination, destination);
        continue;
      }
      const std::string backup = backup_path_for(destination);
      staged_.back().keep_old_as(backup);
      for (size_t index = known; index < baked_.size(); ++index) baked_[index].backup = backup;
      look_for_ptx(staged_.back().path(), destination);
      if (request_.drops_ptx && !find_remaining_ptx(destination, backup).empty())
        inputs_.left.push_back(
            {backup, "this backup has the PTX; delete it before you ship the folder"});
    }
  }

  std::vector<BakedFile> commit() && {
    stop_if_interrupted(signals_);
    for (os::Replacement& each : staged_) each.commit();
    return std::move(baked_);
  }

 private:
  // False if nothing in it changes, and then nothing is written.
  bool write_changed(const InputFile& file, const std::string& path,
                     const std::string& destination) {
    std::map<std::string, std::string> changed;
    try {
      for (const Binary& binary : file.binaries) {
        const bool is_member = !binary.member.empty();
        const std::string own_path =
            is_member ? format("{}/{}", inputs_.scratch.path(), baked_.size()) : path;
        BakedFile& baked =
            baked_.emplace_back(write_baked_binary(binary, steps_, request_, own_path, inputs_));
        baked.output = destination;
        if (baked.has_changed) changed[binary.member] = own_path;
      }
      if (changed.empty()) return false;
      if (!changed.contains("")) rewrite::rewrite_wheel(file.path, changed, path);
    } catch (const Error& error) {
      throw Error(format("{}: {}. Nothing was written", file.path, error.what()));
    }
    os::copy_access_rights(file.path, path);
    return true;
  }

  void look_for_ptx(const std::string& path, const std::string& name) {
    if (request_.drops_ptx)
      std::ranges::move(find_remaining_ptx(path, name), std::back_inserter(inputs_.left));
  }

  Inputs& inputs_;
  const Steps& steps_;
  const Request& request_;
  os::Signals& signals_;
  std::list<os::Replacement> staged_;
  std::vector<BakedFile> baked_;
};

}  // namespace

std::vector<BakedFile> write_outputs(Inputs& inputs, const Steps& steps, const Request& request,
                                     os::Signals& signals) {
  Stager stager(inputs, steps, request, signals);
  for (const Input& input : inputs.inputs) {
    if (request.in_place) {
      stager.stage_in_place(input);
    } else {
      stager.stage_copy(input);
    }
  }
  return std::move(stager).commit();
}

}  // namespace jitprobe::commands::bake
