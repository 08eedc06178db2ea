# Puts the compiler's hooks in those functions of the SDK's mbedTLS that costs are split by.

function(tlscost_add_probes library)
    get_filename_component(root "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../.." ABSOLUTE)
    set(script "${root}/profiler/backends/mbedtls/probes.py")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
                 "${script}" "${root}/harness/mbedtls/probed_functions.h")

    idf_build_get_property(python PYTHON)
    execute_process(COMMAND "${python}" -I "${script}" "${library}"
                    OUTPUT_VARIABLE output RESULT_VARIABLE status)
    string(REGEX MATCHALL "[^\r\n]+" lines "${output}")
    if(NOT status EQUAL 0 OR NOT lines)
        message(FATAL_ERROR "${script} found no function to probe in ${library}, so no cost "
                            "could be split by operation. Check that both are complete.")
    endif()

    foreach(line IN LISTS lines)
        string(REPLACE " " ";" flags "${line}")
        list(POP_FRONT flags file)
        set_property(SOURCE "${library}/${file}" TARGET_DIRECTORY mbedtls mbedx509 mbedcrypto
                     APPEND PROPERTY COMPILE_OPTIONS ${flags})
    endforeach()
endfunction()
