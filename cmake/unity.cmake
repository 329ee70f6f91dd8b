# Most of the time that a source takes to compile goes into its headers, so sources are compiled
# together, in units. Two sources of one unit cannot give one name to private things.
option(EDGESTEP_UNITY "Compile the sources in a few large units" ON)

# edgestep_unit(TARGET NAME FILES pattern... [OPTIONS flag...] [HIGHWAY])
# Adds the sources that match, and that no earlier unit has taken, to the target.
function(edgestep_unit target name)
  cmake_parse_arguments(unit HIGHWAY "" "FILES;OPTIONS" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${unit_FILES})
  if(unit_HIGHWAY)
    foreach(source ${sources})
      file(STRINGS ${source} per_target REGEX "hwy/foreach_target.h")
      if(NOT per_target)
        list(REMOVE_ITEM sources ${source})
      endif()
    endforeach()
  endif()
  get_directory_property(taken EDGESTEP_IN_UNITS)
  list(REMOVE_ITEM sources ${taken})
  set_property(DIRECTORY APPEND PROPERTY EDGESTEP_IN_UNITS ${sources})

  if(EDGESTEP_UNITY)
    set(unit ${CMAKE_CURRENT_BINARY_DIR}/units/${name}.cpp)
    list(TRANSFORM sources REPLACE ".+" "#include \"\\0\"\n")
    string(JOIN "" text ${sources})
    if(unit_HIGHWAY)
      # Highway includes the whole unit again for each instruction set. Every source names itself
      # for that, so the unit has the last word.
      set(itself "#undef HWY_TARGET_INCLUDE\n#define HWY_TARGET_INCLUDE \"${unit}\"\n")
      set(text "#include \"backend/cpu/cpu_backend.h\"\n${itself}#include <hwy/foreach_target.h>\n${text}${itself}")
    endif()
    file(CONFIGURE OUTPUT ${unit} CONTENT "${text}" @ONLY)
    set(sources ${unit})
  endif()
  target_sources(${target} PRIVATE ${sources})
  set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS ${unit_OPTIONS})
endfunction()
