get_filename_component(harness "${CMAKE_CURRENT_LIST_DIR}/../../../harness" ABSOLUTE)
file(GLOB sources "${CMAKE_CURRENT_LIST_DIR}/*.c" "${harness}/*.c" "${harness}/device/*.c")

idf_component_register(SRCS ${sources} PRIV_REQUIRES driver esp_app_format esp_timer mbedtls)

# Not INCLUDE_DIRS: names such as heap.h must not hide a header of the SDK or of the C library.
target_compile_options(${COMPONENT_LIB} PRIVATE "-iquote${harness}")
target_compile_definitions(${COMPONENT_LIB} PRIVATE TLSCOST_MAX_COUNTERS=1)
# mbedTLS calls the hooks, and its archives may come after this one.
target_link_libraries(${COMPONENT_LIB} INTERFACE "-u __cyg_profile_func_enter")

if(TLSCOST_SCRIPT)
    if(NOT IS_ABSOLUTE "${TLSCOST_SCRIPT}" OR NOT EXISTS "${TLSCOST_SCRIPT}"
       OR IS_DIRECTORY "${TLSCOST_SCRIPT}")
        message(FATAL_ERROR "TLSCOST_SCRIPT must be a file's absolute path: ${TLSCOST_SCRIPT}")
    endif()
    target_add_binary_data(${COMPONENT_LIB} "${TLSCOST_SCRIPT}" TEXT RENAME_TO tlscost_script)
    target_compile_definitions(${COMPONENT_LIB} PRIVATE TLSCOST_HAS_SCRIPT)
endif()
