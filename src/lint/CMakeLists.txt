ebb_room(lint USES decide)
