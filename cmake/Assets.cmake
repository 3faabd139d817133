# platen_assets(LAYER)
#
# Builds the text files of src/LAYER/assets into the program, as the assets() that src/LAYER/assets.h declares.
function(platen_assets layer)
  set(folder ${PROJECT_SOURCE_DIR}/src/${layer}/assets)
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*)
  set(entries "")
  foreach(name IN LISTS names)
    file(READ ${folder}/${name} text)
    string(APPEND entries "    {\"${name}\", R\"asset(${text})asset\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${name})
  endforeach()

  set(source ${PROJECT_BINARY_DIR}/${layer}_assets.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "@layer@/assets.h"

const std::map<std::string, std::string>& platen::@layer@::assets() {
  static const std::map<std::string, std::string> all{
@entries@  };
  return all;
}
]])
  target_sources(platen_${layer} PRIVATE ${source})
endfunction()
