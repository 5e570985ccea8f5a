# Run as a script. Writes OUTPUT, a C++ file with a constant for each file of the list INPUTS.
set(code "#include \"render/page/assets.h\"\nnamespace jitprobe::render::page {\n")
foreach(input IN LISTS INPUTS)
  get_filename_component(name "${input}" NAME)
  string(MAKE_C_IDENTIFIER "${name}" name)
  file(READ "${input}" content)
  string(APPEND code "const std::string_view ${name} = R\"embedded(${content})embedded\";\n")
endforeach()
file(WRITE "${OUTPUT}" "${code}}\n")
