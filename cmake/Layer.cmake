# platen_layer(NAME [SMALL] [USES layer...] [LINKS library...])
#
# Makes the folder src/NAME the library platen_NAME, and tests/NAME the program NAME_tests.
# src/ itself is on no include path. Each layer publishes a folder that holds only a link to its own
# sources, so including a header from a layer that is not among its USES fails the build.
# A SMALL layer is mostly tables and waiting, and is optimised for size: much of the program's file is resident
# even in a gateway that runs none of it.
function(platen_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer SMALL "" "USES;LINKS")
  set(target platen_${name})
  set(published ${PROJECT_BINARY_DIR}/include/${target})
  file(MAKE_DIRECTORY ${published})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${name} ${published}/${name} SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.cpp)
  list(TRANSFORM layer_USES PREPEND platen_)
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} PUBLIC ${published})
  target_link_libraries(${target} PUBLIC ${layer_USES} PRIVATE ${layer_LINKS})
  if(layer_SMALL)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-Os>)
    target_precompile_headers(${target} PRIVATE $<TARGET_PROPERTY:platen_base,PRECOMPILE_HEADERS>)
  elseif(NOT name STREQUAL "base")
    target_precompile_headers(${target} REUSE_FROM platen_base)
  endif()

  file(GLOB tests CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/${name}/*_test.cpp)
  if(PLATEN_TESTS AND tests)
    add_executable(${name}_tests ${tests})
    target_include_directories(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_compile_definitions(${name}_tests PRIVATE PLATEN_POSTGRES="${PROJECT_SOURCE_DIR}/scripts/lib/postgres")
    target_link_libraries(${name}_tests PRIVATE ${target} GTest::gmock GTest::gtest_main)
    target_precompile_headers(${name}_tests REUSE_FROM platen_base)
    gtest_discover_tests(${name}_tests)
  endif()
endfunction()
