#include "cuda/frameworks/lookup.h"
#include "findings/advice/settings.h"
#include "findings/catalogue.h"
#include "findings/waits/waits.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

const Framework* downloader_of(const CallStacks& stacks, FrameIndex index) {
  for (; index != 0; index = stacks[index].parent) {
    const trace::Code& code = *stacks[index].code;
    if (const auto* found =
            framework_listing(&Framework::Functions::download, code.file, code.function))
      return found;
  }
  return nullptr;
}

Findings find_network_wait(const SampledStart& start) {
  const Selection waiting =
      network_waits(start).only([&](const Segment& each) { return !is_for_peer(start, each); });
  if (!start.matters(waiting)) return {};
  const std::string address = waiting.inside();
  Fix fix{.advice =
              "check that this server is up and can be reached. If the start fetches the same "
              "thing each time, keep a local copy.",
          .risk = "a local copy does not follow changes on the server."};
  if (address.ends_with(":53"))
    fix.advice = "that is a name server: check /etc/resolv.conf, and the name that is looked up.";
  if (const Framework* framework =
          downloader_of(start.timeline.sampling.stacks, waiting.main_segment().frame)) {
    fix.advice = format("it is asking {}. {}", framework->name, framework->advice.download);
    add_setting(fix, framework->advice.download_setting);
  }
  Finding finding =
      waiting.finding(FindingId::network_wait, Finding::Kind::cost, "it waits on the network",
                      {format("The other end is {}{}.", address,
                              start.never_ended(waiting) ? ", and the wait had not ended" : "")},
                      fix);
  finding.owner = address;
  return {finding};
}

}  // namespace

const FindingType catalogue::network_wait{
    .name = "network-wait",
    .meaning = "The program waited for a server, to connect or for an answer.",
    .advice = "Check the address that the finding names, or keep a local copy of what is fetched.",
    .activity_rule = find_network_wait};

}  // namespace jitprobe::analysis
