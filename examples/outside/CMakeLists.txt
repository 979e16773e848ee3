# cmake -B build -DCMAKE_PREFIX_PATH=/where/the/archive/is/hoist-0.1.0
cmake_minimum_required(VERSION 3.20)
project(hoist_example CXX)

find_package(hoist 0.1 REQUIRED)

foreach(program square my_opt)
  add_executable(${program} ${program}.cc)
  target_link_libraries(${program} PRIVATE hoist::hoist)
endforeach()
