# A project outside ccosil. It fetches the library from CCOSIL_URL, or else finds it installed.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES CXX)

if(CCOSIL_URL)
  include(FetchContent)
  FetchContent_Declare(ccosil GIT_REPOSITORY "${CCOSIL_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(ccosil)
  foreach(unwanted ccosil_cli library_tests)
    if(TARGET ${unwanted})
      message(FATAL_ERROR "FetchContent added ${unwanted}")
    endif()
  endforeach()
else()
  find_package(ccosil 0.1 REQUIRED)
endif()

add_executable(app new_similarity.cpp)
target_link_libraries(app ccosil::ccosil)
