ebb_test(lint USES lint ingest)
