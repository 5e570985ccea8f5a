install(TARGETS jitprobe)
install(TARGETS jitprobe_entry jitprobe_copy RUNTIME DESTINATION "${private_folder}")
foreach(source loader loader_name tls_margin cupti nvtx)
  if(TARGET jitprobe_${source})
    install(TARGETS jitprobe_${source} LIBRARY DESTINATION "${private_folder}")
  endif()
endforeach()

include(Licenses.cmake)

add_custom_command(
  OUTPUT jitprobe.1
  COMMAND jitprobe man-page "${CMAKE_CURRENT_SOURCE_DIR}/jitprobe.1.in" jitprobe.1
  DEPENDS jitprobe jitprobe.1.in
  VERBATIM)
add_custom_target(man_page ALL DEPENDS jitprobe.1)

# The schemas list the ids of the catalogue as examples, since a later release may have more.
set(finding_list "${PROJECT_SOURCE_DIR}/src/findings/all_findings.inc")
file(STRINGS "${finding_list}" ids REGEX "^JITPROBE_FINDING")
list(TRANSFORM ids REPLACE ".*[(](.*)[)]" "\"\\1\"")
list(TRANSFORM ids REPLACE "_" "-")
list(JOIN ids ", " finding_ids)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${finding_list}")
file(GLOB schemas RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS ../schemas/*.json)
foreach(schema IN LISTS schemas)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "../${schema}")
  file(READ "../${schema}" content)
  string(REPLACE "\"examples\": []" "\"examples\": [${finding_ids}]" content "${content}")
  file(WRITE "${PROJECT_BINARY_DIR}/${schema}" "${content}")
endforeach()

set(share "${CMAKE_INSTALL_DATADIR}")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/jitprobe.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES jitprobe.bash DESTINATION "${share}/bash-completion/completions" RENAME jitprobe)
install(FILES jitprobe.zsh DESTINATION "${share}/zsh/site-functions" RENAME _jitprobe)
install(FILES jitprobe.zsh DESTINATION "${share}/zsh/vendor-completions" RENAME _jitprobe)
install(FILES jitprobe.fish DESTINATION "${share}/fish/vendor_completions.d")
install(DIRECTORY "${PROJECT_BINARY_DIR}/schemas" DESTINATION "${share}/jitprobe")
install(DIRECTORY ../examples DESTINATION "${share}/jitprobe" USE_SOURCE_PERMISSIONS)
install(DIRECTORY ../include/jitprobe TYPE INCLUDE)
install(DIRECTORY ../docs TYPE DOC)
install(FILES ../README.md ../LICENSE TYPE DOC)

include(CPackSettings.cmake)
