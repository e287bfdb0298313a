# Installs the libraries that the programs load from .tools/conda, so that they outlive the clone.
install(CODE "
  set(CMAKE_OBJDUMP \"${CMAKE_OBJDUMP}\")
  set(conda \"${EBB_CONDA}\")")
install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "$<TARGET_FILE:ebb>" "$<TARGET_FILE:kubectl-ebb>"
       RESOLVED_DEPENDENCIES_VAR libraries UNRESOLVED_DEPENDENCIES_VAR of_the_system
       CONFLICTING_DEPENDENCIES_PREFIX conflicting POST_EXCLUDE_REGEXES "^/(usr/)?lib" "^/System/")
  foreach(library IN LISTS libraries conflicting_FILENAMES)
    get_filename_component(name "${library}" NAME)
    if(EXISTS "${conda}/lib/${name}")
      file(INSTALL "${conda}/lib/${name}" DESTINATION "${CMAKE_INSTALL_PREFIX}/lib/ebb"
           FOLLOW_SYMLINK_CHAIN MESSAGE_NEVER)
    endif()
  endforeach()]])
