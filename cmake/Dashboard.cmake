# Bundles web/ into the files() of src/dashboard/files.h. The first build installs web/'s packages with npm.
find_program(NODE node REQUIRED)
find_program(NPM npm REQUIRED)
set(web ${PROJECT_SOURCE_DIR}/web)

add_custom_command(OUTPUT ${web}/node_modules/.package-lock.json
  COMMAND ${NPM} ci --ignore-scripts --no-audit --no-fund --loglevel=error
  DEPENDS ${web}/package-lock.json
  WORKING_DIRECTORY ${web})

file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS ${web}/src/*)
add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/dashboard_files.cpp
  COMMAND ${NODE} build.js ${PROJECT_BINARY_DIR}/dashboard_files.cpp
  DEPENDS ${web}/build.js ${web}/node_modules/.package-lock.json ${web_sources}
  WORKING_DIRECTORY ${web})
set_source_files_properties(${PROJECT_BINARY_DIR}/dashboard_files.cpp PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
target_sources(platen_dashboard PRIVATE ${PROJECT_BINARY_DIR}/dashboard_files.cpp)
