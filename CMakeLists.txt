cmake_minimum_required(VERSION 3.22)
project(gpucost VERSION 0.1.0 DESCRIPTION "What training a model will cost, and how long it will take" LANGUAGES CXX)

option(GPUCOST_TESTS "Build the tests and the developers' tools" OFF)
option(GPUCOST_WERROR "Treat warnings as errors" OFF)
option(GPUCOST_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(GPUCOST_FUZZ "Build the libFuzzer targets; needs Clang and GPUCOST_SANITIZE" OFF)
include(CheckLinkerFlag)
include(CMakeDependentOption)
check_linker_flag(CXX "-static;-lz" GPUCOST_HAS_ARCHIVES)
cmake_dependent_option(GPUCOST_STATIC "Link statically, which halves the time of an estimate" ON
                       "CMAKE_SYSTEM_NAME STREQUAL Linux;GPUCOST_HAS_ARCHIVES;NOT GPUCOST_SANITIZE" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Parsing the libraries' headers is most of the time that a small file takes to compile or to lint, so each target
# is one translation unit. The cost formulas are also inlined across their files that way.
option(CMAKE_UNITY_BUILD "Compile each target's files together" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_OPTIMIZE_DEPENDENCIES ON) # a layer need not wait for the ones below it to compile
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

include(cmake/Dependencies.cmake)

# Structs here are filled by designated initializers that leave the defaults alone.
add_compile_options(-Wall -Wextra -Wconversion -Wno-missing-field-initializers -fno-math-errno
                    $<$<BOOL:${GPUCOST_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict) # fires on "text" + std::string (GCC bug 105329)
endif()

if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  add_compile_options(-Wno-sign-conversion -fconstexpr-steps=100000000) # GCC's meaning of -Wconversion; long tables
  add_compile_options(-Wno-deprecated-declarations) # fires inside libstdc++ 12's stable_sort
endif()
if(GPUCOST_SANITIZE)
  add_compile_options(-O1 -g1 -D_GLIBCXX_ASSERTIONS -fsanitize=address,undefined,float-cast-overflow
                      -fno-sanitize-recover=all $<$<BOOL:${GPUCOST_FUZZ}>:-fsanitize=fuzzer-no-link>)
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/Layers.cmake)
gpucost_layer(core)
target_link_libraries(gpucost_core PUBLIC fmt::fmt-header-only)
gpucost_layer(io ON core)
target_link_libraries(gpucost_io PUBLIC nlohmann_json::nlohmann_json)
include(cmake/Tables.cmake)

# From here to the planner, no layer can see io.
gpucost_layer(hardware ON core TABLES accelerators clouds constants_keys cpu_prices fabrics formats formats_keys generations
                                      instances partitions prices)
gpucost_layer(model ON hardware TABLES families key_aliases presets vision)
gpucost_layer(workload ON model TABLES engines engines_keys features_keys precisions trainers)
gpucost_layer(cost ON workload TABLES constants elementwise)
gpucost_layer(evidence ON cost TABLES ranges ranges_keys rollouts runs shapes sources)
gpucost_layer(planner ON evidence TABLES billing billing_keys shortfalls shortfalls_keys)
gpucost_layer(input ON planner io TABLES harmless settings settings_keys tokenizers torchtitan vocabulary
              USES gpucost::yaml ZLIB::ZLIB)
gpucost_layer(output ON input TABLES arguments USES gpucost::yaml)
gpucost_layer(cli ON output USES CLI11::CLI11)
target_compile_definitions(gpucost_cli PRIVATE GPUCOST_VERSION="${PROJECT_VERSION}")

# A search spends nearly all its time in these formulas.
if(NOT GPUCOST_SANITIZE)
  target_compile_options(gpucost_cost PRIVATE -O3)
else()
  # Under the sanitizers, these take far longer to optimise than to run.
  foreach(layer input output cli)
    target_compile_options(gpucost_${layer} PRIVATE -O0)
  endforeach()
endif()

add_executable(gpucost src/main.cpp)
target_link_libraries(gpucost PRIVATE gpucost_cli)
if(GPUCOST_STATIC)
  target_link_options(gpucost PRIVATE -static)
endif()

if(SKBUILD)
  install(TARGETS gpucost DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT program)
elseif(NOT GPUCOST_SANITIZE)
  include(cmake/Install.cmake)
endif()

if(GPUCOST_TESTS)
  enable_testing()
  add_subdirectory(tests)
  if(NOT GPUCOST_SANITIZE)
    add_subdirectory(tools)
  endif()
endif()
