ebb_room(kwok USES providers)
