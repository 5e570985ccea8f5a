#include "timeline/activities/stacks.h"

#include "cuda/image/vendor.h"
#include "support/installed_code.h"
#include "support/symbol_names.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

using Role = Frame::Role;

bool is_python(const trace::Code& code) { return code.binary.empty(); }

trace::Text file_of(const trace::Code& code) { return is_python(code) ? code.file : code.binary; }

bool is_own_python(trace::Text file) {
  constexpr size_t hashed_name_length = 40;
  const trace::Text name = base_name(file);
  // Compilers name the modules that they generate by a hash.
  const bool is_generated = name.size() >= hashed_name_length && !contains(name, "_");
  const bool is_console_script = contains(file, "/bin/") && !contains(name, ".");
  return !file.starts_with('<') && !is_generated && !is_console_script && !is_installed_code(file);
}

bool is_own_native(const trace::Code& code) {
  if (!code.file.empty()) return !is_installed_code(code.file) && !contains(code.file, "tmpxft_");
  // The CUDA runtime and the C++ library may be linked into the user's own file.
  const trace::Text name = code.function;
  const bool is_runtime =
      name.empty() || name.starts_with('_') || name.starts_with("libcudart_") ||
      contains(name, "std::") ||
      (name.size() > 4 && name.starts_with("cuda") && upper(name[4]) == name[4] && name[4] != '_');
  return !is_runtime && !is_installed_code(code.binary) && !image::is_vendor_library(code.binary);
}

// What a frame belongs to: a Python package, or an executable. Empty for what any program uses.
trace::Text program_of(const trace::Code& code) {
  if (is_python(code)) return python_package_of(code.file);
  const trace::Text name = base_name(code.binary);
  return contains(name, ".so") || name.starts_with("python") ? "" : code.binary;
}

// These do a part of their callers' work, or only start a thread.
bool is_runtime_library(const trace::Code& code) {
  constexpr auto names = std::to_array<trace::Text>(
      {"libc.so", "libm.so", "libmvec", "libstdc++", "libgcc_s", "libgomp", "libomp", "libiomp",
       "libpthread", "ld-linux", "linux-vdso", "[vdso]", "libjitprobe_"});
  return std::ranges::any_of(
      names, [&](trace::Text name) { return base_name(code.binary).starts_with(name); });
}

bool is_interpreter(const trace::Code& code) {
  return base_name(code.binary).starts_with("python") || contains(code.binary, "/libpython3");
}

trace::Text name_of_own_module(trace::Text file) {
  if (base_name(file) == "__init__.py") return base_name(first(file, file.rfind('/')));
  return first(base_name(file), base_name(file).rfind('.'));
}

}  // namespace

void CallStacks::add(const trace::Code& code) {
  codes_[code.id] = {&code, is_python(code) ? is_own_python(code.file) : is_own_native(code),
                     places_at(file_of(code), code.function)};
}

void CallStacks::add_place(Frame& frame, const Place& place) const {
  const bool is_compiling = frame.role == Role::compile || frame.role == Role::autotune;
  const bool enters_compiler = place.role == Role::compile || place.role == Role::autotune;
  // Tuning compiles its candidates, and a compiler may run an initialiser on fake tensors.
  const bool is_part_of_outer =
      place.role == frame.role || (place.role == Role::compile && frame.role == Role::autotune) ||
      (is_compiling && (place.role == Role::compute || place.role == Role::peer_wait));
  if (enters_compiler && frame.framework == nullptr) {
    frame.framework = place.framework;
    frame.framework_caller = frame.parent;
  }
  if (place.role != Role::none && !is_part_of_outer) {
    frame.role = place.role;
    frame.role_frame = frames_.size();
  }
  frame.known = frames_.size();
  if (!place.process.empty()) frame.process = &place;
  if (frame.step == nullptr && place.process.empty()) frame.step = &place;
  if (place.stage != Stage::none) frame.stage = place.stage;
  frame.is_in_backend |= place.is_once_per_compile && place.framework == frame.framework;
  frame.asks_a_server |= place.asks_a_server;
  if (place.is_cacheable) frame.is_cacheable = place.is_cacheable;
  if (frame.role == Role::import) frame.is_cacheable.reset();
}

void CallStacks::add_frame(FrameIndex parent, const KnownCode& known, int line) {
  const trace::Code& code = *known.record;
  const FrameIndex index = frames_.size();
  Frame frame = frames_[parent];
  frame.code = &code;
  frame.line = line;
  frame.parent = parent;
  ++frame.depth;
  // A forked child has its parent's stack above this, and a spawned one a line of -c code.
  if (code.file.ends_with("/multiprocessing/spawn.py") && code.function == "spawn_main") {
    frame.own = 0;
    frame.is_spawned = true;
  }
  if (code.file.ends_with("/multiprocessing/process.py") && code.function == "_bootstrap") {
    frame.process = frame.step = nullptr;
    frame.task = 0;
    frame.is_in_target = true;
  }
  for (const Place* place : known.places) add_place(frame, *place);

  const bool is_typed = parent == 0 && (code.file == "<string>" || code.file == "<stdin>");
  if (!runs_typed_code_ && parent == 0 && is_listed(code.function, "<module> _run_module_as_main"))
    runs_typed_code_ = is_typed;
  const bool is_command = is_typed && runs_typed_code_ == true;
  const bool is_below_python = !is_python(code) && frame.python != 0;
  const trace::Text program = is_below_python ? "" : program_of(code);
  if ((known.is_own || is_command) && !is_below_python) {
    frame.own = index;
    frame.called_package = {};
  } else if (frame.called_package.empty()) {
    frame.called_package = program;
  }
  if (!program.empty() &&
      (frame.program == 0 || program == program_of(*frames_[frame.program].code)))
    frame.program = index;
  if (is_python(code)) frame.python = index;
  if (is_python(code) || is_interpreter(code)) {
    frame.entry = 0;
  } else if (!is_runtime_library(code) &&
             (frame.entry == 0 || frames_[frame.entry].code->binary != code.binary)) {
    frame.entry = index;
  }
  const bool is_plumbing = is_python(code) ? !known.is_own && program.empty()
                                           : frame.entry == 0 || code.function.empty() ||
                                                 contains(code.function, "std::");
  if (frame.task == 0 && !is_plumbing && code.function != "<module>") frame.task = index;
  if (frame.role == Role::import && code.function == "<module>") {
    frame.module = index;
    // The standard library counts toward its importer.
    if (frame.importing.empty()) frame.importing = "the standard library";
    if (known.is_own || !program.empty())
      frame.importing = known.is_own ? name_of_own_module(code.file) : program;
  }
  frames_.push_back(frame);
}

void CallStacks::add(const trace::Frames& frames) {
  FrameIndex parent = find(frames.parent);
  uint64_t id = frames.id;
  for (trace::Text rest = frames.chain; !rest.empty(); ++id) {
    trace::Text line = next_field(rest, ' ');
    const auto code = codes_.find(parse_number<uint64_t>(next_field(line, ':')).value_or(0));
    if (code != codes_.end()) {
      add_frame(parent, code->second, parse_number<int>(line).value_or(0));
      parent = frames_.size() - 1;
    }
    index_of_id_[id] = parent;
  }
}

FrameIndex CallStacks::find(uint64_t id) const {
  const auto found = index_of_id_.find(id);
  return found == index_of_id_.end() ? 0 : found->second;
}

const Place* CallStacks::advising_place(FrameIndex index,
                                        const std::function<bool(const Place&)>& is_wanted) const {
  const Framework* driver = frames_[index].framework;
  const Place* found = nullptr;
  for (index = frames_[index].known; index != 0; index = frames_[frames_[index].parent].known) {
    const auto& places = codes_.at(frames_[index].code->id).places;
    const auto place = std::ranges::find_if(places, [&](const Place* each) {
      const bool suits =
          driver == nullptr || each->framework == nullptr || each->framework == driver;
      return (each->advice.outranks_inner || (found == nullptr && suits)) && is_wanted(*each);
    });
    if (place != places.end()) found = *place;
  }
  return found;
}

FrameIndex CallStacks::caller_of(FrameIndex entry) const {
  FrameIndex caller = frames_[entry].parent;
  while (caller != 0 && is_runtime_library(*frames_[caller].code)) caller = frames_[caller].parent;
  return caller;
}

std::string CallStacks::place_of(FrameIndex index) const {
  const Frame& frame = frames_[index];
  if (frame.code == nullptr) return "";
  const trace::Code& code = *frame.code;
  if (!code.file.empty() && frame.line != 0) return format("{}:{}", code.file, frame.line);
  const trace::Text file = code.file.empty() ? code.binary : code.file;
  return code.function.empty() ? std::string(file)
                               : format("{} in {}", readable_symbol(code.function), file);
}

std::string CallStacks::function_of(FrameIndex index) const {
  const trace::Code* code = frames_[index].code;
  if (code == nullptr) return "";
  if (!is_python(*code))
    return format("{}{}{}", readable_symbol(code->function), code->function.empty() ? "" : " in ",
                  base_name(code->binary));
  trace::Text path = base_name(code->file);
  if (const trace::Text package = python_package_of(code->file); !package.empty()) {
    path = after(code->file, static_cast<size_t>(package.data() - code->file.data()));
  } else if (const size_t library = code->file.rfind("/python3"); library != trace::Text::npos) {
    path = after(code->file, code->file.find('/', library + 1) + 1);
  }
  std::string module(first(path, std::min(path.rfind(".py"), path.rfind("/__init__"))));
  std::ranges::replace(module, '/', '.');
  return format("{}.{}", module, code->function);
}

std::string short_place(std::string_view place) {
  if (std::string_view line = place; consume(line, "<string>:") || consume(line, "<stdin>:"))
    return format("line {} of the typed code", line);
  if (const std::string_view package = python_package_of(place);
      !package.empty() && contains(place, ".py:"))
    return std::string(after(place, static_cast<size_t>(package.data() - place.data())));
  // Every package has a file of this name.
  if (const size_t name = place.rfind("/__init__.py:"); name != std::string_view::npos)
    return format("{}{}", base_name(first(place, name)), after(place, name));
  const size_t path = place.starts_with('/') ? 0 : place.find(" in /");
  if (path == 0 || path == std::string_view::npos) return std::string(base_name(place));
  return format("{} in {}", first(place, path), base_name(place));
}

}  // namespace jitprobe::analysis
