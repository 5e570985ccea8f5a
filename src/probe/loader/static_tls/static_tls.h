// Keeps a target's thread-local storage working under rtld-audit.
//
// With an auditor, glibc sizes static TLS before it has seen the target's libraries. Bare, all of
// their TLS is static. Here it is dynamic, or comes out of the small reserve that is meant for
// later dlopen calls. So the probe makes it static where the difference can matter, and keeps the
// reserve at least as large as it is bare.
//
// A second auditor (tls_margin.cpp) leaves room for small needs. For larger ones the probe execs
// the target again, before any of its code has run, with the reserve raised by just what its
// libraries take; more would come off every thread's stack. Where no reserve helps, it execs the
// target without the auditor.
#pragma once

namespace jitprobe::probe {

// Takes the state of an earlier restart out of `environment`, so that children do not inherit it.
void resume_after_restart(char** environment);

// For each library that is loaded before main. Does not return if the target has to start again.
void make_room_for_static_tls();

}  // namespace jitprobe::probe
