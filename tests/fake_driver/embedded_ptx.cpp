// A library that carries PTX for the fake driver.
// NOLINTNEXTLINE(modernize-avoid-c-arrays)
extern "C" const char embedded_ptx[] = ".version 8.0\n.target sm_75\n// compile_ms=150\n";
