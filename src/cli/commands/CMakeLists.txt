ebb_library(cli_commands USES cli cli_simulate explain_guide explain_page fix_helm fix_pending
                              fix_repo lint_edit lint_report snapshot)
