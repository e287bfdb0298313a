ebb_room(discover USES ingest)
