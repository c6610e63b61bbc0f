# data/**/*.csv becomes constexpr tables under <build>/tables; see tools/tablegen.
add_executable(tablegen tools/tablegen/main.cpp)
target_link_libraries(tablegen PRIVATE gpucost_io)

file(GLOB table_files CONFIGURE_DEPENDS data/*.csv data/catalog/*.csv data/estimate/*.csv data/jobs/*.csv data/models/*.csv)
list(APPEND table_files ${PROJECT_SOURCE_DIR}/data/runs/runs.csv ${PROJECT_SOURCE_DIR}/data/runs/shapes.csv
     ${PROJECT_SOURCE_DIR}/data/runs/sources.csv ${PROJECT_SOURCE_DIR}/data/runs/rollouts.csv)

set(tables_folder ${PROJECT_BINARY_DIR}/tables)
foreach(file IN LISTS table_files)
  get_filename_component(table ${file} NAME_WE)
  list(APPEND table_headers ${tables_folder}/${table}.hpp)
endforeach()
foreach(table billing constants engines features formats ranges settings shortfalls)
  list(APPEND table_headers ${tables_folder}/${table}_keys.hpp)
endforeach()

add_custom_command(
  OUTPUT ${tables_folder}.stamp
  BYPRODUCTS ${table_headers}
  COMMAND tablegen ${tables_folder} ${table_files}
  COMMAND ${CMAKE_COMMAND} -E touch ${tables_folder}.stamp
  DEPENDS tablegen ${table_files}
  COMMENT "Generating tables from data/")
add_custom_target(tables DEPENDS ${tables_folder}.stamp)
