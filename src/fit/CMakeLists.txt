ebb_room(fit USES model)
