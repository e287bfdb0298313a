ebb_library(cli_simulate USES cli control sim sim_report)
