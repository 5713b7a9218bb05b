ccosil_add_layer(ccosil_lib EXCLUDE "/src/kernels/(cpu|cuda)/")

if(hwy_FOUND)
  # Highway compiles these once for each instruction set, so they do not include LibTorch.
  ccosil_glob(simd_sources src/kernels/cpu/simd/*.cpp src/kernels/cpu/row_sweeps.cpp)
  add_library(ccosil_simd OBJECT ${simd_sources})
  ccosil_compile_options(ccosil_simd)
  set_target_properties(ccosil_simd PROPERTIES UNITY_BUILD OFF)
  target_include_directories(ccosil_simd PRIVATE include src)
  # Instruction sets that add nothing these kernels use, and those whose vectors have no fixed size.
  set(unused HWY_SSSE3 HWY_SSE4 HWY_AVX3_DL HWY_AVX3_ZEN4 HWY_AVX3_SPR HWY_AVX10_2 HWY_ALL_SVE HWY_RVV)
  list(JOIN unused "|" unused)
  target_compile_definitions(ccosil_simd PRIVATE "HWY_DISABLED_TARGETS=(${unused})")
  # Without inlining, these loops are too slow to use.
  target_compile_options(ccosil_simd PRIVATE $<$<CONFIG:Debug,None>:-O2>)
  # A pair must round the same way in every loop that computes it.
  target_compile_options(ccosil_simd PRIVATE -ffp-contract=off -Wno-ignored-attributes)
  target_link_libraries(ccosil_simd PRIVATE hwy::hwy hwy::hwy_contrib)
  target_link_libraries(ccosil PRIVATE $<BUILD_INTERFACE:ccosil_simd>)

  ccosil_glob(cpu_sources src/kernels/cpu/*.cpp)
  list(REMOVE_ITEM cpu_sources ${simd_sources})
  target_sources(ccosil_lib PRIVATE ${cpu_sources})
  target_compile_definitions(ccosil_lib PRIVATE CCOSIL_WITH_HIGHWAY)
  target_link_libraries(ccosil_lib PRIVATE hwy::hwy)
endif()

# A CUDA build of LibTorch has already found nvcc and chosen the architectures.
if(CCOSIL_CUDA_KERNELS AND TARGET torch_cuda AND CMAKE_CUDA_COMPILER)
  ccosil_glob(cuda_sources src/kernels/cuda/*.cu)
  add_library(ccosil_cuda OBJECT ${cuda_sources})
  set_target_properties(ccosil_cuda PROPERTIES CUDA_STANDARD 20 POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)
  target_include_directories(ccosil_cuda PRIVATE include src)
  target_compile_options(ccosil_cuda PRIVATE -lineinfo $<$<BOOL:${CCOSIL_WARNINGS_AS_ERRORS}>:-Werror=all-warnings>)
  target_link_libraries(ccosil PRIVATE $<BUILD_INTERFACE:ccosil_cuda>)

  ccosil_glob(cuda_host_sources src/kernels/cuda/*.cpp)
  target_sources(ccosil_lib PRIVATE ${cuda_host_sources})
  target_compile_definitions(ccosil_lib PRIVATE CCOSIL_WITH_CUDA)
endif()
