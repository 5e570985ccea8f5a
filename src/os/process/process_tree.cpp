#include "os/process/process_tree.h"

#include <fcntl.h>

#include <cerrno>
#include <csignal>

#include "os/process/pidfd.h"
#include "os/process/proc_folder.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::os {
namespace {

Descriptor open_folder_of(int number) {
  return Descriptor(open(format("/proc/{}", number).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

// Once the process is gone, nothing can be read there, whoever has its pid.
std::string path_through(const Descriptor& folder) {
  return format("/proc/self/fd/{}", folder.get());
}

}  // namespace

ProcessTree::ProcessTree(const Child& root, std::string marker)
    : root_number_(proc_number_of(root.pid())),
      root_(open_folder_of(root_number_)),
      marker_(std::move(marker)) {}

void ProcessTree::refresh() {
  // Descendants come first, since the search for the marker may be held up.
  add_descendants();
  if (!marker_.empty()) add_marked();
  std::erase_if(members_,
                [](const auto& member) { return !read_status(path_through(member.second)); });
}

void ProcessTree::add_marked() {
  std::vector<int> others = numbers_in("/proc");
  std::erase_if(others, [this](int each) { return members_.contains(each); });
  if (read_status(path_through(root_))) std::erase(others, root_number_);
  auto found = search_for_marker_.run(std::chrono::seconds(1), [others, ending = marker_ + '\0'] {
    Folders marked;
    for (const int number : others) {
      Descriptor folder = open_folder_of(number);
      if (contains(read_memory_file(path_through(folder), "environ"), ending))
        marked.emplace(number, std::move(folder));
    }
    return marked;
  });
  if (!found || found->empty()) return;
  members_.merge(*found);
  add_descendants();
}

void ProcessTree::add_descendants() {
  std::multimap<int, int> children;
  for (const int number : numbers_in("/proc")) {
    if (const auto status = read_status(format("/proc/{}", number)))
      children.emplace(status->parent_number, number);
  }
  std::vector<std::pair<int, const Descriptor*>> parents{{root_number_, &root_}};
  for (const auto& [number, folder] : members_) parents.emplace_back(number, &folder);
  while (!parents.empty()) {
    const auto [parent, parents_folder] = parents.back();
    parents.pop_back();
    for (auto [child, end] = children.equal_range(parent); child != end; ++child) {
      Descriptor folder = open_folder_of(child->second);
      const auto status = read_status(path_through(folder));
      // The parent is looked at last. If it still lives, its number was its own all along.
      if (!status || status->parent_number != parent || !read_status(path_through(*parents_folder)))
        continue;
      const auto [member, is_new] = members_.try_emplace(child->second, std::move(folder));
      if (is_new) parents.emplace_back(member->first, &member->second);
    }
  }
}

std::vector<int> ProcessTree::pids() const {
  std::vector<int> pids;
  for (const auto& [number, folder] : members_) {
    if (const int pid = pid_of_proc_number(number)) pids.push_back(pid);
  }
  return pids;
}

void ProcessTree::send(int signal) const {
  for (const auto& [number, folder] : members_) {
    if (send_through_pidfd(folder, signal) || (errno != ENOSYS && errno != EPERM)) continue;
    // Without pidfds, the best is to see that it still lives just before it is signalled.
    const int pid = pid_of_proc_number(number);
    if (pid > 0 && read_status(path_through(folder))) kill(pid, signal);
  }
}

}  // namespace jitprobe::os
