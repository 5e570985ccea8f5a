# The zip for Windows: one folder with the program, the manual and the licences.
install(TARGETS jitprobe DESTINATION .)
install(DIRECTORY docs examples DESTINATION .)
install(FILES README.md LICENSE DESTINATION .)
install(DIRECTORY "${JITPROBE_LICENSES}/" DESTINATION licenses)
install(DIRECTORY "${PROJECT_BINARY_DIR}/runtime-licenses/" DESTINATION licenses)

# For the wheel, which scripts/package-windows packs.
file(CONFIGURE OUTPUT METADATA CONTENT
     "Metadata-Version: 2.1\nName: jitprobe\nVersion: ${PROJECT_VERSION}\nSummary: ${PROJECT_DESCRIPTION}\n")
file(CONFIGURE OUTPUT WHEEL CONTENT
     "Wheel-Version: 1.0\nGenerator: jitprobe\nRoot-Is-Purelib: false\nTag: py3-none-win_amd64\n")

set(CPACK_GENERATOR ZIP)
set(CPACK_PACKAGE_FILE_NAME "jitprobe-${PROJECT_VERSION}-windows-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
