ebb_room(cli_serve USES cli control observe providers)
