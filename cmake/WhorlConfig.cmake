include(${CMAKE_CURRENT_LIST_DIR}/WhorlTargets.cmake)
