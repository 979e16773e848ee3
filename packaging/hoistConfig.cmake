# find_package(hoist) gives the targets hoist::hoist and hoist::hlo-opt.
include(CMakeFindDependencyMacro)
find_dependency(absl CONFIG)
find_dependency(Protobuf)
find_dependency(Threads)

get_filename_component(_hoist_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
if(NOT TARGET hoist::hoist)
  add_library(hoist::hoist STATIC IMPORTED)
  set_target_properties(hoist::hoist PROPERTIES
    IMPORTED_LOCATION "${_hoist_prefix}/lib/libhoist.a"
    INTERFACE_COMPILE_FEATURES cxx_std_20
    INTERFACE_INCLUDE_DIRECTORIES "${_hoist_prefix}/include"
    INTERFACE_LINK_LIBRARIES "@ABSL_TARGETS@;protobuf::libprotobuf;Threads::Threads")
  add_executable(hoist::hlo-opt IMPORTED)
  set_target_properties(hoist::hlo-opt PROPERTIES IMPORTED_LOCATION "${_hoist_prefix}/bin/hlo-opt")
endif()
unset(_hoist_prefix)
