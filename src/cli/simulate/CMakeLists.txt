ebb_library(cli_simulate USES cli_io control explain sim sim_report)
