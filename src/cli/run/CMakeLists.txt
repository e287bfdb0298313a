ebb_room(cli_run USES cli_serve kwok clusterapi externalgrpc)
