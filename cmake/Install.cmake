# What `make install` and the Debian package hold.
set(completions ${PROJECT_BINARY_DIR}/completions)
file(MAKE_DIRECTORY ${completions})
add_custom_command(OUTPUT ${completions}/ebb ${completions}/_ebb ${completions}/ebb.fish
                   COMMAND kubectl-ebb completion bash > ${completions}/ebb
                   COMMAND kubectl-ebb completion zsh > ${completions}/_ebb
                   COMMAND kubectl-ebb completion fish > ${completions}/ebb.fish
                   DEPENDS kubectl-ebb COMMENT "Writing the completion scripts")
set(man ${PROJECT_BINARY_DIR}/man)
set(write_man_pages ${PROJECT_SOURCE_DIR}/scripts/write-man-pages.sh)
file(MAKE_DIRECTORY ${man})
add_custom_command(OUTPUT ${man}/man1/kubectl-ebb.1.gz
                   COMMAND ${write_man_pages} $<TARGET_FILE:ebb> $<TARGET_FILE:kubectl-ebb> ${man}
                   DEPENDS ebb kubectl-ebb ${write_man_pages} COMMENT "Writing the man pages")
add_custom_target(installed-files
                  DEPENDS ebb kubectl-ebb ${completions}/ebb ${man}/man1/kubectl-ebb.1.gz)
if(EBB_TESTS)
  set_target_properties(installed-files PROPERTIES EXCLUDE_FROM_ALL OFF)
endif()

# kubectl completes a plugin's arguments through a program of this name.
file(WRITE ${completions}/kubectl_complete-ebb "#!/bin/sh\nexec kubectl-ebb __complete \"$@\"\n")

install(TARGETS ebb kubectl-ebb DESTINATION bin)
install(PROGRAMS ${completions}/kubectl_complete-ebb DESTINATION bin)
install(FILES ${completions}/ebb DESTINATION share/bash-completion/completions OPTIONAL)
install(FILES ${completions}/_ebb DESTINATION share/zsh/site-functions OPTIONAL)
# Under /usr, Debian's zsh looks only here.
install(FILES ${completions}/_ebb DESTINATION share/zsh/vendor-completions OPTIONAL)
install(FILES ${completions}/ebb.fish DESTINATION share/fish/vendor_completions.d OPTIONAL)
install(DIRECTORY ${man}/ DESTINATION share/man)
install(FILES LICENSE DESTINATION share/doc/ebb RENAME copyright)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/ebb OPTIONAL)
install(DIRECTORY src/catalog/data/ DESTINATION share/doc/ebb/prices)
install(DIRECTORY docs examples DESTINATION share/doc/ebb)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The ebb project")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "ebb explains why nodes stay, proves fixes, and replaces cluster-autoscaler.")
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, tzdata")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
include(CPack)
