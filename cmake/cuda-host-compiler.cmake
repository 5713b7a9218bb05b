# A CUDA build of LibTorch enables the CUDA language. nvcc 13.0 accepts neither C++23 nor a host
# compiler newer than GCC 15, so CUDA sources are C++20 and have a host compiler of their own.
if(NOT CMAKE_CUDA_STANDARD)
  set(CMAKE_CUDA_STANDARD 20)
endif()
if(NOT CMAKE_CUDA_HOST_COMPILER AND NOT DEFINED ENV{CUDAHOSTCXX})
  find_program(CCOSIL_CUDA_HOST_COMPILER NAMES g++-15 g++-14 g++-13 g++-12)
  if(CCOSIL_CUDA_HOST_COMPILER)
    set(CMAKE_CUDA_HOST_COMPILER "${CCOSIL_CUDA_HOST_COMPILER}")
  endif()
endif()
