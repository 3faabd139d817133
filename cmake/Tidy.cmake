# The target `tidy` runs clang-tidy on each source file that has changed, or whose headers have, since it last passed.
file(GLOB_RECURSE tidied CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/*.cpp tests/*.cpp)
set(stamps "")
foreach(source IN LISTS tidied)
  set(stamp ${PROJECT_BINARY_DIR}/tidy/${source}.passed)
  add_custom_command(OUTPUT ${stamp}
    COMMAND clang-tidy-19 -p ${PROJECT_BINARY_DIR} --quiet ${PROJECT_SOURCE_DIR}/${source}
      --extra-arg=-Wp,-dependency-file,${stamp}.d,-MT,${stamp} --extra-arg=-fno-caret-diagnostics
    COMMAND ${CMAKE_COMMAND} -E touch ${stamp}
    DEPENDS ${source} .clang-tidy
    DEPFILE ${stamp}.d
    COMMENT "clang-tidy ${source}")
  list(APPEND stamps ${stamp})
endforeach()
add_custom_target(tidy DEPENDS ${stamps})
