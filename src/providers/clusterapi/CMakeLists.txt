ebb_room(clusterapi USES providers)
