// Keeps a target's thread-local storage working under rtld-audit.
//
// With an auditor, glibc sizes static TLS before it has seen the target's libraries, so their
// initial-exec TLS must fit into the small reserve that is meant for later dlopen calls. Before
// any of the target's code has run, the probe therefore execs it again with the reserve raised by
// just what those libraries take; more would come off every thread's stack. Where no reserve
// helps, it execs the target without the auditor.
#pragma once

namespace jitprobe::probe {

// Takes the state of an earlier restart out of `environment`, so that children do not inherit it.
void resume_after_restart(char** environment);

// For each library that is loaded before main. Does not return if the target has to start again.
void make_room_for_static_tls();

}  // namespace jitprobe::probe
