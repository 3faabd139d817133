cmake_minimum_required(VERSION 3.25)
project(platen VERSION 0.1.0 LANGUAGES CXX)

option(PLATEN_TESTS "Build the tests" OFF)
option(PLATEN_FUZZ "Build the fuzzers, with Clang" OFF)
option(PLATEN_TIDY "Add the target that runs clang-tidy" OFF)
set(PLATEN_COMMIT "" CACHE STRING "The commit that a release is built from")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# Records are written with designated initialisers, which leave out what has a default.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Werror -Wno-missing-field-initializers)
# g++ 12 reports overlapping copies inside std::string that cannot happen (GCC bug 105329).
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
add_compile_options(-fstack-protector-strong)

set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS json)
find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)
foreach(library geoip gumbo libarchive libcrypt libcrypto libcurl libmagic liboath libpq libqrencode libseccomp
    libsodium libutf8proc re2 spdlog sqlite3)
  pkg_check_modules(${library} REQUIRED ${library})
endforeach()

if(PLATEN_TESTS)
  find_package(GTest CONFIG REQUIRED)
  include(GoogleTest)
  enable_testing()
endif()

include(cmake/Layer.cmake)
include(cmake/Assets.cmake)

platen_layer(base LINKS ${libsodium_LIBRARIES} ${libutf8proc_LIBRARIES} ${re2_LIBRARIES} ${spdlog_LIBRARIES})
target_link_libraries(platen_base PUBLIC Boost::json fmt::fmt)
target_precompile_headers(platen_base PRIVATE
  <boost/json.hpp> <fmt/format.h> <algorithm> <chrono> <filesystem> <functional> <map> <memory> <mutex>
  <optional> <set> <string> <vector>)
set_source_files_properties(src/base/version.cpp PROPERTIES COMPILE_DEFINITIONS
  "PLATEN_VERSION=\"${PROJECT_VERSION}\";PLATEN_COMMIT=\"${PLATEN_COMMIT}\"")
set_source_files_properties(src/base/schema.cpp PROPERTIES COMPILE_DEFINITIONS VALIJSON_USE_EXCEPTIONS=1)
set_source_files_properties(src/base/log.cpp PROPERTIES COMPILE_OPTIONS "${spdlog_CFLAGS_OTHER}"
  SKIP_PRECOMPILE_HEADERS ON)

platen_layer(content USES base LINKS ${gumbo_LIBRARIES} ${libutf8proc_LIBRARIES} ${re2_LIBRARIES})
platen_layer(http USES base LINKS ${libcurl_LIBRARIES})
platen_layer(store USES base LINKS ${libpq_LIBRARIES} ${re2_LIBRARIES} ${sqlite3_LIBRARIES})
target_include_directories(platen_store SYSTEM PRIVATE ${libpq_INCLUDE_DIRS})
platen_layer(mcp USES http store)
platen_layer(wordpress USES content http LINKS ${libmagic_LIBRARIES})
platen_layer(access USES http store LINKS ${libcrypto_LIBRARIES} ${liboath_LIBRARIES} ${libqrencode_LIBRARIES})
platen_layer(dashboard USES http)
include(cmake/Dashboard.cmake)
platen_layer(jobs USES store)
platen_layer(host USES http LINKS ${geoip_LIBRARIES} ${libarchive_LIBRARIES} ${libseccomp_LIBRARIES})
platen_assets(host)
platen_layer(sites USES store wordpress)
platen_layer(changes USES sites)
platen_layer(hosting SMALL USES changes host jobs LINKS ${libcrypt_LIBRARIES} ${libcrypto_LIBRARIES} resolv)
platen_layer(gate USES access changes jobs)
platen_layer(gateway USES gate mcp)
platen_layer(panel SMALL USES gate hosting mcp)
platen_layer(cli SMALL USES dashboard gateway panel)

add_executable(platen src/main.cpp)
target_link_libraries(platen PRIVATE platen_cli)
include(cmake/Package.cmake)

if(PLATEN_TESTS)
  add_executable(block_tree tests/tools/block_tree.cpp)
  target_link_libraries(block_tree PRIVATE platen_content)
  target_compile_definitions(host_tests PRIVATE PLATEN_PROGRAM="$<TARGET_FILE:platen>")
  add_dependencies(host_tests platen)
endif()
if(PLATEN_TESTS OR PLATEN_FUZZ)
  include(cmake/Fuzz.cmake)
endif()
if(PLATEN_TIDY)
  include(cmake/Tidy.cmake)
endif()
