# cmake -S . -B build -G Ninja -DCMAKE_PREFIX_PATH=KILN_DIRECTORY && cmake --build build
cmake_minimum_required(VERSION 3.21)
project(KilnExample LANGUAGES NONE)

find_package(Kiln REQUIRED)

kiln_add_shaders(post_processing
  SOURCES shaders/tonemap.frag shaders/FullscreenVS.hlsl
  GPU dg2
  DEFINITIONS GAMMA=2.2
  INCLUDE_DIRECTORIES include
  OUTPUT_DIRECTORY elf
  OUTPUT_VARIABLE shader_files)

install(FILES ${shader_files} DESTINATION share/example)
