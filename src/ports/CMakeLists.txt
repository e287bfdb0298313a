ebb_room(ports USES model)
