#include "record/container/custody.h"

#include <random>

#include "os/file_status.h"
#include "os/process/proc.h"
#include "os/start.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::container {
namespace {

void empty_folder(const std::string& folder) {
  for (const std::string& path : os::expand_pattern(os::literal_pattern(folder) + "/*"))
    os::remove_folder(path);
}

}  // namespace

Custody::Custody(const CommandLine& line, const Engine& engine, const std::string& store,
                 Removal removal)
    : line_(line), engine_(engine), removal_(removal) {
  std::random_device random;
  const std::string name = format("{:08x}{:08x}", random(), random());
  folder_ = format("{}/run-{}", store, name);
  label_ = "jitprobe.run=" + name;
  if (!os::try_make_folder(folder_, 0700) || !os::set_permissions(folder_.c_str(), 0711))
    throw Error(format("cannot create {}: {}", folder_, describe_errno(errno)));
}

Custody::~Custody() {
  try {
    if (clear_away(engine_, false)) os::write_all(to_guardian_.get(), "dismissed");
  } catch (const Error&) {
    return;  // The guardian tries again.
  }
}

const std::string& Custody::id() {
  if (id_.empty() && to_guardian_.is_open() && !line_.is_apptainer())
    id_ = engine_.find_container(label_);
  return id_;
}

bool Custody::stop(Nanos time_to_clean_up) {
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(time_to_clean_up).count();
  if (!id().empty())
    engine_.ask({"stop", "-t", std::to_string(seconds), id_},
                time_to_clean_up + std::chrono::seconds(10));
  return !id_.empty();
}

bool Custody::clear_away(const Engine& engine, bool may_wait) {
  empty_folder(folder_);
  if (removal_ != Removal::by_engine && !id().empty()) {
    if (removal_ == Removal::never) return true;
    if (removal_ == Removal::by_force) {
      engine.ask({"kill", id_});
    } else if (may_wait) {
      engine.ask({"wait", id_}, Nanos::max());
    }
    // Without --force, an engine refuses to remove a container that is running.
    Arguments words{"rm", "--volumes", id_};
    if (removal_ == Removal::by_force) words.insert(words.begin() + 1, "--force");
    if (!engine.ask(words) && !may_wait) return false;
  }
  os::remove_folder(folder_);
  return true;
}

void Custody::begin(int client) {
  os::Pipe pipe = os::make_pipe();
  to_guardian_ = std::move(pipe.write_end);
  os::Child::fork({.has_own_group = true}, [&] { guard(client, pipe.read_end); });
}

void Custody::guard(int client, const os::Descriptor& from_jitprobe) {
  os::close_descriptors_except({from_jitprobe.get()});
  os::prepare_standard_descriptors();
  std::string word;
  if (os::read_into(word, from_jitprobe.get(), 1).value_or(0) != 0) return;
  // Until then, it may not have created the container yet.
  while (os::is_running(client)) os::wait_until_readable({}, std::chrono::milliseconds(200));
  Arguments caller = line_.caller;
  if (line_.engine_at != 0) caller.insert(caller.begin() + 1, "-n");  // Nobody can type a password.
  const Engine engine(caller, nullptr);
  if (!line_.is_apptainer()) id_ = engine.find_container(label_);
  clear_away(engine, true);
}

}  // namespace jitprobe::container
