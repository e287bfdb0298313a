ebb_library(cli_io USES ingest report)
